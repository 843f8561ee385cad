/* What the two files that write an explanation share. */
#ifndef HWPICK_ROUTE_EXPLAINER_H
#define HWPICK_ROUTE_EXPLAINER_H

#include "base/text.h"
#include "route/op.h"

struct hwpick__explainer {
    const hwpick_op *op;
    uint64_t call[HWPICK_MAX_DIMS];
    const bool *allowed; /* NULL: all are. */
    struct hwpick_explanation *out;
    struct hwpick__arena *arena;
    struct hwpick__lane *lane;
    const struct hwpick__shelf *shelf;
    bool is_weighed;        /* The lane's estimates are of this call. */
    const char *lost_times; /* Or why they could not be. */
    struct hwpick__offer offer;
    bool is_offered; /* No command keeps live calls from trying variants. */
    bool is_live;    /* The live tree decides. */
    bool learns;     /* The operation has had live calls. */
    /* By variant, if live calls have anything to say of this one. A time may be negative. */
    double *live_times_ns;
    bool *live_ties;
    struct hwpick__buffer phrase; /* The sentence being written. */
};

/* explain.c */
/* Gives the sentence a place in the result, and starts another. */
const char *hwpick__phrase_finish(struct hwpick__explainer *explainer);
const char *hwpick__explained_name(const struct hwpick__explainer *explainer, size_t variant);
bool hwpick__could_serve(const struct hwpick__explainer *explainer, size_t variant);
void hwpick__write_why_barred(struct hwpick__explainer *explainer, size_t variant);
/* The first pin that could serve the call, or their count. */
size_t hwpick__deciding_pin(const struct hwpick__explainer *explainer);

/* explain_live.c */
/* Fills in the explainer's fields from `offer` on, and for a live route the figures of `out`. */
hwpick_status hwpick__weigh_live(struct hwpick__explainer *explainer, size_t kind);
void hwpick__write_live_evidence(struct hwpick__explainer *explainer);
void hwpick__write_live_loss(struct hwpick__explainer *explainer, size_t variant);
bool hwpick__is_kept_from_trials(const struct hwpick__explainer *explainer, size_t variant);
void hwpick__write_why_untried(struct hwpick__explainer *explainer, size_t variant);

/* explain_notes.c: fills in `checks`, `notes` and `unmatched`. */
void hwpick__explain_notes(struct hwpick__explainer *explainer);

#endif
