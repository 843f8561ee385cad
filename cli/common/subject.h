/* The stored operation that explain and evaluate are asked about. */
#ifndef HWPICK_CLI_COMMON_SUBJECT_H
#define HWPICK_CLI_COMMON_SUBJECT_H

#include "common/options.h"
#include "common/stored.h"

struct subject {
    const char *profile;
    const char *op;
    const char *app;
    const char *configuration;
    bool drivers;
    bool nearest;
    struct option_count expected_calls;
};

/* For settings that have a field `subject`. The option for `expected_calls` is left to them. */
/* clang-format off */
#define SUBJECT_OPTIONS(type)                                                                      \
    {"profile", OPTION_TEXT, offsetof(type, subject.profile), "FILE",                              \
     "The profile; else HWPICK_PROFILE, else the app's own"},                                      \
    {"op", OPTION_TEXT, offsetof(type, subject.op), "NAME", "The operation, or APP.NAME"},         \
    {"app", OPTION_TEXT, offsetof(type, subject.app), "NAME", "The program that it belongs to"},   \
    {"configuration", OPTION_TEXT, offsetof(type, subject.configuration), "TEXT",                  \
     "Which of the operation's configurations; else the newest"},                                  \
    {"drivers", OPTION_FLAG, offsetof(type, subject.drivers), NULL,                                \
     "Ask the GPU drivers first, as the program may"},                                             \
    {"nearest", OPTION_FLAG, offsetof(type, subject.nearest), NULL,                                \
     "Borrow the nearest machine's timings if this one has none"}
/* clang-format on */

/* Selects it in an open `stored`, and says on stderr if another may have been meant. */
hwpick_status subject_select(const struct subject *subject, struct stored *stored);
/* Applies `drivers` and `expected_calls`, as subject_select() does. */
hwpick_status subject_prepare(const struct subject *subject, hwpick_context *context,
                              hwpick_op *op);

#endif
