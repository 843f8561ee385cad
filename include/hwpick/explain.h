/* Why a call goes where it does. Nothing here measures, and nothing here is for the hot path. */
#ifndef HWPICK_EXPLAIN_H
#define HWPICK_EXPLAIN_H

#include "core.h"
#include "route.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The rungs of the ladder, highest first. */
typedef enum hwpick_source {
    HWPICK_SOURCE_FORCED = 0,
    HWPICK_SOURCE_OVERRIDE = 1,
    HWPICK_SOURCE_SWITCH = 2,
    HWPICK_SOURCE_MEASURED = 3,
    HWPICK_SOURCE_HINT = 4,
    HWPICK_SOURCE_RULE = 5,
    HWPICK_SOURCE_DEFAULT = 6
} hwpick_source;

/* "forced", "override", "switch", "measured", "hint", "rule" or "default". */
HWPICK_API const char *hwpick_source_name(hwpick_source source);

/* Why a call is, or is not, sent to a GPU variant: one whose `needs` names a gpu.* fact. */
typedef enum hwpick_offload_reason {
    HWPICK_OFFLOAD_NONE = 0, /* The operation has no such choice to make. */
    HWPICK_OFFLOAD_SELECTED = 1,
    HWPICK_OFFLOAD_DISABLED = 2, /* By the program or its user, or after a wrong result. */
    HWPICK_OFFLOAD_NO_GPU = 3,   /* Or none that a variant can use. */
    HWPICK_OFFLOAD_SOFTWARE = 4, /* There is only a software renderer. */
    HWPICK_OFFLOAD_UNDER_THRESHOLD = 5
} hwpick_offload_reason;

/* "selected", "disabled", "no GPU", "software renderer" or "under the threshold". Otherwise NULL.
 */
HWPICK_API const char *hwpick_offload_reason_name(hwpick_offload_reason reason);

/* How one variant fares for the call explained. */
struct hwpick_candidate {
    const char *name;
    const char *reason; /* Why it lost, or "chosen". */
    /* One steady call, interpolated; beyond the measured range, at its edge. Negative: unknown. */
    double time_ns;
    double setup_ns; /* Paid once per process. Negative: unknown. */
    bool eligible;
    bool rejected; /* It gave a wrong result in a calibration, or failed on every call. */
    /* The date of the series that `time_ns` and `setup_ns` come from. 0: there is none. */
    uint64_t measured_unix_us;
    bool valid;   /* Its `valid` holds for this call. */
    bool allowed; /* By the caller of hwpick_explain_among(). */
    /* It failed or crashed on a call like this one, and is given no such call for now. */
    bool set_aside;
    /* A calibration compared its answers on calls like this one. False for an import. */
    bool checked;

    /* These hold for the variant, whatever the call. */
    bool unchecked; /* It has timings in use, and no calibration compared its answers. */
    /* How it went wrong, to read on from "it ", or NULL. The first is why it is rejected. The
     * second is why it is set aside for some calls, or rejected if it never worked. */
    const char *wrong_answer;
    const char *failure;

    /* Live calls like this one may not try it, though it is eligible, valid and allowed: its `when`
     * fails and may be a guard, or it has crashed. */
    bool held_back;
};

struct hwpick_explanation {
    unsigned variant; /* What a pick returns. */
    hwpick_source source;
    const char *evidence; /* The entry, variable, rule or measurement that decided. */

    unsigned runner_up; /* The best other variant by measurement, or HWPICK_NO_VARIANT. */
    double margin;      /* Its cost over the chosen one's: 1.25 is 25% slower. 0: unknown. */
    bool tie;           /* The measurements cannot tell those two apart. */
    bool partial;       /* There are measurements, but not of every eligible variant. */
    bool extrapolated;  /* Measurements decided, but the call lies outside their range. */
    bool disturbed;     /* Measurements decided, but the machine was busy when they were taken. */

    const struct hwpick_candidate *const *candidates; /* One for each variant, in order. */
    size_t candidate_count;
    /* What was passed over and why: stale measurements, a damaged profile, unusable overrides. */
    const char *const *notes;
    size_t note_count;
    /* Override entries that name none of the operations which the context has had so far. */
    const char *const *unmatched;
    size_t unmatched_count;

