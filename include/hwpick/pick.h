/* The hot path. A pick takes no lock, allocates nothing, makes no system call, and always gives
 * the index of an eligible variant. It works after fork() and in signal handlers. Only an
 * operation that is HWPICK_OP_BY_CORE asks for its CPU's number, which is a system call on AArch64
 * without rseq. */
#ifndef HWPICK_PICK_H
#define HWPICK_PICK_H

#include "common.h"

#if (defined(_M_ARM64) || defined(_M_ARM64EC)) && !defined(__GNUC__) && !defined(__clang__)
#include <intrin.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* For any number of dimensions. Those left out count as 0, and extra ones are ignored. A NULL `op`
 * gives 0, the fallback variant. */
HWPICK_API unsigned hwpick_pick_n(const hwpick_op *op, const uint64_t *sizes, size_t size_count);

/* The same among the variants whose entry of `allowed` is true, for what only the caller can know,
 * such as a pointer's alignment. NULL allows all. If none that is allowed can serve the call, the
 * first variant answers. */
HWPICK_API unsigned hwpick_pick_among(const hwpick_op *op, const uint64_t *sizes, size_t size_count,
                                      const bool *allowed);

/* What follows, up to the inline picks, is private to them, and frozen because they are compiled
 * into programs. A size that no range covers goes to the library, which is how any other layout is
 * served. */
struct hwpick_private_row {
    uint64_t below[8]; /* The ends of its first ranges, exclusive; 0 where unused. */
    uint8_t variant[8];
    uint64_t last_y; /* It serves second dimensions up to this; the last row, to UINT64_MAX. */
};

/* An operation starts with a pointer to one of these, and the rows follow it in memory. */
struct hwpick_private_index {
    uint16_t row_offset[64]; /* For each small second dimension: the bytes from here to its row. */
};

#if defined(__GNUC__) || defined(__clang__)
#define HWPICK_PRIVATE_COLD __attribute__((cold))
#define HWPICK_PRIVATE_RARELY(condition) __builtin_expect(condition, 0)
#define HWPICK_PRIVATE_INDEX(op)                                                                   \
    __atomic_load_n((const struct hwpick_private_index *const *)(const void *)(op),                \
                    __ATOMIC_ACQUIRE)
#else
#define HWPICK_PRIVATE_COLD
#define HWPICK_PRIVATE_RARELY(condition) (condition)
/* This comes first because ARM64EC defines _M_X64 too. */
#if defined(_M_ARM64) || defined(_M_ARM64EC)
static inline const struct hwpick_private_index *hwpick_private_acquire(const hwpick_op *op)
{
    int64_t address = __iso_volatile_load64((const volatile int64_t *)(const void *)op);
    __dmb(9); /* _ARM64_BARRIER_ISHLD */
    return (const struct hwpick_private_index *)address;
}
#define HWPICK_PRIVATE_INDEX(op) hwpick_private_acquire(op)
#elif defined(_M_X64) || defined(_M_IX86)
/* Every x86 load acquires. */
#define HWPICK_PRIVATE_INDEX(op)                                                                   \
    (*(const struct hwpick_private_index *const volatile *)(const void *)(op))
#endif
#endif

/* Takes values rather than an array, so that its callers need no stack. */
HWPICK_API HWPICK_PRIVATE_COLD unsigned hwpick_private_pick(const hwpick_op *op, uint64_t x,
                                                            uint64_t y);

/* Unrolled early exits beat a loop and branch-free counting: the call that follows is predicted
 * from these branches. The volatile read keeps the load ahead of the branch, which saves a jump. */
#define HWPICK_PRIVATE_TRY(row, x, i)                                                              \
    do {                                                                                           \
        unsigned variant = ((const volatile uint8_t *)(row)->variant)[i];                          \
        if ((x) < (row)->below[i])                                                                 \
            return variant;                                                                        \
    } while (0)
#define HWPICK_PRIVATE_SEARCH(row, x)                                                              \
    HWPICK_PRIVATE_TRY(row, x, 0);                                                                 \
    HWPICK_PRIVATE_TRY(row, x, 1);                                                                 \
    HWPICK_PRIVATE_TRY(row, x, 2);                                                                 \
    HWPICK_PRIVATE_TRY(row, x, 3);                                                                 \
    HWPICK_PRIVATE_TRY(row, x, 4);                                                                 \
    HWPICK_PRIVATE_TRY(row, x, 5);                                                                 \
    HWPICK_PRIVATE_TRY(row, x, 6);                                                                 \
    HWPICK_PRIVATE_TRY(row, x, 7)

/* For an operation of one dimension, or of none (pass 0). `op` must not be NULL. */
static inline unsigned hwpick_pick(const hwpick_op *op, uint64_t x)
{
#ifdef HWPICK_PRIVATE_INDEX
    const struct hwpick_private_row *row =
        (const struct hwpick_private_row *)(const void *)(HWPICK_PRIVATE_INDEX(op) + 1);
    HWPICK_PRIVATE_SEARCH(row, x);
#endif
    return hwpick_private_pick(op, x, 0);
}

/* For an operation of two dimensions. `op` must not be NULL. */
static inline unsigned hwpick_pick2(const hwpick_op *op, uint64_t x, uint64_t y)
{
#ifdef HWPICK_PRIVATE_INDEX
    const struct hwpick_private_index *index = HWPICK_PRIVATE_INDEX(op);
    const struct hwpick_private_row *row =
        (const struct hwpick_private_row *)(const void *)((const char *)index +
                                                          index->row_offset[y < 63 ? y : 63]);
    while (HWPICK_PRIVATE_RARELY(y > row->last_y))
        row++;
    HWPICK_PRIVATE_SEARCH(row, x);
#endif
    return hwpick_private_pick(op, x, y);
}

#ifdef __cplusplus
}
#endif

#endif
