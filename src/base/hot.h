/* Hints to the compiler about the code of a pick. */
#ifndef HWPICK_BASE_HOT_H
#define HWPICK_BASE_HOT_H

#if defined(__GNUC__)
/* For the rare parts, so that the common part need save no registers. */
#define HWPICK__NOINLINE __attribute__((noinline))
/* In one arm of an `if`, keeps it from becoming a conditional move. The processor then runs ahead
 * on its prediction, where it would wait for each load in a chain. */
#define HWPICK__KEEP_BRANCH() __asm__ volatile("")
#else
#define HWPICK__NOINLINE
#define HWPICK__KEEP_BRANCH() ((void)0)
#endif

#endif
