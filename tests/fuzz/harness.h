/* What the fuzz targets share. A target takes any bytes, and aborts if an invariant fails. */
#ifndef HWPICK_TESTS_FUZZ_HARNESS_H
#define HWPICK_TESTS_FUZZ_HARNESS_H

#include "base/alloc.h"
#include "base/text.h"

#include <hwpick.h>
#include <string.h>

typedef void fuzz_fn(struct hwpick__span input);
fuzz_fn fuzz_arguments, fuzz_baselines, fuzz_catalog, fuzz_expression, fuzz_machine, fuzz_profile,
    fuzz_result, fuzz_system, fuzz_timings, fuzz_tune, fuzz_variables;

/* Finds a target, and makes a folder for it that is removed at exit. Exits if it cannot. */
fuzz_fn *fuzz_start(const char *name);
/* Gives the input an empty folder and environment, and frees what the calls below return. */
void fuzz_run(fuzz_fn *target, struct hwpick__span input);

_Noreturn void fuzz_fail(const char *condition, const char *file, int line);
#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(#condition, __FILE__, __LINE__))
#define REQUIRE_OK(call) REQUIRE((call) == HWPICK_OK)

/* Whether a call succeeded. It may fail only as bad input does, and with a message fit to print. */
bool accepted(hwpick_status status);
/* Both may be NULL. */
static inline bool same_text(const char *a, const char *b)
{
    return hwpick__compare_strings(a, b) == 0;
}
/* UTF-8, with no control character but the newline. */
void require_lines(const char *text);
/* For hwpick_params.log. */
hwpick_log_fn require_log_line;

/* An input is a main part, then any number that each follow a line "== NAME". Takes the next; the
 * main part's name is empty. */
bool part_next(struct hwpick__span *rest, struct hwpick__span *name, struct hwpick__span *body);
/* The first of that name. `at` is NULL if there is none. */
struct hwpick__span part_of(struct hwpick__span input, const char *name);
/* The same as a string, or NULL. */
const char *part_text(struct hwpick__span input, const char *name);
/* Saves it as a file of that name, if there is one. */
bool part_save(struct hwpick__span input, const char *name);

/* Creates the folders too. */
void save_file(const char *path, struct hwpick__span contents);
/* NULL if there is no such file. */
const char *load_file(const char *path);
/* NULL leaves it unset. */
void set_variable(const char *name, const char *value);

/* Lasts until the input is done. */
struct hwpick__arena *input_arena(void);
/* In a block of its own, so that a sanitizer sees a read past its end. NULL stays NULL. */
const char *text_of(struct hwpick__span span);

#endif
