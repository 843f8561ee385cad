/* A live series' tally, by the runs that made it. */
#include "base/process.h"
#include "profile/list.h"
#include "profile/live.h"

#include <string.h>

static void add_figure(uint64_t *sum, uint64_t figure)
{
    *sum = *sum + figure < figure ? UINT64_MAX : *sum + figure;
}

static void add_tally(struct hwpick__live_tally *sum, const struct hwpick__live_tally *part)
{
    add_figure(&sum->calls, part->calls);
    add_figure(&sum->timed_calls, part->timed_calls);
    add_figure(&sum->trials, part->trials);
    add_figure(&sum->time_ns, part->time_ns);
    add_figure(&sum->rules_time_ns, part->rules_time_ns);
    add_figure(&sum->lost_ns, part->lost_ns);
}

void hwpick__tally_sum(struct hwpick__series *series)
{
    series->tally = (struct hwpick__live_tally){0};
    for (size_t i = 0; i < series->run_count; i++)
        add_tally(&series->tally, &series->runs[i].tally);
}

bool hwpick__tally_covers(const struct hwpick__live_tally *a, const struct hwpick__live_tally *b)
{
    return a->calls >= b->calls && a->timed_calls >= b->timed_calls && a->trials >= b->trials &&
           a->time_ns >= b->time_ns && a->rules_time_ns >= b->rules_time_ns &&
           a->lost_ns >= b->lost_ns;
}

static int compare_tallies(const struct hwpick__live_tally *a, const struct hwpick__live_tally *b)
{
    int order = hwpick__order_of(a->calls, b->calls);
    order = hwpick__then(order, hwpick__order_of(a->timed_calls, b->timed_calls));
    order = hwpick__then(order, hwpick__order_of(a->trials, b->trials));
    order = hwpick__then(order, hwpick__order_of(a->time_ns, b->time_ns));
    order = hwpick__then(order, hwpick__order_of(a->rules_time_ns, b->rules_time_ns));
    return hwpick__then(order, hwpick__order_of(a->lost_ns, b->lost_ns));
}

static int compare_run_ids(const void *a, const void *b)
{
    return hwpick__order_of(((const struct hwpick__run *)a)->id,
                            ((const struct hwpick__run *)b)->id);
}

static int compare_runs_largest_first(const void *a, const void *b)
{
    return hwpick__then(compare_tallies(&((const struct hwpick__run *)b)->tally,
                                        &((const struct hwpick__run *)a)->tally),
                        compare_run_ids(a, b));
}

static struct hwpick__run *find_run(const struct hwpick__series *series, uint64_t id)
{
    return series && series->run_count
               ? bsearch(&(struct hwpick__run){.id = id}, series->runs, series->run_count,
                         sizeof *series->runs, compare_run_ids)
               : NULL;
}

/* With room for `spare` more. */
static bool copy_runs(struct hwpick__series *out, const struct hwpick__series *from, size_t spare)
{
    size_t count = from ? from->run_count : 0;
    out->runs = hwpick__alloc(count + spare, sizeof *out->runs);
    if (!out->runs)
        return false;
    if (count)
        memcpy(out->runs, from->runs, count * sizeof *out->runs);
    out->run_count = count;
    return true;
}

bool hwpick__tally_divide(struct hwpick__series *series, const struct hwpick__series *earlier,
                          uint64_t run)
{
    if (!copy_runs(series, earlier, 1))
        return false;
    struct hwpick__live_tally added = series->tally;
    if (earlier) {
        added.calls -= earlier->tally.calls;
        added.timed_calls -= earlier->tally.timed_calls;
        added.trials -= earlier->tally.trials;
        added.time_ns -= earlier->tally.time_ns;
        added.rules_time_ns -= earlier->tally.rules_time_ns;
        added.lost_ns -= earlier->tally.lost_ns;
    }
    if (hwpick__tally_covers(&(struct hwpick__live_tally){0}, &added))
        return true;
    struct hwpick__run *own = find_run(series, run);
    /* Of two runs that add to one part at once, only one is counted. Workers that start together
     * have ids in a row, and so take different parts. */
    if (!own && series->run_count >= HWPICK__RUNS_TOLD_APART)
        own = &series->runs[hwpick__process_id() % series->run_count];
    if (!own) {
        own = &series->runs[series->run_count++];
        own->id = run;
    }
    add_tally(&own->tally, &added);
    qsort(series->runs, series->run_count, sizeof *series->runs, compare_run_ids);
    return true;
}

bool hwpick__tally_unite(struct hwpick__series *out, const struct hwpick__series *a,
                         const struct hwpick__series *b)
{
    if (!copy_runs(out, a, b ? b->run_count : 0))
        return false;
    size_t count = out->run_count;
    for (size_t i = 0; b && i < b->run_count; i++) {
        struct hwpick__run *own = find_run(out, b->runs[i].id);
        if (!own)
            out->runs[count++] = b->runs[i];
        else if (compare_tallies(&own->tally, &b->runs[i].tally) < 0)
            *own = b->runs[i];
    }
    if (count > HWPICK__MOST_RUNS)
        qsort(out->runs, count, sizeof *out->runs, compare_runs_largest_first);
    out->run_count = count < HWPICK__MOST_RUNS ? count : HWPICK__MOST_RUNS;
    qsort(out->runs, out->run_count, sizeof *out->runs, compare_run_ids);
    hwpick__tally_sum(out);
    return true;
}

bool hwpick__tally_includes(const struct hwpick__series *a, const struct hwpick__series *b)
{
    for (size_t i = 0; i < b->run_count; i++) {
        const struct hwpick__run *own = find_run(a, b->runs[i].id);
        if (!own || !hwpick__tally_covers(&own->tally, &b->runs[i].tally))
            return false;
    }
    return true;
}
