#include "support/heap.h"

#include "support/test.h"

#include <errno.h>
#include <stdatomic.h>

/* The linker sends the library's calls here: see --wrap in CMakeLists.txt. */
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size);
void *__wrap_calloc(size_t count, size_t size);
void *__wrap_realloc(void *block, size_t size);

static atomic_ulong allocations;
static atomic_ulong failing_allocation;

static bool should_fail(void)
{
    if (++allocations != failing_allocation)
        return false;
    errno = ENOMEM;
    return true;
}

void *__wrap_calloc(size_t count, size_t size)
{
    return should_fail() ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *block, size_t size)
{
    return should_fail() ? NULL : __real_realloc(block, size);
}

void heap_fail_at(unsigned nth)
{
    failing_allocation = nth ? allocations + nth : 0;
}

bool heap_tripped(void)
{
    return failing_allocation && allocations >= failing_allocation;
}

unsigned long heap_allocations(void)
{
    return allocations;
}

static void fail_in_steps(hwpick_status (*attempt)(void *user), void *user, unsigned step)
{
    for (unsigned nth = 1;; nth += step) {
        heap_fail_at(nth);
        hwpick_status status = attempt(user);
        bool tripped = heap_tripped();
        heap_fail_at(0);
        if (!tripped) {
            assert_ok(status);
            assert_true(nth > 1);
            return;
        }
        if (status != HWPICK_ERR_NO_MEMORY)
            print_error("with allocation %u failing:\n", nth);
        assert_fails(status, HWPICK_ERR_NO_MEMORY, "out of memory");
    }
}

void heap_fail_each(hwpick_status (*attempt)(void *user), void *user)
{
    fail_in_steps(attempt, user, 1);
}

void heap_fail_thinly(hwpick_status (*attempt)(void *user), void *user)
{
    fail_in_steps(attempt, user, THINNING * THINNING);
}
