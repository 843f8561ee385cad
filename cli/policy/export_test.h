/* A test of the routes as a C expression that holds for just the same calls. */
#ifndef HWPICK_CLI_POLICY_EXPORT_TEST_H
#define HWPICK_CLI_POLICY_EXPORT_TEST_H

#include "base/dims.h"
#include "code.h"

struct test_writer {
    struct code *code;
    const struct hwpick__dims *dims;
    const char *parameters[HWPICK_MAX_DIMS];
    const char **categories[HWPICK_MAX_DIMS]; /* Their constants. */
    bool needs_helpers;                       /* Some test uses those of test_helpers. */
};

/* That it `holds`, or that it does not. `*out` lasts as long as the code. */
hwpick_status test_write(struct test_writer *writer, const char *test, bool holds,
                         const char **out);

/* Arithmetic in which an overflow or a division by zero is unknown. */
extern const char test_helpers[];

#endif
