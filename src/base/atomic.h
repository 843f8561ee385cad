/* The few atomic operations that the library needs. MSVC has <stdatomic.h> only on request. */
#ifndef HWPICK_BASE_ATOMIC_H
#define HWPICK_BASE_ATOMIC_H

#include <stdbool.h>
#include <stdint.h>

#if defined(_MSC_VER) && defined(__STDC_NO_ATOMICS__)

/* Under /volatile:ms, the default on x86, a volatile load acquires and a store releases. */
#if defined(_ISO_VOLATILE)
#error "Compile hwpick with /volatile:ms"
#endif

#include <intrin.h>

#define HWPICK__ATOMIC(type) type volatile
#define HWPICK__LOAD_RELAXED(object) (*(object))
#define HWPICK__LOAD_ACQUIRE(object) (*(object))
#define HWPICK__STORE_RELAXED(object, value) ((void)(*(object) = (value)))
#define HWPICK__STORE_RELEASE(object, value) ((void)(*(object) = (value)))

static inline bool hwpick__replace_byte(uint8_t volatile *byte, uint8_t old, uint8_t fresh)
{
    return _InterlockedCompareExchange8((char volatile *)byte, (char)fresh, (char)old) == (char)old;
}

static inline bool hwpick__replace_word(uint32_t volatile *word, uint32_t old, uint32_t fresh)
{
    return _InterlockedCompareExchange((long volatile *)word, (long)fresh, (long)old) == (long)old;
}

#else

#include <stdatomic.h>

#define HWPICK__ATOMIC(type) _Atomic(type)
#define HWPICK__LOAD_RELAXED(object) atomic_load_explicit(object, memory_order_relaxed)
#define HWPICK__LOAD_ACQUIRE(object) atomic_load_explicit(object, memory_order_acquire)
#define HWPICK__STORE_RELAXED(object, value)                                                       \
    atomic_store_explicit(object, value, memory_order_relaxed)
#define HWPICK__STORE_RELEASE(object, value)                                                       \
    atomic_store_explicit(object, value, memory_order_release)

/* False, and no change, unless it held `old`. */
static inline bool hwpick__replace_byte(_Atomic(uint8_t) *byte, uint8_t old, uint8_t fresh)
{
    return atomic_compare_exchange_strong(byte, &old, fresh);
}

static inline bool hwpick__replace_word(_Atomic(uint32_t) *word, uint32_t old, uint32_t fresh)
{
    return atomic_compare_exchange_strong(word, &old, fresh);
}

#endif

#endif
