/* Choosing a node's test. Each question says what moving a variant to the front of the node's
 * ranking would change. A test is worth what such a move saves on either side, and, since a winner
 * in the middle saves nothing at the first cut, some of the variance that it explains. */
#include "model/parts.h"

#include "stats/random.h"

#include <math.h>
#include <string.h>

/* The first lane is the weight, and the rest are the variants with the most to gain. */
enum { MOVES = 8, BINS = 32, SURVEYED_QUESTIONS = 1024, MOST_PAIRS = 32 };

struct split_sum {
    float lanes[MOVES];
};

struct split_key {
    uint64_t key;
    uint32_t question;
};

struct hwpick__splitter {
    const struct hwpick__quiz *quiz;
    const struct hwpick__model *model;
    uint64_t seed;
    struct hwpick__fork *tests; /* Without their limits. Those of pairs come last. */
    size_t test_count, single_count;
    struct split_key *keys, *spare_keys;
    struct split_sum *moves; /* By the node's questions. */

    /* Of the node. */
    const struct hwpick__answers *answers;
    bool evenly;
    const float *places[SURVEYED_QUESTIONS];
    struct split_sum surveyed[SURVEYED_QUESTIONS];
    size_t surveyed_count;
    struct split_sum total;
};

static void list_tests(struct hwpick__splitter *splitter)
{
    const struct hwpick__model *model = splitter->model;
    uint8_t sizes[HWPICK_MAX_DIMS];
    size_t size_count = 0;
    struct hwpick__fork *test = splitter->tests;
    for (uint8_t dim = 0; dim < model->dim_count; dim++) {
        hwpick_dim_kind kind = model->params.dims->dims[dim].kind;
        if (model->dims[dim].least == model->dims[dim].most)
            continue;
        *test++ = (struct hwpick__fork){.kind = kind == HWPICK_DIM_CATEGORY ? HWPICK__FORK_AMONG
                                                                            : HWPICK__FORK_AT_MOST,
                                        .dim = dim};
        if (kind == HWPICK_DIM_SIZE && model->forest.by_alignment)
            *test++ = (struct hwpick__fork){.kind = HWPICK__FORK_ALIGNED, .dim = dim};
        if (kind == HWPICK_DIM_SIZE)
            sizes[size_count++] = dim;
    }
    splitter->single_count = (size_t)(test - splitter->tests);
    /* In a plane, boxes follow any border closely enough, and they can be listed and drawn. */
    for (size_t a = 0; size_count > 2 && a < size_count; a++) {
        for (size_t b = a + 1; b < size_count; b++) {
            *test++ = (struct hwpick__fork){
                .kind = HWPICK__FORK_PRODUCT, .dim = sizes[a], .other = sizes[b]};
            *test++ = (struct hwpick__fork){
                .kind = HWPICK__FORK_RATIO, .dim = sizes[a], .other = sizes[b]};
        }
    }
    splitter->test_count = (size_t)(test - splitter->tests);
}

struct hwpick__splitter *hwpick__splitter_create(const struct hwpick__quiz *quiz)
{
    struct hwpick__splitter *splitter = hwpick__alloc(1, sizeof *splitter);
    if (!splitter)
        return NULL;
    size_t dims = quiz->model->dim_count;
    splitter->quiz = quiz;
    splitter->model = quiz->model;
    splitter->tests = hwpick__alloc(dims * (dims + 1), sizeof *splitter->tests);
    splitter->keys = hwpick__alloc(2 * quiz->count, sizeof *splitter->keys);
    splitter->moves = hwpick__alloc(quiz->count, sizeof *splitter->moves);
    if (!splitter->tests || !splitter->keys || !splitter->moves) {
        hwpick__splitter_destroy(splitter);
        return NULL;
    }
    splitter->spare_keys = splitter->keys + quiz->count;
    list_tests(splitter);
    return splitter;
}

void hwpick__splitter_destroy(struct hwpick__splitter *splitter)
{
    if (!splitter)
        return;
    free(splitter->tests);
    free(splitter->keys);
    free(splitter->moves);
    free(splitter);
}

static void sum_add(struct split_sum *restrict sum, const struct split_sum *restrict more)
{
    for (size_t lane = 0; lane < MOVES; lane++)
        sum->lanes[lane] += more->lanes[lane];
}

