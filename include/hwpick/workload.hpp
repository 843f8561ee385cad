/* C++: workloads made of lambdas, whose exceptions never enter the library. */
#ifndef HWPICK_WORKLOAD_HPP
#define HWPICK_WORKLOAD_HPP

#include "agree.h"
#include "calibrate.h"
#include "handles.hpp"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <new>
#include <vector>

namespace hwpick
{

using trial = hwpick_trial;

/* As struct hwpick_workload, except that a callback fails by throwing. */
struct workload {
    sizes min{};
    sizes max{};
    sizes multiple{};
    size_t output_bytes = 0;
    std::function<void(trial &)> prepare{};
    std::function<void(trial &)> reset{};
    std::function<void(trial &)> setup{};
    /* One that throws has said no. */
    std::function<bool(const trial &reference, const trial &actual)> agree{};
    std::string where{};
    std::vector<sizes> calls{};
};

inline bool agree_floats(const trial &reference, const trial &actual) noexcept
{
    return hwpick_agree_floats(&reference, &actual);
}

inline bool agree_doubles(const trial &reference, const trial &actual) noexcept
{
    return hwpick_agree_doubles(&reference, &actual);
}

/* As struct hwpick_calibrate_params. A `progress` that throws has said stop. */
struct calibrate_params {
    std::chrono::nanoseconds budget{};
    std::chrono::nanoseconds wait{};
    uint64_t flags = 0;
    std::function<bool(const hwpick_progress &)> progress{};
};

namespace detail
{

inline uint64_t to_ns(std::chrono::nanoseconds duration)
{
    if (duration.count() < 0)
        throw error(HWPICK_ERR_INVALID, "a duration must not be negative");
    return static_cast<uint64_t>(duration.count());
}

/* Presents one calibration's callbacks to the library, and stops their exceptions short of it. */
template <class Run> class calibration
{
  public:
    calibration(const workload &work, Run &run) : work_(work), run_(run)
    {
    }

    hwpick_workload c_workload(const hwpick_op *op)
    {
        for (const sizes &call : work_.calls)
            for (size_t dim = 0; hwpick_op_dim(op, dim); dim++)
                calls_.push_back(call[dim]);
        hwpick_workload c{};
        c.struct_size = sizeof c;
        c.user = this;
        std::copy(work_.min.begin(), work_.min.end(), c.min);
        std::copy(work_.max.begin(), work_.max.end(), c.max);
        std::copy(work_.multiple.begin(), work_.multiple.end(), c.multiple);
        c.output_bytes = work_.output_bytes;
        c.run = on_run;
        c.prepare = work_.prepare ? &on_step<&workload::prepare> : nullptr;
        c.reset = work_.reset ? &on_step<&workload::reset> : nullptr;
        c.setup = work_.setup ? &on_step<&workload::setup> : nullptr;
        c.agree = work_.agree ? on_agree : nullptr;
        c.where = work_.where.empty() ? nullptr : work_.where.c_str();
        c.calls = calls_.data();
        c.call_count = work_.calls.size();
        return c;
    }

    hwpick_calibrate_params c_params(const calibrate_params &settings)
    {
        settings_ = &settings;
        hwpick_calibrate_params c{};
        c.struct_size = sizeof c;
        c.budget_ns = to_ns(settings.budget);
        c.wait_ns = to_ns(settings.wait);
        c.flags = settings.flags;
        c.progress = settings.progress ? on_progress : nullptr;
        c.progress_user = this;
        return c;
    }

    /* The library says only that it was stopped; the exception that stopped it says why. */
    void finish(hwpick_status status) const
    {
        if (out_of_memory_)
            throw error(HWPICK_ERR_NO_MEMORY, "a callback of the calibration ran out of memory");
        if (status == HWPICK_ERR_CANCELLED && threw_)
            throw error(status, std::string(hwpick_last_error()) + ": " + cause_);
        check(status);
    }

  private:
    static calibration &from(void *user) noexcept
    {
        return *static_cast<calibration *>(user);
    }

    /* Whether `call` returned. Once memory has run out, nothing more is called. */
    template <class Call> bool guard(Call call) noexcept
    {
        if (out_of_memory_)
            return false;
        threw_ = false;
        try {
            call();
            return true;
        } catch (const std::bad_alloc &) {
            out_of_memory_ = true;
            std::snprintf(cause_, sizeof cause_, "out of memory");
        } catch (const std::exception &thrown) {
            std::snprintf(cause_, sizeof cause_, "%s", thrown.what());
        } catch (...) {
            std::snprintf(cause_, sizeof cause_, "an exception of unknown type");
        }
        threw_ = true;
        return false;
    }

    template <class Step> int attempt(Step &step, trial &current) noexcept
    {
        if (guard([&] { step(current); }))
            return current.cancelled ? 1 : 0;
        current.error = cause_;
        /* A rejection is stored, and a shortage of memory is no fault of the variant. */
        current.cancelled = current.cancelled || out_of_memory_;
        return 1;
    }

    static int on_run(trial *current) noexcept
    {
        calibration &self = from(current->user);
        return self.attempt(self.run_, *current);
    }

    template <auto Step> static int on_step(trial *current) noexcept
    {
        calibration &self = from(current->user);
        return self.attempt(self.work_.*Step, *current);
    }

    static bool on_agree(const trial *reference, const trial *actual) noexcept
    {
        calibration &self = from(actual->user);
        bool agrees = false;
        self.guard([&] { agrees = self.work_.agree(*reference, *actual); });
        return agrees;
    }

    static bool on_progress(void *user, const hwpick_progress *progress) noexcept
    {
        calibration &self = from(user);
        bool proceed = false;
        self.guard([&] { proceed = self.settings_->progress(*progress); });
        return proceed;
    }

    const workload &work_;
    Run &run_;
    std::vector<uint64_t> calls_;
    const calibrate_params *settings_ = nullptr;
    bool threw_ = false;
    bool out_of_memory_ = false;
    char cause_[256] = ""; /* Fixed, because a handler must not allocate. */
};

} // namespace detail

} // namespace hwpick

#endif
