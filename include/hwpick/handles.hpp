/* C++: the exception, and owners for contexts, operations and explanations. */
#ifndef HWPICK_HANDLES_HPP
#define HWPICK_HANDLES_HPP

#include "context.h"
#include "explain.h"
#include "live.hpp"
#include "pick.h"
#include "profile.h"

#include <array>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace hwpick
{

/* What every failed call throws. */
class error : public std::runtime_error
{
  public:
    error(hwpick_status status, const std::string &message)
        : std::runtime_error(message), status_(status)
    {
    }
    hwpick_status status() const noexcept
    {
        return status_;
    }

  private:
    hwpick_status status_;
};

/* For calls to the C API. */
inline void check(hwpick_status status)
{
    if (status != HWPICK_OK)
        throw error(status, hwpick_last_error());
}

/* The C structs, zeroed and with their sizes filled in. */
struct params : hwpick_params {
    params(const char *app_name = nullptr) noexcept : hwpick_params()
    {
        struct_size = sizeof(hwpick_params);
        app = app_name;
    }
};

struct op_params : hwpick_op_params {
    op_params(const char *op_name, const char *dim_names = nullptr) noexcept : hwpick_op_params()
    {
        struct_size = sizeof(hwpick_op_params);
        name = op_name;
        dims = dim_names;
        variant_size = sizeof(hwpick_variant);
        switch_size = sizeof(hwpick_switch);
    }
};

using sizes = std::array<uint64_t, HWPICK_MAX_DIMS>;
using explanation = std::unique_ptr<const hwpick_explanation, void (*)(const hwpick_explanation *)>;
using route_table = std::unique_ptr<const hwpick_routes, void (*)(const hwpick_routes *)>;

/* Copies share one context, which closes when they and their operations are all gone. */
class context
{
  public:
    using logger = std::function<void(hwpick_log_level, const char *message)>;

    explicit context(const char *app = nullptr) : context(params(app))
    {
    }

    /* `log`, if given, replaces the one in `settings`. It may run with the context locked, and on
     * several threads at once. What it throws is dropped. */
    explicit context(hwpick_params settings, logger log = nullptr)
    {
        const auto kept = std::make_shared<logger>(std::move(log));
        if (*kept) {
            settings.log = forward_log;
            settings.log_user = kept.get();
        }
        hwpick_context *opened = nullptr;
        check(hwpick_open(&opened, &settings));
        handle_.reset(opened, [kept](hwpick_context *handle) { hwpick_close(handle); });
    }

    hwpick_context *get() const noexcept
    {
        return handle_.get();
    }
    void load_profile(const char *path = nullptr)
    {
        check(hwpick_profile_load(get(), path));
    }
    void save_profile(const char *path = nullptr)
    {
        check(hwpick_profile_save(get(), path));
    }
    void set_learning(hwpick_learning learning)
    {
        check(hwpick_set_learning(get(), learning));
    }
    void learn()
    {
        check(hwpick_learn(get()));
    }

  private:
    static void forward_log(void *user, hwpick_log_level level, const char *message) noexcept
    {
        try {
            (*static_cast<logger *>(user))(level, message);
        } catch (...) {
        }
    }

    std::shared_ptr<hwpick_context> handle_;
};

namespace detail
{

template <class Integer> constexpr uint64_t to_size(Integer value) noexcept
{
    static_assert(std::is_integral_v<Integer>, "a size must be an integer");
    return value > 0 ? static_cast<uint64_t>(value) : 0;
}

/* Only as long as the call, which keeps a pick cheap. A spare 0 serves a call with no sizes. */
template <class... Integers>
constexpr std::array<uint64_t, sizeof...(Integers) + 1> to_sizes(Integers... dims) noexcept
{
    static_assert(sizeof...(dims) <= HWPICK_MAX_DIMS, "there are at most 32 dimensions");
    return {to_size(dims)...};
}

/* With that 0, a call with no sizes takes the quick way through hwpick_begin() too. */
constexpr size_t live_count(size_t count) noexcept
{
    return count ? count : 1;
}

} // namespace detail

/* Owns an operation, and keeps its context open. It can be moved but not copied. */
class operation
{
  public:
    operation(const context &owner, const hwpick_op_params &declaration)
        : handle_(nullptr, destroyer{owner})
    {
        hwpick_op *created = nullptr;
        check(hwpick_op_create(owner.get(), &created, &declaration));
        handle_.reset(created);
    }

    hwpick_op *get() const noexcept
    {
        return handle_.get();
    }
    /* nullptr if `index` is out of range. */
    const char *name_of(unsigned index) const noexcept
    {
        return hwpick_op_variant_name(get(), index);
    }
    unsigned index_of(std::string_view name) const
    {
        for (unsigned index = 0; name_of(index); index++)
            if (name == name_of(index))
                return index;
        throw error(HWPICK_ERR_INVALID, "no variant is named '" + std::string(name) + "'");
    }

    bool eligible(std::string_view name) const
    {
        return hwpick_op_eligible(get(), index_of(name));
    }
    void force(std::string_view name)
    {
        check(hwpick_op_force(get(), index_of(name)));
    }
    void unforce()
    {
        check(hwpick_op_force(get(), HWPICK_NO_VARIANT));
    }
    void disable(std::string_view name)
    {
        check(hwpick_op_disable(get(), index_of(name)));
    }
    void enable(std::string_view name)
    {
        check(hwpick_op_enable(get(), index_of(name)));
    }
    void expect_calls(uint64_t calls)
    {
        check(hwpick_op_expect_calls(get(), calls));
    }
    void set_trial_share(double share)
    {
        check(hwpick_op_set_trial_share(get(), share));
    }
    hwpick_live_totals live_totals() const
    {
        hwpick_live_totals totals{};
        totals.struct_size = sizeof totals;
        check(hwpick_op_live_totals(get(), &totals));
        return totals;
    }

    /* These take one integer for each dimension. A negative one, or one left out, counts as 0. */
    template <class... Integers>
    HWPICK_PRIVATE_FORCE_INLINE unsigned pick(Integers... dims) const noexcept
    {
        const auto all = detail::to_sizes(dims...);
        if constexpr (sizeof...(dims) < 2)
            return hwpick_pick(get(), all[0]);
        else if constexpr (sizeof...(dims) == 2)
            return hwpick_pick2(get(), all[0], all[1]);
        else
            return hwpick_pick_n(get(), all.data(), sizeof...(dims));
    }

    /* `allowed` has an entry for each variant. */
    template <class... Integers>
    unsigned pick_among(const bool *allowed, Integers... dims) const noexcept
    {
        return hwpick_pick_among(get(), detail::to_sizes(dims...).data(), sizeof...(dims), allowed);
    }

    /* A pick that may learn from the time until its guard ends. */
    template <class... Integers>
    [[nodiscard]] HWPICK_PRIVATE_FORCE_INLINE live_call begin(Integers... dims) const noexcept
    {
        return begin_among(nullptr, dims...);
    }

    template <class... Integers>
    [[nodiscard]] HWPICK_PRIVATE_FORCE_INLINE live_call begin_among(const bool *allowed,
                                                                    Integers... dims) const noexcept
    {
        const auto all = detail::to_sizes(dims...);
        return {get(), all.data(), detail::live_count(sizeof...(dims)), allowed};
    }

    template <class... Integers> explanation explain(Integers... dims) const
    {
        return explain_among(nullptr, dims...);
    }

    template <class... Integers>
    explanation explain_among(const bool *allowed, Integers... dims) const
    {
        const auto all = detail::to_sizes(dims...);
        const hwpick_explanation *result = nullptr;
        check(hwpick_explain_among(get(), &result, all.data(), sizeof...(dims), allowed));
        return {result, hwpick_explanation_destroy};
    }

    route_table routes() const
    {
        const hwpick_routes *result = nullptr;
        check(hwpick_routes_create(get(), &result));
        return {result, hwpick_routes_destroy};
    }

  private:
    /* Held here, the context outlives the operation through an assignment too. */
    struct destroyer {
        context owner;
        void operator()(hwpick_op *op) const noexcept
        {
            hwpick_op_destroy(op);
        }
    };
    std::unique_ptr<hwpick_op, destroyer> handle_;
};

} // namespace hwpick

#endif
