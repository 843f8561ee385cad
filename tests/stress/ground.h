/* The files that a life starts with, and what must be true of them and of the process after it. */
#ifndef HWPICK_TESTS_GROUND_H
#define HWPICK_TESTS_GROUND_H

#include "life.h"
#include "support/test.h"

/* Both profiles hold another machine's timings, and only their owner may read them. */
void ground_prepare(void);

/* Both profiles are whole, as private as they were, and still hold those timings. */
void ground_check(const struct life *life);

/* The entries of a folder such as /proc/self/fd. */
size_t count_entries(const char *folder);

#endif
