/* Whether a journal's results are still those of the program. The files that it depends on tell
 * for nothing, but not all can be found, so a few results are also put to the test. */
#include "base/clock.h"
#include "common/interrupt.h"
#include "journal.h"

#include <math.h>

/* A cost has moved if all these runs are further from it than noise would take them. */
enum { RUNS = 3 };
#define SPREADS 3.0
#define PRINTED_SHARE 0.2
#define WALL_SHARE 0.5
#define WALL_FLOOR_NS 10e6

struct inquiry {
    struct journal *journal;
    struct tune *tune;
    char *why; /* Empty until there is a doubt. */
    hwpick_status status;
};

/* False if it has no verdict. */
static bool try_entry(struct inquiry *inquiry, const struct journal_entry *entry, bool only_build,
                      struct outcome *outcome)
{
    if (inquiry->status != HWPICK_OK || interrupted())
        return false;
    *outcome = (only_build ? steps_build : steps_run)(inquiry->tune, entry->values);
    inquiry->status =
        outcome->kind == OUTCOME_FATAL
            ? HWPICK__FAIL(outcome->status, "%s", outcome->message)
            : inputs_look_after(&inquiry->journal->inputs, inquiry->tune, entry->values);
    return inquiry->status == HWPICK_OK && outcome->kind != OUTCOME_CANCELLED;
}

/* Some compilers never make the same file twice, and some write the time into it. */
static void test_build(struct inquiry *inquiry, const struct journal_entry *entry)
{
    struct outcome first, second;
    if (!entry->built || !try_entry(inquiry, entry, true, &first) || first.built == entry->built)
        return;
    hwpick__sleep_ns(1001 * HWPICK_MS);
    if (try_entry(inquiry, entry, true, &second) && second.built == first.built)
        snprintf(inquiry->why, DOUBT_BYTES, "the build %s",
                 first.kind == OUTCOME_COST ? "makes another program" : "no longer works");
}

static bool is_near(const struct tune *tune, double recorded, double cost, double spread)
{
    if (isnan(recorded) || isnan(cost))
        return isnan(recorded) && isnan(cost);
    double least = fmin(fabs(recorded), fabs(cost));
    double allowed = tune->settings->metric == TUNE_WALL ? fmax(WALL_SHARE * least, WALL_FLOOR_NS)
                                                         : PRINTED_SHARE * least;
    return fabs(cost - recorded) <= fmax(allowed, SPREADS * spread);
}

static void test_cost(struct inquiry *inquiry, const struct journal_entry *entry)
{
    double least = NAN, most = NAN;
    for (unsigned run = 0; run < RUNS; run++) {
        struct outcome outcome;
        if (!try_entry(inquiry, entry, false, &outcome) ||
            is_near(inquiry->tune, entry->cost, outcome.cost, 0))
            return;
        least = fmin(least, outcome.cost);
        most = fmax(most, outcome.cost);
    }
    double nearest = fabs(least - entry->cost) < fabs(most - entry->cost) ? least : most;
    if (!is_near(inquiry->tune, entry->cost, nearest, most - least))
        snprintf(inquiry->why, DOUBT_BYTES, "a cost that was %.40s is now %.40s",
                 cost_text(inquiry->tune, entry->cost).text,
                 cost_text(inquiry->tune, nearest).text);
}

struct ranked {
    double cost; /* The tuner's. Infinite for a failure. */
    const struct journal_entry *entry;
};

static int compare_ranked(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    return a->cost != b->cost ? (a->cost > b->cost) - (a->cost < b->cost)
                              : (a->entry > b->entry) - (a->entry < b->entry);
}

/* Only a configuration that the search itself may run is run here. */
static size_t rank_entries(struct inquiry *inquiry, struct ranked *ranked)
{
    size_t count = 0;
    for (size_t i = 0; inquiry->status == HWPICK_OK && i < inquiry->journal->count; i++) {
        const struct journal_entry *entry = &inquiry->journal->entries[i];
        const struct hwpick_config *config;
        hwpick_status status = hwpick_tuner_propose(inquiry->tune->scout, entry->values, &config);
        double cost = tune_signed(inquiry->tune, entry->cost);
        if (status == HWPICK_OK)
            ranked[count++] = (struct ranked){isnan(cost) ? INFINITY : cost, entry};
        else if (status != HWPICK_ERR_NOT_FOUND && status != HWPICK_ERR_UNAVAILABLE)
            inquiry->status = status;
    }
    qsort(ranked, count, sizeof *ranked, compare_ranked);
    return count;
}

/* The best and a middling one, or a failure if nothing worked. */
static void test_entries(struct inquiry *inquiry, const struct ranked *ranked, size_t count)
{
    const struct option_count *finalists = &inquiry->tune->settings->finalists;
    bool may_repeat = !finalists->given || finalists->value || !inquiry->journal->files;
    size_t worked = 0;
    while (worked < count && isfinite(ranked[worked].cost))
        worked++;
    test_build(inquiry, ranked[0].entry);
    if (!*inquiry->why && (may_repeat || !worked))
        test_cost(inquiry, ranked[0].entry);
    if (!*inquiry->why && may_repeat && worked > 1)
        test_cost(inquiry, ranked[worked / 2].entry);
}

hwpick_status journal_doubt(struct journal *journal, struct tune *tune, char why[DOUBT_BYTES])
{
    struct inquiry inquiry = {journal, tune, why, HWPICK_OK};
    *why = '\0';
    for (size_t i = 0; inquiry.status == HWPICK_OK && i < journal->count && !interrupted(); i++)
        inquiry.status = inputs_look_before(&journal->inputs, tune, journal->entries[i].values);
    if (inquiry.status != HWPICK_OK || !journal->count)
        return inquiry.status;
    const char *changed = journal_changed_file(journal);
    if (changed) {
        snprintf(why, DOUBT_BYTES, "%.200s has changed", changed);
        return HWPICK_OK;
    }
    struct ranked *ranked = hwpick__alloc(journal->count, sizeof *ranked);
    if (!ranked)
        return HWPICK_ERR_NO_MEMORY;
    size_t count = rank_entries(&inquiry, ranked);
    if (count)
        test_entries(&inquiry, ranked, count);
    free(ranked);
    return inquiry.status;
}
