/* In assembly, since a compiler would put both loops in its own favourite order. An integer
 * multiply takes the same time for any value, so the registers are used as they are found. */
#include "core/loops.h"

#if HWPICK__HAS_LOOPS

#if defined(__aarch64__)
#define LOOP_MULTIPLY(n) "mul v" #n ".4s, v" #n ".4s, v" #n ".4s\n\t"
/* Counting first leaves the branch nothing to wait for. */
#define LOOP_START "subs %0, %0, #1\n\t"
#define LOOP_END "b.ne 1b"
#define LOOP_REGISTERS "v0", "v1", "v2", "v3"
#else
/* SSE2, so that every x86-64 CPU has it. */
#define LOOP_MULTIPLY(n) "pmullw %%xmm" #n ", %%xmm" #n "\n\t"
#define LOOP_START ""
#define LOOP_END "dec %0\n\tjnz 1b"
#define LOOP_REGISTERS "xmm0", "xmm1", "xmm2", "xmm3"
#endif

#define LOOP_FOUR(a, b, c, d) LOOP_MULTIPLY(a) LOOP_MULTIPLY(b) LOOP_MULTIPLY(c) LOOP_MULTIPLY(d)
/* Aligned, so that the two are fetched alike. For Windows on Arm, clang must know a function's
 * length before it is laid out, and stops at any padding. */
#if defined(_WIN32) && defined(__aarch64__)
#define LOOP_ALIGN ""
#else
#define LOOP_ALIGN ".p2align 6\n"
#endif
#define LOOP_RUN(turns, body)                                                                      \
    __asm__ volatile(LOOP_ALIGN "1:\n\t" LOOP_START body LOOP_END                                  \
                     : "+r"(turns)                                                                 \
                     :                                                                             \
                     : "cc", LOOP_REGISTERS)

/* clang-format off */
void hwpick__loop_adjacent(uint64_t turns)
{
    LOOP_RUN(turns, LOOP_FOUR(0, 0, 0, 0)
                    LOOP_FOUR(1, 1, 1, 1)
                    LOOP_FOUR(2, 2, 2, 2)
                    LOOP_FOUR(3, 3, 3, 3));
}

void hwpick__loop_interleaved(uint64_t turns)
{
    LOOP_RUN(turns, LOOP_FOUR(0, 1, 2, 3)
                    LOOP_FOUR(0, 1, 2, 3)
                    LOOP_FOUR(0, 1, 2, 3)
                    LOOP_FOUR(0, 1, 2, 3));
}
/* clang-format on */

#endif