    const char *text; /* All of the above, as lines for a person. */
    /* The kind of core that this is about: the caller's, if the operation is HWPICK_OP_BY_CORE. */
    hwpick_core_order core;

    hwpick_offload_reason offload;
    const char *offload_text; /* The reason's name, then its figures. NULL if there is none. */
    /* Under the threshold: the next size, in the first dimension, that goes to the GPU. 0: none. */
    uint64_t offload_from;

    /* Under HWPICK_OPEN_NEAREST_MACHINE: the CPU model whose measurements are in use. NULL: this
     * one. */
    const char *borrowed_from;

    /* Bit i: dimension i was consulted on the way to this answer. */
    uint64_t deciding_dims;

    /* How far a calibration compared answers with the reference's, for a person. NULL: none did. */
    const char *checks;

    /* If the route was learnt live, from how many timed calls. Its source is then "measured". */
    uint64_t live_calls;
};

/* Takes `sizes` as hwpick_pick_n() does, but refuses a real that is not finite and an index that is
 * no category. The first after a change of timings fits their model, which may take seconds.
 * Release *out with hwpick_explanation_destroy(). */
HWPICK_API hwpick_status hwpick_explain(hwpick_op *op, const struct hwpick_explanation **out,
                                        const uint64_t *sizes, size_t size_count);
/* The same for hwpick_pick_among(). */
HWPICK_API hwpick_status hwpick_explain_among(hwpick_op *op, const struct hwpick_explanation **out,
                                              const uint64_t *sizes, size_t size_count,
                                              const bool *allowed);
HWPICK_API void hwpick_explanation_destroy(const struct hwpick_explanation *explanation);

/* The calls that go to one variant for one reason: those in a box that meet `condition`. */
struct hwpick_route {
    /* A real's are as hwpick_real() gives them, or 0: no start. A category is in `condition`. */
    uint64_t min[HWPICK_MAX_DIMS];
    uint64_t max[HWPICK_MAX_DIMS]; /* Inclusive. UINT64_MAX: no end. */
    unsigned variant;
    hwpick_source source;
    /* As in an explanation, taken at one call amid those timed in the route. */
    unsigned runner_up;
    double margin;
    bool tie;
    hwpick_core_order core; /* HWPICK_CORE_AUTO unless the operation is HWPICK_OP_BY_CORE. */
    /* What a box cannot say: "m % 16 == 0 && dtype != 'f32'". NULL: the whole box. */
    const char *condition;
    /* The box and the condition, for a person: "n 4Ki and up, dtype f16". */
    const char *calls_text;
    bool live; /* It was learnt from live calls. */
};

/* One step of the decision that leads a call to its route. */
struct hwpick_route_step {
    /* An expression over the dimensions alone: facts are filled in. NULL: this is a leaf. */
    const char *test;
    const struct hwpick_route_step *yes; /* Where the test holds. */
    const struct hwpick_route_step *no;  /* Where it does not, or is unknown. */
    /* Of a leaf. Several may share one. It is not among `routes` if only a NaN, an overflow or an
     * index out of range leads here. */
    const struct hwpick_route *route;
};

struct hwpick_routes {
    const struct hwpick_route *const *routes; /* They cover every call once for each `core`. */
    size_t route_count;
    const char *const *dims; /* The names of the dimensions. */
    size_t dim_count;
    const char *text; /* A table of ranges, winners and margins, for a person. */

    const struct hwpick_dim *const *dim_details; /* One for each of `dims`. */
    uint64_t deciding_dims;                      /* Bit i: some route depends on dimension i. */
    /* The routes as a tree, by hwpick_core_order. NULL for a `core` that no route has. */
    const struct hwpick_route_step *first_step[3];
};

/* The operation's routes as they are now. Release *out with hwpick_routes_destroy(). */
HWPICK_API hwpick_status hwpick_routes_create(hwpick_op *op, const struct hwpick_routes **out);
HWPICK_API void hwpick_routes_destroy(const struct hwpick_routes *routes);

#ifdef __cplusplus
}
#endif

#endif
