/* A host loads a plug-in that uses the shared library, runs it and unloads it, over and over. */
#include "ground.h"

#include <dlfcn.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>

enum { LOADS = 1000, SETTLING_LOADS = 10, SPARE_BYTES = 4096 };

struct holdings {
    size_t descriptors;
    size_t threads;
    size_t handlers;
    size_t heap_bytes; /* A sanitizer's heap shows nothing here, and finds leaks itself. */
};

static struct holdings holdings_now(void)
{
    struct holdings now = {count_entries("/proc/self/fd"), count_entries("/proc/self/task"), 0,
                           mallinfo2().uordblks};
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        now.handlers += sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_DFL;
    }
    return now;
}

static bool library_is_mapped(void)
{
    void *library = dlopen(LIBRARY_PATH, RTLD_NOW | RTLD_NOLOAD);
    if (library)
        dlclose(library);
    return library != NULL;
}

/* Without its catalogue a life ends in hwpick_open(), which is quick and uses the error text. */
static void load_run_and_unload(bool in_full)
{
    static struct life life;
    life = (struct life){.helper_path = HELPER_PATH};
    if (in_full)
        ground_prepare();
    else
        remove(LIFE_CATALOG);

    void *module = dlopen(MODULE_PATH, RTLD_NOW);
    assert_non_null(module);
    assert_true(library_is_mapped());
    life_fn *run;
    void *symbol = dlsym(module, "life_run");
    memcpy(&run, &symbol, sizeof run);
    assert_int_equal(run(&life), in_full ? HWPICK_OK : HWPICK_ERR_NOT_FOUND);
    assert_int_equal(dlclose(module), 0);
    assert_false(library_is_mapped());
}

static void a_thousand_loads_leave_nothing_behind(void **state)
{
    (void)state;
    struct holdings before = holdings_now();
    for (unsigned i = 0; i < SETTLING_LOADS; i++)
        load_run_and_unload(true);
    before.heap_bytes = holdings_now().heap_bytes;
    for (unsigned i = 0; i < LOADS; i++)
        load_run_and_unload(i % 10 == 0);
    struct holdings after = holdings_now();
    assert_int_equal(after.descriptors, before.descriptors);
    assert_int_equal(after.threads, before.threads);
    assert_int_equal(after.handlers, before.handlers);
    assert_at_most(after.heap_bytes, (double)(before.heap_bytes + SPARE_BYTES));
}

int main(void)
{
    const struct CMUnitTest tests[] = {scratch_test(a_thousand_loads_leave_nothing_behind)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