/* Fills in the variant of each lane, and returns how many lanes are in use. */
static size_t choose_movers(const struct hwpick__splitter *splitter, uint8_t *movers)
{
    const struct hwpick__answers *answers = splitter->answers;
    size_t variant_count = splitter->model->params.variant_count;
    float gains[HWPICK_MAX_VARIANTS];
    memset(gains, 0, variant_count * sizeof *gains);
    for (size_t i = 0; i < answers->count; i++) {
        const struct hwpick__question *question = &splitter->quiz->questions[answers->questions[i]];
        float loss = answers->losses[answers->questions[i]];
        for (size_t k = 0; loss > 0 && k < question->offer_count; k++)
            if (question->losses[k] < loss)
                gains[question->variants[k]] += question->weight * (loss - question->losses[k]);
    }
    size_t count = 1;
    for (; count < MOVES; count++) {
        size_t best = 0;
        for (size_t variant = 1; variant < variant_count; variant++)
            best = gains[variant] > gains[best] ? variant : best;
        if (!(gains[best] > 0))
            break;
        movers[count] = (uint8_t)best;
        gains[best] = 0;
    }
    return count;
}

static void value_moves(struct hwpick__splitter *splitter)
{
    const struct hwpick__answers *answers = splitter->answers;
    const struct hwpick__quiz *quiz = splitter->quiz;
    uint8_t movers[MOVES], lane_of[HWPICK_MAX_VARIANTS] = {0};
    size_t lanes = choose_movers(splitter, movers);
    for (size_t lane = 1; lane < lanes; lane++)
        lane_of[movers[lane]] = (uint8_t)lane;
    for (size_t i = 0; i < answers->count; i++) {
        size_t index = answers->questions[i];
        const struct hwpick__question *question = &quiz->questions[index];
        const uint64_t *barred = quiz->barred + index * splitter->model->set_words;
        float loss = answers->losses[index];
        float miss = question->weight * (loss < question->miss ? question->miss : 0);
        struct split_sum move = {{0}};
        for (size_t lane = 1; lane < lanes; lane++)
            move.lanes[lane] = hwpick__has_variant(barred, movers[lane]) ? 0 : miss;
        for (size_t k = 0; k < question->offer_count; k++)
            move.lanes[lane_of[question->variants[k]]] =
                question->weight * (question->losses[k] - loss);
        move.lanes[0] = question->weight;
        splitter->moves[i] = move;
    }
}

static float split_worth(const struct split_sum *left, const struct split_sum *total, bool evenly,
                         float for_variance)
{
    float share = left->lanes[0] / total->lanes[0];
    float balance = share * (1 - share);
    if (!(balance > (evenly ? 0.1f : 1e-6f)))
        return 0;
    float saved_left = 0, saved_right = 0, saved_whole = 0, squares = 0;
    for (size_t lane = 1; lane < MOVES; lane++) {
        float right = total->lanes[lane] - left->lanes[lane];
        float excess = left->lanes[lane] - share * total->lanes[lane];
        saved_left = left->lanes[lane] < saved_left ? left->lanes[lane] : saved_left;
        saved_right = right < saved_right ? right : saved_right;
        saved_whole = total->lanes[lane] < saved_whole ? total->lanes[lane] : saved_whole;
        squares += excess * excess;
    }
    float saved = saved_whole - saved_left - saved_right;
    return saved + for_variance * squares / (balance * total->lanes[0]);
}

/* In a plane, little more than a tie-break. With more dimensions, savings alone would chip off
 * slivers and make the tree deep. */
static float variance_share(const struct hwpick__splitter *splitter)
{
    return splitter->model->dim_count <= 2 ? 0.05f : 1;
}

static void survey(struct hwpick__splitter *splitter)
{
    const struct hwpick__answers *answers = splitter->answers;
    size_t count = answers->count < SURVEYED_QUESTIONS ? answers->count : SURVEYED_QUESTIONS;
    splitter->surveyed_count = count;
    splitter->total = (struct split_sum){{0}};
    for (size_t i = 0; i < count; i++) {
        size_t from = i * answers->count / count, to = (i + 1) * answers->count / count;
        size_t at = from + (size_t)(hwpick__random(&splitter->seed) % (to - from));
        size_t call = splitter->quiz->questions[answers->questions[at]].call;
        splitter->places[i] = splitter->quiz->places + call * splitter->model->place_count;
        splitter->surveyed[i] = splitter->moves[at];
        sum_add(&splitter->total, &splitter->moves[at]);
    }
}

