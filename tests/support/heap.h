/* Fails the library's allocations in turn. The sanitizer build of the same test finds any leak. */
#ifndef HWPICK_TESTS_HEAP_H
#define HWPICK_TESTS_HEAP_H

#include <hwpick.h>

/* The `nth` allocation from now fails, counting from 1. 0: none does. */
void heap_fail_at(unsigned nth);
bool heap_tripped(void);

/* Allocations made so far, for tests that something allocates nothing. */
unsigned long heap_allocations(void);

/* Runs `attempt` with its first allocation failing, then its second, and so on. It must return
 * HWPICK_ERR_NO_MEMORY each time, and HWPICK_OK once nothing fails. */
void heap_fail_each(hwpick_status (*attempt)(void *user), void *user);
/* For an attempt that is slow and the same on every system: with THINNING, only some fail. */
void heap_fail_thinly(hwpick_status (*attempt)(void *user), void *user);

#endif
