/* The hot path. A pick takes no lock, allocates nothing, makes no system call, and always gives
 * the index of an eligible variant that is valid for the call. It works after fork() and in signal
 * handlers. Only an operation that is HWPICK_OP_BY_CORE asks for its CPU's number, which is a
 * system call on AArch64 without rseq. */
#ifndef HWPICK_PICK_H
#define HWPICK_PICK_H

#include "common.h"

#if (defined(_M_ARM64) || defined(_M_ARM64EC)) && !defined(__GNUC__) && !defined(__clang__)
#include <intrin.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* For any number of dimensions. Those left out count as 0, or as hwpick_real(0), and extra ones are
 * ignored. A NULL `op` gives 0, the fallback variant. */
HWPICK_API unsigned hwpick_pick_n(const hwpick_op *op, const uint64_t *sizes, size_t size_count);

/* The same among the variants whose entry of `allowed` is true, for what only the caller can know,
 * such as a pointer's alignment. NULL allows all. If none that is allowed can serve the call, the
 * first variant answers. */
HWPICK_API unsigned hwpick_pick_among(const hwpick_op *op, const uint64_t *sizes, size_t size_count,
                                      const bool *allowed);

/* Whether the variant's `valid` holds for a call, which is given as to hwpick_pick_n(). False if
 * there is no such variant. Like a pick, it takes no lock. */
HWPICK_API bool hwpick_op_valid(const hwpick_op *op, unsigned variant, const uint64_t *sizes,
                                size_t size_count);

/* What follows, up to the inline picks, is private to them. It is compiled into programs, so it
 * changes only with the soname. */

/* Serves the sizes below `below` that no earlier slot does. Its variant is `tag ^ stamp`. If that
 * is 256 or more, the slot has no answer or is being rewritten, and the library answers. */
struct hwpick_private_slot {
    size_t below;
    size_t tag;
};

struct hwpick_private_row {
    struct hwpick_private_slot slots[8];
    size_t last_y; /* It serves second dimensions up to this; the last row, to SIZE_MAX. */
};

/* An operation starts with this. Read `stamp` first and the tag last, each with acquire order. */
struct hwpick_private_op {
    size_t stamp;                       /* A multiple of 512. */
    struct hwpick_private_slot line[8]; /* For hwpick_pick(). */
    uint16_t
        row_offset[64]; /* For each small second dimension: the bytes from `rows` to its row. */
    struct hwpick_private_row rows[8];
    size_t look_at; /* hwpick_begin() looks at a call whose throw of the dice is at most this. */
};

#if defined(__GNUC__) || defined(__clang__)
#define HWPICK_PRIVATE_COLD __attribute__((cold))
#define HWPICK_PRIVATE_INLINE inline __attribute__((always_inline))
#define HWPICK_PRIVATE_RARELY(condition) __builtin_expect(condition, 0)
#define HWPICK_PRIVATE_LOAD(type, object) __atomic_load_n(&(object), __ATOMIC_ACQUIRE)
#else
#define HWPICK_PRIVATE_COLD
#define HWPICK_PRIVATE_INLINE inline
#define HWPICK_PRIVATE_RARELY(condition) (condition)
/* This comes first because ARM64EC defines _M_X64 too. */
#if defined(_M_ARM64) || defined(_M_ARM64EC)
static inline size_t hwpick_private_acquired(size_t value)
{
    __dmb(9); /* _ARM64_BARRIER_ISHLD */
    return value;
}
#define HWPICK_PRIVATE_LOAD(type, object) hwpick_private_acquired(*(const volatile type *)&(object))
#elif defined(_M_X64) || defined(_M_IX86)
/* Every x86 load acquires. */
#define HWPICK_PRIVATE_LOAD(type, object) (*(const volatile type *)&(object))
#endif
#endif

/* These take values rather than an array, so that their callers need no stack. */
HWPICK_API HWPICK_PRIVATE_COLD unsigned hwpick_private_pick1(const hwpick_op *op, uint64_t x);
HWPICK_API HWPICK_PRIVATE_COLD unsigned hwpick_private_pick2(const hwpick_op *op, uint64_t x,
                                                             uint64_t y);

#ifdef HWPICK_PRIVATE_LOAD
/* Loading the tag ahead of the branch saves a jump. */
#define HWPICK_PRIVATE_TRY(slot)                                                                   \
    (below = HWPICK_PRIVATE_LOAD(size_t, (slot).below),                                            \
     tag = HWPICK_PRIVATE_LOAD(size_t, (slot).tag), x < below)

/* Gives a tag. Early exits beat a loop and branch-free counting: the call that follows is predicted
 * from these branches. */
static HWPICK_PRIVATE_INLINE size_t hwpick_private_search(const struct hwpick_private_slot *slots,
                                                          uint64_t x)
{
    size_t below = 0, tag = 0;
    if (HWPICK_PRIVATE_TRY(slots[0]) || HWPICK_PRIVATE_TRY(slots[1]) ||
        HWPICK_PRIVATE_TRY(slots[2]) || HWPICK_PRIVATE_TRY(slots[3]))
        return tag;
    if (HWPICK_PRIVATE_RARELY(!HWPICK_PRIVATE_TRY(slots[4])) && !HWPICK_PRIVATE_TRY(slots[5]) &&
        !HWPICK_PRIVATE_TRY(slots[6]) && !HWPICK_PRIVATE_TRY(slots[7]))
        return 256;
    return tag;
}

/* These two give a variant, or 256 or more. */
static HWPICK_PRIVATE_INLINE size_t hwpick_private_line(const void *op, uint64_t x)
{
    const struct hwpick_private_op *front = (const struct hwpick_private_op *)op;
    size_t stamp = HWPICK_PRIVATE_LOAD(size_t, front->stamp);
    return hwpick_private_search(front->line, x) ^ stamp;
}

static HWPICK_PRIVATE_INLINE size_t hwpick_private_plane(const void *op, uint64_t x, uint64_t y)
{
    const struct hwpick_private_op *front = (const struct hwpick_private_op *)op;
    size_t stamp = HWPICK_PRIVATE_LOAD(size_t, front->stamp);
    size_t offset = HWPICK_PRIVATE_LOAD(uint16_t, front->row_offset[y < 63 ? y : 63]);
    const struct hwpick_private_row *row =
        (const struct hwpick_private_row *)(const void *)((const char *)front->rows + offset);
    while (HWPICK_PRIVATE_RARELY((y < SIZE_MAX ? y : SIZE_MAX) >
                                 HWPICK_PRIVATE_LOAD(size_t, row->last_y)))
        row++;
    return hwpick_private_search(row->slots, x) ^ stamp;
}
#else
#define hwpick_private_line(op, x) 256
#define hwpick_private_plane(op, x, y) 256
#endif

/* For an operation of one dimension, or of none (pass 0). `op` must not be NULL. */
static HWPICK_PRIVATE_INLINE unsigned hwpick_pick(const hwpick_op *op, uint64_t x)
{
    size_t variant = hwpick_private_line(op, x);
    return HWPICK_PRIVATE_RARELY(variant > 255) ? hwpick_private_pick1(op, x) : (unsigned)variant;
}

/* For an operation of two dimensions. `op` must not be NULL. */
static HWPICK_PRIVATE_INLINE unsigned hwpick_pick2(const hwpick_op *op, uint64_t x, uint64_t y)
{
    size_t variant = hwpick_private_plane(op, x, y);
    return HWPICK_PRIVATE_RARELY(variant > 255) ? hwpick_private_pick2(op, x, y)
                                                : (unsigned)variant;
}

#ifdef __cplusplus
}
#endif

#endif
