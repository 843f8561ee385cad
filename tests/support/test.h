/* What every unit test includes: cmocka, assertions on statuses and text, and scratch files. */
#ifndef HWPICK_TESTS_TEST_H
#define HWPICK_TESTS_TEST_H

#include "support/system.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* Divides the longest loops. The build raises it where tests are emulated. */
#ifndef THINNING
#define THINNING 1
#endif

#include <hwpick.h>
#include <stdlib.h>
#include <string.h>

/* cmocka's assertions leave by longjmp(), which the analyser cannot see. */
#ifdef __clang_analyzer__
#undef assert_true
#undef assert_non_null
#define assert_true(condition) ((condition) ? (void)0 : abort())
#define assert_non_null(pointer) assert_true((pointer) != NULL)
#endif

void check_status(hwpick_status actual, hwpick_status expected, const char *file, int line);
void check_contains(const char *text, const char *part, const char *file, int line);
void check_at_most(double value, double limit, const char *file, int line);

#define assert_at_most(value, limit) check_at_most((double)(value), (limit), __FILE__, __LINE__)
#define assert_status(call, expected) check_status((call), (expected), __FILE__, __LINE__)
#define assert_ok(call) assert_status(call, HWPICK_OK)
#define assert_contains(text, part) check_contains((text), (part), __FILE__, __LINE__)
/* The call fails with `expected`, and its message contains `part`. */
#define assert_fails(call, expected, part)                                                         \
    (assert_status(call, expected), assert_contains(hwpick_last_error(), part))

/* A test that runs in an empty folder of its own, with no HWPICK_ settings in the environment and
 * XDG_CACHE_HOME or LOCALAPPDATA inside that folder. Variables that it sets are undone afterwards.
 */
#define scratch_test(name) cmocka_unit_test_setup_teardown(name, scratch_enter, scratch_leave)
int scratch_enter(void **state);
int scratch_leave(void **state);

void skip_on_windows(const char *what);
/* Stands in for a test that does not even compile there. */
#define POSIX_ONLY_TEST(name, what)                                                                \
    static void name(void **state)                                                                 \
    {                                                                                              \
        (void)state;                                                                               \
        skip_on_windows(what);                                                                     \
    }

/* Creates the folders too. */
void write_file(const char *path, const char *text);
/* Valid until the test ends. */
const char *read_file(const char *path);
/* Releases the buffer, and gives a copy that is valid as long. */
struct hwpick__buffer;
const char *keep_text(struct hwpick__buffer *text);

/* Collects log messages: HWPICK_PARAMS(.log = record_log, .log_user = &record). */
struct log_record {
    unsigned warnings;
    char text[8192];
};
void record_log(void *user, hwpick_log_level level, const char *message);

#endif
