/* C++: one variant's code. */
#ifndef HWPICK_FUNCTION_HPP
#define HWPICK_FUNCTION_HPP

#include "handles.hpp"

#include <atomic>

namespace hwpick
{

namespace detail
{

/* A callable with state. Where plain functions are called too, passing that state costs two more
 * jumps. But most lambdas have one object at a time, so the first of each type leaves its address
 * in a static, and can then be called as a plain function. */
template <class F, class R, class... Args> class closure
{
  public:
    explicit closure(F code) : code_(std::move(code))
    {
        closure *none = nullptr;
        first_.compare_exchange_strong(none, this);
    }
    closure(const closure &) = delete;
    closure &operator=(const closure &) = delete;
    ~closure()
    {
        if (is_first())
            first_ = nullptr;
    }

    bool is_first() const noexcept
    {
        return first_ == this;
    }
    static R call_first(Args... args)
    {
        return first_.load(std::memory_order_relaxed)->invoke(std::forward<Args>(args)...);
    }
    /* `self` comes last, so that the arguments stay in their registers. */
    static R call(Args... args, void *self)
    {
        return static_cast<closure *>(self)->invoke(std::forward<Args>(args)...);
    }

  private:
    R invoke(Args &&...args)
    {
        return static_cast<R>(std::invoke(code_, std::forward<Args>(args)...));
    }

    static inline std::atomic<closure *> first_{nullptr};
    F code_;
};

} // namespace detail

template <class Signature> class function;

/* Unlike std::function, it reaches the code in one jump, and takes lambdas that cannot be copied.
 * Its own copies share the lambda. */
template <class R, class... Args> class function<R(Args...)>
{
  public:
    template <class F, std::enable_if_t<std::is_invocable_r_v<R, F &, Args...>, int> = 0>
    function(F callable)
    {
        using given = std::invoke_result_t<F &, Args...>;
        static_assert(!std::is_reference_v<R> ||
                          (std::is_reference_v<given> &&
                           std::is_convertible_v<std::remove_reference_t<given> *,
                                                 std::remove_reference_t<R> *>),
                      "the variant's result would be a reference to a temporary");
        if constexpr (std::is_pointer_v<F> || std::is_member_pointer_v<F>)
            if (!callable)
                throw error(HWPICK_ERR_INVALID, "a variant's function is null");
        if constexpr (std::is_convertible_v<F, R (*)(Args...)>) {
            plain_ = callable;
        } else {
            using closure = detail::closure<F, R, Args...>;
            auto state = std::make_shared<closure>(std::move(callable));
            if (state->is_first())
                plain_ = &closure::call_first;
            with_state_ = &closure::call;
            state_ = std::move(state);
        }
    }

    R operator()(Args... args) const
    {
        if (HWPICK_PRIVATE_RARELY(!plain_))
            return with_state_(std::forward<Args>(args)..., state_.get());
        return plain_(std::forward<Args>(args)...);
    }

  private:
    R (*plain_)(Args...) = nullptr;
    R (*with_state_)(Args..., void *) = nullptr;
    std::shared_ptr<void> state_;
};

} // namespace hwpick

#endif
