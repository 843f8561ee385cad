/* C that asks the CPU for a variant's features, so that exported routes are safe on another. */
#ifndef HWPICK_CLI_POLICY_EXPORT_NEEDS_H
#define HWPICK_CLI_POLICY_EXPORT_NEEDS_H

#include "code.h"

#include <hwpick.h>

struct needs_writer {
    struct code *code;
    hwpick_context *context; /* Of the machine whose routes these are. */
    bool has_helpers;
};

/* Writes `int $runs_VARIANT(void)`, and returns whether it did. It asks for those features that
 * `needs` names and that the machine has. */
bool needs_write(struct needs_writer *writer, const char *needs, unsigned variant);

#endif
