/* What the tests ask of the system. On Windows, system_windows.c supplies the few POSIX calls that
 * they make and mingw-w64 lacks. */
#ifndef HWPICK_TESTS_SYSTEM_H
#define HWPICK_TESTS_SYSTEM_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#if defined(_WIN32)

#define ON_WINDOWS 1

int setenv(const char *name, const char *value, int overwrite);
int unsetenv(const char *name);

/* Of the calling thread, in the first processor group. */
typedef struct {
    uint64_t mask;
} cpu_set_t;
#define CPU_SETSIZE 64
#define CPU_SET(cpu, set) ((set)->mask |= UINT64_C(1) << (cpu))
#define CPU_ISSET(cpu, set) ((set)->mask >> (cpu)&1)
#define CPU_COUNT(set) __builtin_popcountll((set)->mask)
#define CPU_EQUAL(a, b) ((a)->mask == (b)->mask)
int sched_getaffinity(int thread, size_t bytes, cpu_set_t *cpus);
int sched_setaffinity(int thread, size_t bytes, const cpu_set_t *cpus);

#else

#define ON_WINDOWS 0

#include <sched.h>

#endif

/* For test.c. The first two are false on failure. */
bool system_enter_scratch(void);
bool system_leave_scratch(void);
FILE *system_create_file(const char *path);

#endif