/* What the test is worth at the best of a few limits. */
static float try_limits(const struct hwpick__splitter *splitter, const struct hwpick__fork *test)
{
    size_t count = splitter->surveyed_count;
    size_t a = test->dim + (test->kind == HWPICK__FORK_ALIGNED ? splitter->model->dim_count : 0);
    float sign = test->kind == HWPICK__FORK_PRODUCT ? 1.0f
                 : test->kind == HWPICK__FORK_RATIO ? -1.0f
                                                    : 0;
    float values[SURVEYED_QUESTIONS], least = INFINITY, most = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        values[i] = splitter->places[i][a] + sign * splitter->places[i][test->other];
        least = values[i] < least ? values[i] : least;
        most = values[i] > most ? values[i] : most;
    }
    if (!(most - least > 1e-20f))
        return 0;
    size_t bin_count = count < BINS / 2 ? BINS / 4 : count < 2 * BINS ? BINS / 2 : BINS;
    struct split_sum bins[BINS], left = {{0}};
    memset(bins, 0, bin_count * sizeof *bins);
    float scale = ((float)bin_count - 0.5f) / (most - least), best = 0;
    for (size_t i = 0; i < count; i++)
        sum_add(&bins[(int)((values[i] - least) * scale)], &splitter->surveyed[i]);
    for (size_t bin = 0; bin + 1 < bin_count; bin++) {
        if (!(bins[bin].lanes[0] > 0))
            continue;
        sum_add(&left, &bins[bin]);
        float worth =
            split_worth(&left, &splitter->total, splitter->evenly, variance_share(splitter));
        best = worth > best ? worth : best;
    }
    return best;
}

/* Tries each category alone, and with the others that favour some mover as much. */
static float try_categories(const struct hwpick__splitter *splitter, struct hwpick__fork *test)
{
    size_t count = splitter->model->params.dims->dims[test->dim].category_count;
    struct split_sum sums[HWPICK_MAX_CATEGORIES + 1];
    memset(sums, 0, (count + 1) * sizeof *sums);
    for (size_t i = 0; i < splitter->surveyed_count; i++) {
        size_t category = (size_t)splitter->places[i][test->dim];
        sum_add(&sums[category < count ? category : count], &splitter->surveyed[i]);
    }
    float best = 0;
    for (size_t first = 0; first < count; first++) {
        for (size_t lane = 0; sums[first].lanes[0] > 0 && lane < (count > 3 ? MOVES : 1); lane++) {
            struct split_sum left = sums[first];
            uint64_t among = UINT64_C(1) << first % 64;
            float bar = left.lanes[lane] / left.lanes[0];
            for (size_t i = first / 64 * 64; lane && i < count && i / 64 == first / 64; i++) {
                if (i != first && sums[i].lanes[lane] < bar * sums[i].lanes[0]) {
                    sum_add(&left, &sums[i]);
                    among |= UINT64_C(1) << i % 64;
                }
            }
            float worth =
                split_worth(&left, &splitter->total, splitter->evenly, variance_share(splitter));
            if (worth > best) {
                best = worth;
                test->limit = among;
                test->other = (uint8_t)(first / 64);
            }
        }
    }
    return best;
}

/* Larger keys lie further on the side where the test fails. */
static uint64_t split_key_of(const struct hwpick__fork *test, const uint64_t *call)
{
    double value = (double)call[test->dim], other = (double)call[test->other];
    switch (test->kind) {
    case HWPICK__FORK_AT_MOST:
        return call[test->dim];
    case HWPICK__FORK_ALIGNED:
        return HWPICK__MAX_ALIGNMENT - hwpick__alignment(call[test->dim]);
    case HWPICK__FORK_PRODUCT:
        return (uint64_t)fmin(value * other, 0x1p53);
    default:
        return hwpick_real(other > 0 ? value / other : value > 0 ? 0x1p70 : 0);
    }
}

/* By merging, which unlike qsort() is stable on every system, so that sums come out the same. */
static void sort_split_keys(struct split_key *keys, struct split_key *spare, size_t count)
{
    if (count < 2)
        return;
    size_t half = count / 2;
    sort_split_keys(keys, spare, half);
    sort_split_keys(keys + half, spare, count - half);
    memcpy(spare, keys, half * sizeof *keys);
    for (size_t left = 0, right = half, to = 0; left < half; to++) {
        bool takes_right = right < count && keys[right].key < spare[left].key;
        keys[to] = *(takes_right ? &keys[right] : &spare[left]);
        right += takes_right;
        left += !takes_right;
    }
}

/* A limit from `low` up to but not including `high`, near their middle, and one below a round size.
 */
