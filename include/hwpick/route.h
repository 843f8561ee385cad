/* Operations: several variants of one piece of work, and the controls on the choice among them. */
#ifndef HWPICK_ROUTE_H
#define HWPICK_ROUTE_H

#include "dims.h"

#define HWPICK_MAX_VARIANTS 256
#define HWPICK_MAX_NAME_BYTES 200
#define HWPICK_NO_VARIANT (~0u)

#ifdef __cplusplus
extern "C" {
#endif

struct hwpick_variant {
    const char *name; /* Unique in its operation. UTF-8 with no control characters. */
    /* What the machine must have: "cpu.avx2 && cpu.threads > 1". Nothing ever selects a variant
     * whose needs do not hold. Its measurements go stale when a fact named here changes. */
    const char *needs;
    /* The author's guess at speed, used wherever no measurement says otherwise: "m * n >= 1Mi". The
     * last eligible and valid variant whose `when` holds or is NULL wins. */
    const char *when;
    /* Change it to have this variant alone checked and measured again. A rebuild needs none, unless
     * a shipped, merged or imported profile has timings of the old code. */
    uint64_t version;
    /* The calls for which it is right: "m % 16 == 0 && dtype != 'f64'". Nothing selects or calls it
     * for any other, not even a force or an override. NULL: every call. */
    const char *valid;
    const void *reserved; /* NULL. Without it the struct would end in padding on 32-bit systems. */
};

/* An on/off environment variable of the host's. It understands 1/0, true/false, on/off, yes/no. */
struct hwpick_switch {
    const char *variable;
    const char *on;  /* The variant when it is on. */
    const char *off; /* The variant when it is off. NULL: off gives no opinion. */
    /* Either of these marks it as deprecated: if set and reached, it warns once per context. */
    const char *replaced_by; /* The variable to use instead. */
    const char *removed_in;  /* The host's release that drops it. */
};

enum hwpick_op_flags {
    /* Keeps routes and measurements apart for in-order and out-of-order cores, and has each pick
     * ask which it is on: see core.h. A `when` that names core.in_order implies it. */
    HWPICK_OP_BY_CORE = 1 << 0,
    /* Every variant runs on the GPU in use, so all measurements go stale with it or its driver. */
    HWPICK_OP_ON_GPU = 1 << 1
};

struct hwpick_op_params {
    size_t struct_size; /* Filled in by HWPICK_OP. */
    const char *name;   /* UTF-8 with no control characters, ':' or ','. */
    /* What the speed depends on: "m, n, dtype:{f16,f32,f64}, density:real". A bare name is a size.
     * Put the one with the widest range first. NULL: one variant serves every call. */
    const char *dims;
    uint64_t version; /* Change it to make all of the operation's measurements stale. */

    /* The first variant is the reference and the fallback, and has no `needs` or `valid`. */
    const struct hwpick_variant *variants;
    size_t variant_count;
    size_t variant_size; /* sizeof *variants */

    const char *hint; /* The variant to prefer over the rules until there are measurements. */
    /* A variable of the host's that holds "op:variant,..." and comes before HWPICK_DISPATCH. */
    const char *override_variable;
    const struct hwpick_switch *switches; /* Consulted in order. */
    size_t switch_count;
    size_t switch_size; /* sizeof *switches */

    /* How many calls the process will make, over which a variant's set-up cost is spread: 1 for a
     * one-shot tool. 0: so many that set-up does not count. */
    uint64_t expected_calls;
    /* Says that calls are occasional: calibration pauses this long before each timed call, so that
     * worker threads sleep as they will in use. 20 ms suits most. 0: calls come in a hot loop. */
    uint64_t idle_ns;
    /* Whatever else the speed depends on and is fixed for the operation's life: "cuda, 4 launches".
     * A profile keeps each configuration's measurements apart. UTF-8 with no control characters.
     * A second operation that is otherwise declared alike gets " #2" added, with a warning. */
    const char *configuration;
    uint64_t flags; /* enum hwpick_op_flags */
};

#define HWPICK_VARIANTS(array)                                                                     \
    .variants = (array), .variant_count = sizeof(array) / sizeof *(array),                         \
    .variant_size = sizeof *(array)
#define HWPICK_SWITCHES(array)                                                                     \
    .switches = (array), .switch_count = sizeof(array) / sizeof *(array),                          \
    .switch_size = sizeof *(array)
/* C only: C++ cannot take this address, and uses a plain initialiser. */
#define HWPICK_OP(...)                                                                             \
    (&(struct hwpick_op_params){.struct_size = sizeof(struct hwpick_op_params), __VA_ARGS__})

/* Checks and copies `params`, reads the variables that it names, and builds the routes. */
HWPICK_API hwpick_status hwpick_op_create(hwpick_context *context, hwpick_op **out,
                                          const struct hwpick_op_params *params);

/* Optional: hwpick_close() does it too. Unsaved measurements stay in the context. */
HWPICK_API void hwpick_op_destroy(hwpick_op *op);

/* NULL if `variant` is out of range, so a loop can count them. Valid as long as `op`. */
HWPICK_API const char *hwpick_op_variant_name(const hwpick_op *op, unsigned variant);

/* NULL past the last, so a loop can count them. Valid as long as `op`. */
HWPICK_API const struct hwpick_dim *hwpick_op_dim(const hwpick_op *op, size_t index);

/* Whether a pick may return it: its needs hold, and it is neither disabled nor rejected. */
HWPICK_API bool hwpick_op_eligible(hwpick_op *op, unsigned variant);

/* The calls below may run while other threads pick. A pick that starts after one of them returns
 * sees its effect. If one runs out of memory the change still holds, and the first variant serves
 * every call until a later change succeeds. */

/* Sends `variant` every call for which it is valid, while it stays eligible. HWPICK_NO_VARIANT
 * undoes it. HWPICK_ERR_UNAVAILABLE, and no change, if it is not eligible now. */
HWPICK_API hwpick_status hwpick_op_force(hwpick_op *op, unsigned variant);

/* Takes a variant out of use in this process, say after a device error: the next best takes over.
 * The first variant cannot be disabled. */
HWPICK_API hwpick_status hwpick_op_disable(hwpick_op *op, unsigned variant);
HWPICK_API hwpick_status hwpick_op_enable(hwpick_op *op, unsigned variant);

/* Replaces `expected_calls`. */
HWPICK_API hwpick_status hwpick_op_expect_calls(hwpick_op *op, uint64_t calls);

#ifdef __cplusplus
}
#endif

#endif
