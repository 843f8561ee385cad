/* C++: the guard of a call that an operation learns from. */
#ifndef HWPICK_LIVE_HPP
#define HWPICK_LIVE_HPP

#include "live.h"

#include <chrono>
#include <exception>
#include <utility>

/* Clang would otherwise leave a pick out of line, which doubles its cost. */
#if defined(__GNUC__)
#define HWPICK_PRIVATE_FORCE_INLINE __attribute__((always_inline))
#elif defined(_MSC_VER)
#define HWPICK_PRIVATE_FORCE_INLINE __forceinline
#else
#define HWPICK_PRIVATE_FORCE_INLINE
#endif

namespace hwpick
{

/* From operation::begin(). Its destructor ends the call, or abandons it if an exception is passing
 * through. It must end before its operation is destroyed, and may do so on any thread. */
class live_call
{
  public:
    /* As hwpick_begin(). */
    HWPICK_PRIVATE_FORCE_INLINE live_call(hwpick_op *op, const uint64_t *sizes, size_t size_count,
                                          const bool *allowed = nullptr) noexcept
    {
        variant_ = hwpick_begin(op, sizes, size_count, allowed, &call_);
        if (HWPICK_PRIVATE_RARELY(is_timed()))
            exceptions_ = std::uncaught_exceptions();
    }
    /* Takes over a call that hwpick_begin() has just begun. */
    live_call(const hwpick_call &begun, unsigned variant) noexcept
        : call_(begun), variant_(variant), exceptions_(std::uncaught_exceptions())
    {
    }
    live_call(live_call &&other) noexcept
    {
        take(other);
    }
    live_call &operator=(live_call &&other) noexcept
    {
        if (this == &other)
            return *this;
        leave();
        take(other);
        return *this;
    }
    HWPICK_PRIVATE_FORCE_INLINE ~live_call()
    {
        leave();
    }

    /* The one to run, once. */
    unsigned variant() const noexcept
    {
        return variant_;
    }
    /* Whether its time is wanted. False once it has ended or been moved from. */
    bool is_timed() const noexcept
    {
        return call_.private_seal != 0;
    }

    /* Only the first of these three counts. */
    void end() noexcept
    {
        hwpick_end(&call_);
    }
    /* With a time that the caller measured, as by a device's events. */
    void end(std::chrono::duration<double, std::nano> time) noexcept
    {
        if (is_timed())
            hwpick_end_with_time(&call_, time.count());
    }
    void abandon() noexcept
    {
        if (is_timed())
            hwpick_abandon(&call_);
    }

  private:
    HWPICK_PRIVATE_FORCE_INLINE void leave() noexcept
    {
        if (!HWPICK_PRIVATE_RARELY(is_timed()))
            return;
        if (std::uncaught_exceptions() > exceptions_)
            abandon();
        else
            end();
    }

    /* It may be bound for another thread, where the count at its begin means nothing. */
    void take(live_call &other) noexcept
    {
        variant_ = other.variant_;
        exceptions_ = 0;
        call_ = std::exchange(other.call_, {});
    }

    hwpick_call call_{};
    unsigned variant_ = 0;
    int exceptions_ = 0; /* Those already in flight at its begin, which do not concern it. */
};

} // namespace hwpick

#endif
