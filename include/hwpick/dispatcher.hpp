/* C++: an operation that holds its variants' code. */
#ifndef HWPICK_DISPATCHER_HPP
#define HWPICK_DISPATCHER_HPP

#include "function.hpp"
#include "handles.hpp"
#include "workload.hpp"

#include <vector>

namespace hwpick
{

/* The optional fields of struct hwpick_variant: terms().needs("cpu.avx2").when("n >= 64"). */
class terms
{
  public:
    terms &needs(std::string expression)
    {
        return needs_ = std::move(expression), *this;
    }
    terms &when(std::string expression)
    {
        return when_ = std::move(expression), *this;
    }
    terms &valid(std::string expression)
    {
        return valid_ = std::move(expression), *this;
    }
    terms &version(uint64_t number) noexcept
    {
        return version_ = number, *this;
    }

  private:
    template <class> friend class dispatcher;

    hwpick_variant declare(const std::string &name) const noexcept
    {
        hwpick_variant declared{};
        declared.name = name.c_str();
        declared.needs = needs_.empty() ? nullptr : needs_.c_str();
        declared.when = when_.empty() ? nullptr : when_.c_str();
        declared.valid = valid_.empty() ? nullptr : valid_.c_str();
        declared.version = version_;
        return declared;
    }

    std::string needs_;
    std::string when_;
    std::string valid_;
    uint64_t version_ = 0;
};

namespace detail
{

template <class Signature, size_t Count> struct learning_function;

template <class R, class... Args, size_t Count> struct learning_function<R(Args...), Count> {
    hwpick_op *op;
    const function<R(Args...)> *functions;
    const bool *allowed;
    std::array<uint64_t, Count + 1> dims;

    HWPICK_PRIVATE_FORCE_INLINE R operator()(Args... args) const
    {
        /* A pointer into this object would put all of it on the stack. */
        uint64_t all[live_count(Count)];
        for (size_t i = 0; i < live_count(Count); i++)
            all[i] = dims[i];
        hwpick_call begun;
        const unsigned variant = hwpick_begin(op, all, live_count(Count), allowed, &begun);
        if (!HWPICK_PRIVATE_RARELY(begun.private_seal != 0))
            return functions[variant](std::forward<Args>(args)...);
        const live_call guard(begun, variant);
        return functions[variant](std::forward<Args>(args)...);
    }
};

} // namespace detail

/* An operation whose variants are functions or lambdas: count.select(n)(text, n). */
template <class Signature> class dispatcher : public operation
{
  public:
    using function = hwpick::function<Signature>;

    class variant
    {
      public:
        variant(std::string name, function code, terms given = terms())
            : name_(std::move(name)), code_(std::move(code)), terms_(std::move(given))
        {
        }

      private:
        friend dispatcher;
        std::string name_;
        function code_;
        terms terms_;
    };

    /* `variants` replaces the declaration's own. */
    dispatcher(const context &owner, const op_params &declaration,
               const std::vector<variant> &variants)
        : operation(create(owner, declaration, variants))
    {
        functions_.reserve(variants.size());
        for (const variant &each : variants)
            functions_.push_back(each.code_);
    }

    /* The code of the variant that pick() names. Valid as long as the dispatcher. */
    template <class... Integers>
    HWPICK_PRIVATE_FORCE_INLINE const function &select(Integers... dims) const noexcept
    {
        return functions_[pick(dims...)];
    }

    template <class... Integers>
    const function &select_among(const bool *allowed, Integers... dims) const noexcept
    {
        return functions_[pick_among(allowed, dims...)];
    }

    /* As select(), but it learns from each call of the result: count.learning(n)(text, n). Only the
     * variant is timed, and not if it throws. Valid until the dispatcher is moved or destroyed. */
    template <class... Integers>
    [[nodiscard]] HWPICK_PRIVATE_FORCE_INLINE auto learning(Integers... dims) const noexcept
    {
        return learning_among(nullptr, dims...);
    }

    /* `allowed` is read at each call. */
    template <class... Integers>
    [[nodiscard]] HWPICK_PRIVATE_FORCE_INLINE auto learning_among(const bool *allowed,
                                                                  Integers... dims) const noexcept
    {
        return detail::learning_function<Signature, sizeof...(dims)>{
            get(), functions_.data(), allowed, detail::to_sizes(dims...)};
    }

    /* The code that a call from begin() is to run. */
    const function &code_of(const live_call &call) const noexcept
    {
        return functions_[call.variant()];
    }

    /* `run(const function &, trial &)` calls the function once, on data of the size trial.sizes
     * that it chooses by trial.input. An integer that it returns becomes trial.result. */
    template <class Run>
    void calibrate(const workload &work, Run run, const calibrate_params &settings = {})
    {
        auto step = trial_step(run);
        detail::calibration bridge(work, step);
        const hwpick_workload c_workload = bridge.c_workload(get());
        const hwpick_calibrate_params c_params = bridge.c_params(settings);
        bridge.finish(hwpick_calibrate(get(), &c_workload, &c_params));
    }

    /* False if another process was calibrating. That is no reason for a program not to start, so it
     * is not thrown. */
    template <class Run>
    bool calibrate_if_needed(const workload &work, Run run, std::chrono::nanoseconds budget = {})
    {
        auto step = trial_step(run);
        detail::calibration bridge(work, step);
        const hwpick_workload c_workload = bridge.c_workload(get());
        const auto status = hwpick_calibrate_if_needed(get(), &c_workload, detail::to_ns(budget));
        if (status == HWPICK_ERR_BUSY)
            return false;
        bridge.finish(status);
        return true;
    }

  private:
    static operation create(const context &owner, op_params declaration,
                            const std::vector<variant> &variants)
    {
        std::vector<hwpick_variant> declared;
        declared.reserve(variants.size());
        for (const variant &each : variants)
            declared.push_back(each.terms_.declare(each.name_));
        declaration.variants = declared.data();
        declaration.variant_count = declared.size();
        return {owner, declaration};
    }

    template <class Run> auto trial_step(Run &run) const
    {
        return [this, &run](trial &current) {
            const function &code = functions_[current.variant];
            using result = std::decay_t<std::invoke_result_t<Run &, const function &, trial &>>;
            static_assert(std::is_void_v<result> || std::is_integral_v<result>,
                          "run must return an integer or nothing: put the rest in trial.output");
            if constexpr (std::is_void_v<result>)
                run(code, current);
            else
                current.result = static_cast<uint64_t>(run(code, current));
        };
    }

    std::vector<function> functions_;
};

} // namespace hwpick

#endif
