/* Gives a learner the points that its lane has stored, a batch at a time. The series may be
 * replaced between batches, so it keeps offsets and a digest, and no pointer. */
#include "route/op.h"

enum {
    BRIEFING_BATCH = 128,
    /* Of a calibration's calls. More would crowd out the program's own. */
    MOST_ADVISED_CALLS = 192,
    MOST_ADVISING_POINTS = 200000
};

struct briefer {
    struct hwpick__learner *learner;
    struct hwpick__briefing *briefing;
    const struct hwpick__series *const *series; /* By variant. */
    size_t variant_count;
    uint64_t stride; /* Of advice, one call in this many is given. 0: these are live points. */
    size_t points_left;
};

static bool is_sampled(const struct briefer *briefer, const struct hwpick__point *point,
                       size_t rank)
{
    uint64_t digest = 0;
    for (size_t dim = 0; dim < rank; dim++)
        digest += point->dims[dim] ? hwpick__mix(hwpick__mix(0, point->dims[dim]), dim) : 0;
    return (digest >> 8) % briefer->stride == 0;
}

/* False if it had to stop before the series' end. */
static bool brief_on_variant(struct briefer *briefer)
{
    struct hwpick__briefing *briefing = briefer->briefing;
    const struct hwpick__series *series = briefer->series[briefing->variant];
    if (!series || !series->points.bytes || briefing->points_taken >= series->points.count)
        return true;
    struct hwpick__packed rest = series->points;
    rest.bytes += briefing->bytes_taken;
    rest.count -= briefing->points_taken;
    for (struct hwpick__point point; briefer->points_left && hwpick__packed_next(&rest, &point);) {
        bool ok = !briefer->stride
                      ? hwpick__learner_seed(briefer->learner, briefing->variant, &point)
                  : is_sampled(briefer, &point, rest.rank)
                      ? hwpick__learner_advise(briefer->learner, briefing->variant, &point)
                      : true;
        if (!ok)
            return false;
        briefer->points_left--;
        briefing->points_taken++;
        briefing->bytes_taken = (size_t)(rest.bytes - series->points.bytes);
    }
    return !rest.count;
}

/* True if this finished it. */
static bool brief_on_series(struct briefer *briefer, uint64_t digest)
{
    struct hwpick__briefing *briefing = briefer->briefing;
    if (briefing->digest != digest)
        *briefing = (struct hwpick__briefing){.digest = digest};
    if (briefing->is_done)
        return false;
    for (; briefing->variant < briefer->variant_count; briefing->variant++) {
        if (!brief_on_variant(briefer))
            return false;
        briefing->points_taken = briefing->bytes_taken = 0;
    }
    return briefing->is_done = true;
}

bool hwpick__pupil_is_briefed(const struct hwpick__desk *desk, size_t kind)
{
    const struct hwpick__pupil *pupil = &desk->pupils[kind];
    return pupil->advice.is_done && pupil->summary.is_done &&
           pupil->revision == HWPICK__LOAD_ACQUIRE(&desk->op->live.revision);
}

static double setup_ns_in(const struct hwpick__lane *lane, size_t variant)
{
    const struct hwpick__series *series =
        lane->live[variant] ? lane->live[variant] : lane->timings[variant];
    return series ? (double)series->setup_ps / 1000 : 0;
}

void hwpick__pupil_brief(struct hwpick__desk *desk, size_t kind, bool wholly)
{
    const hwpick_op *op = desk->op;
    struct hwpick__pupil *pupil = &desk->pupils[kind];
    const struct hwpick__lane *lane = &op->lanes[kind];
    /* After a failure, a lane may point at series that are gone. */
    if (!HWPICK__LOAD_RELAXED(&op->shelves[kind].current) ||
        (kind && !HWPICK__LOAD_RELAXED(&op->has_two_kinds)))
        return;
    if (pupil->epoch_us && pupil->epoch_us != lane->epoch_us) {
        hwpick__tree_release(&pupil->tree);
        *pupil = (struct hwpick__pupil){.learner = hwpick__learner_renew(pupil->learner),
                                        .has_looked = pupil->has_looked};
    }
    pupil->epoch_us = lane->epoch_us;
    if (!pupil->learner)
        return;
    size_t count = op->declaration.variant_count, points = 0, most = 0;
    for (size_t i = 0; i < count; i++) {
        const struct hwpick__series *timings = lane->timings[i];
        hwpick__learner_recall(pupil->learner, i, setup_ns_in(lane, i),
                               lane->live[i] && !pupil->has_saved ? &lane->live[i]->tally : NULL);
        points += timings ? timings->points.count : 0;
        most = timings && timings->points.count > most ? timings->points.count : most;
    }
    struct briefer briefer = {.learner = pupil->learner,
                              .briefing = &pupil->summary,
                              .series = lane->live,
                              .variant_count = count,
                              .points_left = wholly ? SIZE_MAX : BRIEFING_BATCH};
    if (brief_on_series(&briefer, lane->live_digest)) {
        hwpick__learner_resume(pupil->learner, lane->is_live_doubtful);
        hwpick__learner_expect(pupil->learner, (double)lane->basis.expected_calls);
    }
    briefer.briefing = &pupil->advice;
    briefer.series = lane->timings;
    briefer.stride = most / MOST_ADVISED_CALLS + 1;
    briefer.variant_count = points <= MOST_ADVISING_POINTS ? count : 0;
    if (pupil->summary.is_done)
        brief_on_series(&briefer, lane->digest);
    pupil->revision = HWPICK__LOAD_RELAXED(&op->live.revision);
}
