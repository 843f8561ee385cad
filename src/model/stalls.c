/* Lone samples that stalled, as calls which differ only in the first size show them. */
#include "model/parts.h"

#include <math.h>
#include <string.h>

/* More work seldom takes less than half the time, so a lone sample that says so was stalled. A
 * longer run of them, or a point that several samples agree on, is believed. */
#define STALL_LOG_RATIO 0.7f
enum { LONGEST_STALL = 3, TRUSTED_SAMPLES = 3 };
/* Stalls are rare. More runs of slow sizes than this, at more than this share of a variant's sizes,
 * show its nature, as with an FFT that is fast only at powers of two. */
enum { MOST_STALLS = 2 };
#define MOST_STALLED_SHARE 0.3
/* A size that is not a multiple of this, or of twice this, may well be slower than a larger one
 * that is. */
enum { ROUND_SIZE = 4 };

/* One variant's timings, in the order of their calls. */
struct stall_line {
    const struct hwpick__model *model;
    struct hwpick__timing **timings;
    float *log_ns;
    size_t count;
};

static const uint64_t *line_call(const struct stall_line *line, size_t i)
{
    return hwpick__model_call(line->model, line->timings[i]->call);
}

static float line_place(const struct stall_line *line, size_t i)
{
    return *hwpick__places_of(line->model, line->timings[i]->call);
}

static bool are_in_line(const struct stall_line *line, size_t i, size_t j)
{
    return memcmp(line_call(line, i) + 1, line_call(line, j) + 1,
                  (line->model->dim_count - 1) * sizeof(uint64_t)) == 0;
}

/* Whether the point after `last` breaks upwards from the trend so far, taken to be at most linear.
 * If it does not, a faster point further on is a real dip. */
static bool jumps_after(const struct stall_line *line, size_t last)
{
    const float *log_ns = line->log_ns;
    float here = line_place(line, last);
    float slope = 0;
    if (last && are_in_line(line, last - 1, last))
        slope = (log_ns[last] - log_ns[last - 1]) / fmaxf(here - line_place(line, last - 1), 1e-6f);
    float rise = fminf(fmaxf(slope, 0), logf(2)) * (line_place(line, last + 1) - here);
    return log_ns[last + 1] > log_ns[last] + rise + STALL_LOG_RATIO / 2;
}

static bool may_have_stalled(const struct stall_line *line, size_t i, size_t good)
{
    uint64_t size = *line_call(line, i);
    bool lacks_fast_path =
        size > 4 * ROUND_SIZE && *line_call(line, good) % ROUND_SIZE == 0 &&
        size % (*line_call(line, good) % (2 * ROUND_SIZE) ? ROUND_SIZE : 2 * ROUND_SIZE);
    return good - i <= LONGEST_STALL && line->timings[i]->samples < TRUSTED_SAMPLES &&
           !lacks_fast_path;
}

static void bridge_stall(const struct stall_line *line, size_t from, size_t to)
{
    float width = fmaxf(line_place(line, to) - line_place(line, from), 1e-6f);
    for (size_t i = from + 1; i < to; i++)
        line->log_ns[i] = line->log_ns[from] + (line_place(line, i) - line_place(line, from)) /
                                                   width * (line->log_ns[to] - line->log_ns[from]);
}

/* Returns whether they were few enough to be stalls. */
static bool bridge_stalls(const struct stall_line *line)
{
    size_t runs = 0, removed = 0;
    size_t good = line->count - 1;
    for (size_t i = good; i-- > 0;) {
        bool in_line = are_in_line(line, i, good);
        bool too_slow = in_line && line->log_ns[i] > line->log_ns[good] + STALL_LOG_RATIO;
        if (too_slow && may_have_stalled(line, i, good))
            continue;
        if (in_line && !too_slow && i + 1 < good && jumps_after(line, i)) {
            bridge_stall(line, i, good);
            removed += good - i - 1;
            runs++;
        }
        good = i;
    }
    return runs <= MOST_STALLS || (double)removed <= MOST_STALLED_SHARE * (double)line->count;
}

static void mend_variant(struct stall_line *line, struct hwpick__model *model, size_t variant)
{
    line->count = 0;
    for (size_t call = 0; call < model->call_count; call++) {
        if (hwpick__has_variant(model->present + call * model->set_words, variant)) {
            struct hwpick__timing *timing =
                &model->timings[model->rows[call] + hwpick__place_in_row(model, call, variant)];
            line->timings[line->count] = timing;
            line->log_ns[line->count++] = timing->log_ns;
        }
    }
    if (line->count && bridge_stalls(line))
        for (size_t i = 0; i < line->count; i++)
            line->timings[i]->log_ns = line->log_ns[i];
}

bool hwpick__stalls_mend(struct hwpick__model *model)
{
    if (!model->dim_count || model->params.dims->dims[0].kind != HWPICK_DIM_SIZE ||
        !hwpick__model_interpolates(model))
        return true;
    struct stall_line line = {model, hwpick__alloc(model->call_count, sizeof(void *)),
                              hwpick__alloc(model->call_count, sizeof(float)), 0};
    bool ok = line.timings && line.log_ns;
    for (size_t variant = 0; ok && variant < model->params.variant_count; variant++)
        mend_variant(&line, model, variant);
    free(line.timings);
    free(line.log_ns);
    return ok;
}