static uint64_t round_size_limit(uint64_t low, uint64_t high)
{
    double from = hwpick__octaves(low), width = hwpick__octaves(high) - from;
    uint64_t least = hwpick__size_at(from + 0.35 * width),
             most = hwpick__size_at(from + 0.65 * width);
    least = least < low ? low : least < high ? least : high - 1;
    most = most <= least ? least + 1 : most < high ? most : high;
    while ((most & (most - 1)) > least)
        most &= most - 1;
    return most - 1;
}

/* The same for reals, with few digits. */
static uint64_t round_real_limit(uint64_t low, uint64_t high)
{
    double from = hwpick_real_value(low), to = hwpick_real_value(high);
    double middle = from > 0 ? sqrt(from) * sqrt(to) : from / 2 + to / 2;
    double power = floor(log10(fmin(middle - from, to - middle) / 2));
    double scale = pow(10, fabs(power));
    uint64_t limit =
        hwpick_real(power < 0 ? round(middle * scale) / scale : round(middle / scale) * scale);
    return limit >= low && limit < high ? limit : low;
}

static uint64_t limit_between(const struct hwpick__splitter *splitter,
                              const struct hwpick__fork *test, uint64_t low, uint64_t high)
{
    if (test->kind == HWPICK__FORK_ALIGNED)
        return (UINT64_C(1) << (HWPICK__MAX_ALIGNMENT - low)) - 1;
    bool is_real = test->kind == HWPICK__FORK_RATIO ||
                   splitter->model->params.dims->dims[test->dim].kind == HWPICK_DIM_REAL;
    return is_real ? round_real_limit(low, high) : round_size_limit(low, high);
}

/* Finds the best limit of all, on every question. Returns its worth. */
static float settle_limit(struct hwpick__splitter *splitter, struct hwpick__fork *test)
{
    const struct hwpick__answers *answers = splitter->answers;
    const struct hwpick__quiz *quiz = splitter->quiz;
    struct split_key *keys = splitter->keys;
    struct split_sum total = {{0}}, left = {{0}};
    for (uint32_t i = 0; i < answers->count; i++) {
        size_t call = quiz->questions[answers->questions[i]].call;
        keys[i] = (struct split_key){
            split_key_of(test, quiz->calls + call * splitter->model->dim_count), i};
        sum_add(&total, &splitter->moves[i]);
    }
    sort_split_keys(keys, splitter->spare_keys, answers->count);
    /* Along a line, a limit belongs exactly where two variants cross. */
    float for_variance = splitter->model->axis_count == 1 ? 1e-4f : variance_share(splitter);
    float best = 0;
    size_t last = 0;
    for (size_t i = 0; i + 1 < answers->count; i++) {
        sum_add(&left, &splitter->moves[keys[i].question]);
        float worth = keys[i].key < keys[i + 1].key
                          ? split_worth(&left, &total, splitter->evenly, for_variance)
                          : 0;
        last = worth > best ? i : last;
        best = worth > best ? worth : best;
    }
    if (best > 0)
        test->limit = limit_between(splitter, test, keys[last].key, keys[last + 1].key);
    return best;
}

bool hwpick__split(struct hwpick__splitter *splitter, const struct hwpick__answers *answers,
                   bool evenly, struct hwpick__fork *out)
{
    splitter->answers = answers;
    splitter->evenly = evenly;
    value_moves(splitter);
    survey(splitter);
    size_t pairs = splitter->test_count - splitter->single_count;
    float best = 0;
    for (size_t i = 0; i < splitter->test_count; i++) {
        bool is_pair = i >= splitter->single_count;
        if (is_pair && hwpick__random(&splitter->seed) % pairs >= MOST_PAIRS)
            continue;
        struct hwpick__fork test = splitter->tests[i];
        float worth = test.kind == HWPICK__FORK_AMONG ? try_categories(splitter, &test)
                                                      : try_limits(splitter, &test);
        /* The plainer test wins unless the other is clearly better. */
        worth *= is_pair || test.kind == HWPICK__FORK_ALIGNED ? 0.9f : 1;
        if (worth > best) {
            best = worth;
            *out = test;
        }
    }
    if (best > 0)
        return out->kind == HWPICK__FORK_AMONG || settle_limit(splitter, out) > 0;
    /* Sizes may differ by less than their places can show, or the survey missed the few that lose.
     */
    for (size_t i = 0; i < splitter->single_count; i++) {
        *out = splitter->tests[i];
        if (out->kind == HWPICK__FORK_AT_MOST && settle_limit(splitter, out) > 0)
            return true;
    }
    return false;
}
