/* For benchmarks of the hwpick program: running it in a scratch folder, and what that cost. */
#ifndef HWPICK_BENCH_PROGRAM_H
#define HWPICK_BENCH_PROGRAM_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

struct program_cost {
    double seconds;
    double cpu_seconds;
    double megabytes; /* Resident, at the peak. */
};

/* Unless `condition` holds, prints "cannot WHAT" and exits with 2. */
static inline void program_require(bool condition, const char *what)
{
    if (condition)
        return;
    fprintf(stderr, "cannot %s\n", what);
    exit(2);
}

/* Makes an empty folder the current one, and removes it again. */
void program_enter_scratch(void);
void program_leave_scratch(void);

/* `arguments` are split at spaces. The output is dropped, and the exit status must be 0. */
struct program_cost program_run(const char *arguments, const char *stdin_path);

#endif
