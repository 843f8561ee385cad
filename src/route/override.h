/* Overrides and switches: what the environment asks for. */
#ifndef HWPICK_ROUTE_OVERRIDE_H
#define HWPICK_ROUTE_OVERRIDE_H

#include "base/buffer.h"
#include "base/env.h"
#include "base/log.h"

#include <hwpick/explain.h>

/* Takes the variable's name and the entry's text. */
#define HWPICK__MALFORMED_OVERRIDE "%s entry '%.200s' is ignored: the form is OPERATION:VARIANT"

/* One "op:variant" of an override variable. */
struct hwpick__override {
    const char *text;
    const char *op; /* NULL: the entry is malformed. */
    const char *variant;
    bool matched;
    bool warned;
};

/* A variable, read once for the whole context so that its faults are reported once. */
struct hwpick__setting {
    struct hwpick__setting *next;
    const char *name;
    const char *value;                  /* NULL: unset. */
    struct hwpick__override *overrides; /* NULL unless it has been read as a list of those. */
    size_t override_count;
    bool warned_deprecated;
    bool warned_unusable;
};

struct hwpick__settings {
    const struct hwpick__env *env;
    struct hwpick__setting *list;
    struct hwpick__arena arena;
};

/* An override entry, or a switch that is set, as it applies to one operation. */
struct hwpick__pin {
    unsigned variant; /* HWPICK_NO_VARIANT: it names none, or gives no opinion. */
    struct hwpick__setting *setting;
    struct hwpick__override *override;  /* Either this, */
    const struct hwpick_switch *toggle; /* or this. */
};

/* In order of precedence. */
struct hwpick__pins {
    struct hwpick__pin *pins;
    size_t count;
    size_t capacity;
};

/* Fills op->pins, and warns of entries that can never apply. */
hwpick_status hwpick__pins_collect(hwpick_op *op);

/* Warns, once each, of the unusable pins and deprecated switches that the ladder now reaches. */
void hwpick__pins_warn(hwpick_op *op);

/* Appends where a pin comes from and, if it cannot be used, why. */
void hwpick__pin_describe(const hwpick_op *op, const struct hwpick__pin *pin,
                          struct hwpick__buffer *out);

#endif
