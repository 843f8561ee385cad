/* The questions that a tree is grown on: the timed calls, and many more between them that the model
 * answers. A tree grown on the timed calls alone puts its borders in the wrong places. */
#include "model/parts.h"

#include "stats/random.h"

#include <math.h>
#include <string.h>

enum { BISECTIONS = 12, SOLID_SAMPLES = 3, SOLID_ERRORS = 5, MOST_DRAWS_A_CALL = 200 };
/* A call with solid timings weighs enough to pay for so many leaves. */
#define SOLID_LEAVES 8
/* The same call is asked again without its winner, with this share of the weight, so that a leaf's
 * ranking is right beyond its first place. */
#define RUNNER_UP_SHARE 0.15f
/* No loss counts for more: one wild record must not shape the tree. */
#define GREATEST_LOSS 2
/* A variant that only some calls have is on offer this much more often than it was timed. */
#define OFFER_BOOST 1.5
/* What a test adds to a pick, and the most that it is taken to add to a call. */
#define TEST_NS 1.5
#define GREATEST_TOLL 0.02
/* What a drawn call takes, with its part in growing the tree. It is not measured, so that the same
 * timings give the same tree on every machine. */
#define DRAW_NS 4000
#define DRAW_NS_A_VARIANT 250
#define DRAWS_SHARE_OF_BUDGET 0.25
/* The rules have the benefit of so much of the model's doubt, and less where it agrees. */
#define RULE_DOUBTS 0.5
#define AGREEING_RULE_DOUBTS 0.1

/* In few dimensions the timed calls map the space. In many they are a sample of the calls to come,
 * and a variant that one lacks may well serve the next. */
static const struct quiz_style {
    float own_weight, drawn_weight; /* Of a timed call, and of all those drawn for it. */
    float own_miss, drawn_miss;
    unsigned partner_levels; /* A partner is one of up to 2 ^ this neighbours. */
    double most_drawn;
} few_axes_style = {0.5f, 0.5f, 0.3f, 0.3f, 3, 20000},
  many_axes_style = {0.2f, 1, 0.1f, 0.005f, 6, 60000};

struct quiz_writer {
    struct hwpick__quiz *quiz;
    struct hwpick__model *model;
    const struct quiz_style *style;
    uint64_t seed;
    bool failed;
    struct hwpick__estimate estimates[HWPICK_MAX_VARIANTS];
    uint64_t barred[HWPICK_MAX_VARIANTS / 64];
    uint8_t offers[HWPICK_MAX_VARIANTS]; /* Cheapest first, as far as any question needs. */
    size_t offer_count, known_count;
};

enum { KEPT_OFFERS = HWPICK__MAX_OFFERS + 4 };

static void insert_offer(struct quiz_writer *writer, size_t variant)
{
    const struct hwpick__estimate *estimates = writer->estimates;
    size_t at = writer->offer_count < KEPT_OFFERS ? writer->offer_count++ : KEPT_OFFERS;
    for (; at && estimates[writer->offers[at - 1]].total > estimates[variant].total; at--)
        writer->offers[at] = writer->offers[at - 1];
    writer->offers[at] = (uint8_t)variant;
}

/* A calibration leaves a variant out for being slow, and its trend says how slow. */
static void offer_laggards(struct quiz_writer *writer)
{
    double least = writer->estimates[writer->offers[0]].total + writer->style->drawn_miss;
    for (size_t variant = 0; variant < writer->model->params.variant_count; variant++) {
        struct hwpick__estimate *estimate = &writer->estimates[variant];
        if (!estimate->known || estimate->timed)
            continue;
        estimate->total = fmax(fmax(estimate->total, estimate->onward), least);
        insert_offer(writer, variant);
    }
}

/* Asks the model, and lists the variants that are valid and were timed on such calls. Those timed
 * on only some are on offer as often. */
static void list_offers(struct quiz_writer *writer, const uint64_t *call)
{
    const struct hwpick__model_params *params = &writer->model->params;
    const struct hwpick__estimate *estimates = writer->estimates;
    hwpick__model_estimate_valid(writer->model, call, writer->estimates);
    memset(writer->barred, 0, sizeof writer->barred);
    writer->offer_count = 0;
    for (size_t variant = 0; variant < params->variant_count; variant++) {
        const struct hwpick__estimate *estimate = &estimates[variant];
        if (params->valid && !params->valid(params->user, variant, call)) {
            hwpick__add_variant(writer->barred, variant);
        } else if (estimate->timed && (estimate->share >= 1 || hwpick__random_unit(&writer->seed) <
                                                                   OFFER_BOOST * estimate->share)) {
            insert_offer(writer, variant);
        }
    }
    if (writer->offer_count && writer->style == &few_axes_style &&
        hwpick__model_is_calibrated(writer->model))
        offer_laggards(writer);
}

/* The earliest variant that ties with the best. */
static size_t preferred_offer(const struct quiz_writer *writer)
{
    const struct hwpick__estimate *best = &writer->estimates[writer->offers[0]];
    size_t preferred = 0;
    for (size_t i = 1; i < writer->offer_count && i < HWPICK__MAX_OFFERS; i++) {
        const struct hwpick__estimate *other = &writer->estimates[writer->offers[i]];
        if (writer->offers[i] < writer->offers[preferred] &&
            other->total - best->total <= hwpick__model_tolerance(writer->model, other, best))
            preferred = i;
    }
    return preferred;
}

static unsigned winner_at(struct quiz_writer *writer, const uint64_t *call)
{
    list_offers(writer, call);
    return writer->offer_count ? writer->offers[preferred_offer(writer)] : HWPICK_NO_VARIANT;
}

/* Moving the others by the tolerance, rather than only naming a winner, keeps a tie stable over
 * many noisy calls. */
static float offer_loss(const struct quiz_writer *writer, size_t variant, size_t preferred)
{
    const struct hwpick__estimate *own = &writer->estimates[variant];
    const struct hwpick__estimate *rival = &writer->estimates[preferred];
    if (variant == preferred)
        return 0;
    double tolerance = hwpick__model_tolerance(writer->model, own, rival);
    double loss = own->total - rival->total + (variant > preferred ? tolerance : -tolerance);
    return (float)fmin(fmax(loss, 1e-4), GREATEST_LOSS);
}

/* Takes the winner off the offers, and bars it. */
static void add_question(struct quiz_writer *writer, float weight, float miss)
{
    struct hwpick__quiz *quiz = writer->quiz;
    size_t words = writer->model->set_words;
    if (!hwpick__reserve(&quiz->questions, &quiz->capacity, quiz->count + 1,
                         sizeof *quiz->questions) ||
        !hwpick__reserve(&quiz->barred, &quiz->barred_capacity, (quiz->count + 1) * words,
                         sizeof *quiz->barred)) {
        writer->failed = true;
        return;
    }
    memcpy(quiz->barred + quiz->count * words, writer->barred, words * sizeof *quiz->barred);
    struct hwpick__question *question = &quiz->questions[quiz->count++];
    *question = (struct hwpick__question){
        .call = (uint32_t)quiz->call_count - 1, .weight = weight, .miss = miss};
    if (writer->model->noise > 0 && writer->model->dim_count > 1)
        question->toll =
            (float)fmin(TEST_NS / exp(writer->estimates[writer->offers[0]].total), GREATEST_TOLL);
    size_t preferred = preferred_offer(writer);
    uint8_t winner = writer->offers[preferred];
    for (size_t i = 0; i < writer->offer_count && i < HWPICK__MAX_OFFERS; i++) {
        question->variants[i] = writer->offers[i];
        question->losses[question->offer_count++] = offer_loss(writer, writer->offers[i], winner);
    }
    if (writer->offer_count > HWPICK__MAX_OFFERS)
        question->miss =
            fmaxf(miss, offer_loss(writer, writer->offers[writer->offer_count - 1], winner));
    hwpick__add_variant(writer->barred, winner);
    memmove(writer->offers + preferred, writer->offers + preferred + 1,
            --writer->offer_count - preferred);
}

/* Where the model is in doubt, following it has a risk of its own, so this may be negative. */
static float rule_loss(const struct quiz_writer *writer, const uint64_t *call)
{
    const struct hwpick__model_params *params = &writer->model->params;
    const struct hwpick__estimate *own = &writer->estimates[params->rule(params->user, call)];
    const struct hwpick__estimate *best = &writer->estimates[writer->offers[0]];
    if (!own->known || writer->offer_count < 2)
        return 0;
    double loss = own == best
                      ? -AGREEING_RULE_DOUBTS * own->doubt
                      : own->total - best->total - RULE_DOUBTS * hypot(own->doubt, best->doubt);
    return (float)fmin(fmax(loss, -writer->style->drawn_miss), GREATEST_LOSS);
}

/* About the call whose offers are listed. */
static void ask(struct quiz_writer *writer, const uint64_t *call, float weight, float miss)
{
    struct hwpick__quiz *quiz = writer->quiz;
    const struct hwpick__model *model = writer->model;
    if (writer->failed || !writer->offer_count)
        return;
    size_t count = quiz->call_count + 1;
    if (!hwpick__reserve(&quiz->calls, &quiz->call_capacity, count * model->dim_count + 1,
                         sizeof *call) ||
        !hwpick__reserve(&quiz->places, &quiz->place_capacity, count * model->place_count,
                         sizeof(float))) {
        writer->failed = true;
        return;
    }
    memcpy(quiz->calls + quiz->call_count * model->dim_count, call,
           model->dim_count * sizeof *call);
    hwpick__places_fill(model, call, quiz->places + quiz->call_count++ * model->place_count);
    float ruled = quiz->weighs_rules ? rule_loss(writer, call) : 0;
    add_question(writer, weight, miss);
    if (!writer->failed)
        quiz->questions[quiz->count - 1].rule_loss = ruled;
    /* In many dimensions a share of the calls is enough, and halves the work. */
    bool few = hwpick__model_interpolates(model);
    for (unsigned place = 0;
         place < 3 && writer->offer_count > !few && place + 2 < writer->known_count; place++) {
        if ((!few || place) && hwpick__random(&writer->seed) % 3)
            break;
        weight *= RUNNER_UP_SHARE * (!few || place ? 3.0f : 1.0f);
        add_question(writer, weight, miss);
    }
}

/* Of the timed call whose offers are listed. */
static float own_weight(const struct quiz_writer *writer, size_t call)
{
    float usual = writer->style->own_weight;
    if (writer->offer_count < 2)
        return usual;
    const struct hwpick__timing *best = hwpick__timing_of(writer->model, call, writer->offers[0]);
    const struct hwpick__timing *rival = hwpick__timing_of(writer->model, call, writer->offers[1]);
    const struct hwpick__estimate *first = &writer->estimates[writer->offers[0]];
    const struct hwpick__estimate *second = &writer->estimates[writer->offers[1]];
    double margin = second->total - first->total;
    double tolerance = hwpick__model_tolerance(writer->model, first, second);
    if (!best || best->samples < SOLID_SAMPLES || (rival && rival->samples < SOLID_SAMPLES) ||
        margin <= fmax(2 * tolerance, SOLID_ERRORS * hypot(first->error, second->error)))
        return usual;
    return 2 * usual + (float)(SOLID_LEAVES * writer->quiz->leaf_price / (margin - tolerance));
}

static const uint64_t *draw_partner(struct quiz_writer *writer, size_t call)
{
    const struct hwpick__model *model = writer->model;
    size_t tree = (size_t)(hwpick__random(&writer->seed) % model->forest.tree_count);
    unsigned calls = 2u << hwpick__random(&writer->seed) % writer->style->partner_levels;
    struct hwpick__node_span node =
        hwpick__forest_node(model, tree, hwpick__places_of(model, call), calls);
    uint32_t at = (uint32_t)(hwpick__random(&writer->seed) % (node.end - node.begin));
    if (node.order[node.begin + at] == call)
        at = (at + 1) % (node.end - node.begin);
    return hwpick__model_call(model, node.order[node.begin + at]);
}

/* Part of the way from one value to another. A size stays as aligned as `from`, where that may
 * matter. */
static uint64_t value_between(const struct hwpick__model *model, size_t dim, uint64_t from,
                              uint64_t to, double share, bool aligned)
{
    hwpick_dim_kind kind = model->params.dims->dims[dim].kind;
    if (from == to || kind == HWPICK_DIM_CATEGORY)
        return share < 0.5 ? from : to;
    double start = hwpick__place(model, dim, from);
    uint64_t value =
        hwpick__value_at(model, dim, start + share * (hwpick__place(model, dim, to) - start));
    if (kind != HWPICK_DIM_SIZE || !aligned)
        return value;
    uint64_t unit = UINT64_C(1) << hwpick__alignment(from);
    while (unit > 1 && unit > value)
        unit /= 2;
    value =
        (value & ~(unit - 1)) | (unit < 1 << HWPICK__MAX_ALIGNMENT && value > 4 * unit ? unit : 0);
    return value < model->dims[dim].least || value > model->dims[dim].most ? from : value;
}

static bool keeps_alignment(struct quiz_writer *writer)
{
    return writer->model->forest.by_alignment ||
           (writer->model->params.valid && hwpick__random(&writer->seed) % 4);
}

static void draw_near(struct quiz_writer *writer, size_t call, uint64_t *out)
{
    const struct hwpick__model *model = writer->model;
    const uint64_t *own = hwpick__model_call(model, call), *partner = draw_partner(writer, call);
    bool few = hwpick__model_interpolates(model), aligned = keeps_alignment(writer);
    double common = hwpick__random_unit(&writer->seed);
    for (size_t dim = 0; dim < model->dim_count; dim++) {
        double share = hwpick__random_unit(&writer->seed);
        /* Real calls of many dimensions mostly recombine a few values of each. */
        if (few)
            out[dim] =
                value_between(model, dim, own[dim], partner[dim], (common + share) / 2, aligned);
        else if (share < 0.2)
            out[dim] = value_between(model, dim, own[dim], partner[dim], common, aligned);
        else
            out[dim] = share < 0.6 ? partner[dim] : own[dim];
    }
}

/* Anywhere in the timed ranges, with the categories and alignments of a timed call. */
static void draw_anywhere(struct quiz_writer *writer, size_t call, uint64_t *out)
{
    const struct hwpick__model *model = writer->model;
    const uint64_t *own = hwpick__model_call(model, call);
    bool aligned = keeps_alignment(writer);
    memcpy(out, own, model->dim_count * sizeof *out);
    for (size_t axis = 0; axis < model->axis_count; axis++) {
        size_t dim = model->axes[axis];
        uint64_t goal = value_between(model, dim, model->dims[dim].least, model->dims[dim].most,
                                      hwpick__random_unit(&writer->seed), false);
        out[dim] = value_between(model, dim, own[dim], goal, 1, aligned);
    }
}

/* Closes in on the border between two calls with different winners, and asks on either side. */
static void ask_at_border(struct quiz_writer *writer, const uint64_t *from, unsigned winner,
                          const uint64_t *to, float weight)
{
    const struct hwpick__model *model = writer->model;
    size_t bytes = model->dim_count * sizeof *from;
    uint64_t ends[2][HWPICK_MAX_DIMS], middle[HWPICK_MAX_DIMS];
    memcpy(ends[0], from, bytes);
    memcpy(ends[1], to, bytes);
    for (unsigned step = 0; step < BISECTIONS / model->axis_count; step++) {
        for (size_t dim = 0; dim < model->dim_count; dim++)
            middle[dim] = value_between(model, dim, ends[0][dim], ends[1][dim], 0.499,
                                        model->forest.by_alignment);
        if (memcmp(middle, ends[0], bytes) == 0 || memcmp(middle, ends[1], bytes) == 0)
            break;
        memcpy(ends[winner_at(writer, middle) != winner], middle, bytes);
    }
    for (size_t side = 0; side < 2; side++) {
        list_offers(writer, ends[side]);
        ask(writer, ends[side], weight, writer->style->drawn_miss);
    }
}

static void ask_around(struct quiz_writer *writer, size_t call, unsigned count)
{
    const struct hwpick__model *model = writer->model;
    const struct quiz_style *style = writer->style;
    const uint64_t *own = hwpick__model_call(model, call);
    unsigned winner = winner_at(writer, own);
    ask(writer, own, own_weight(writer, call), style->own_miss);
    double anywhere_chance = style == &many_axes_style ? 0 : model->axis_count > 1 ? 0.6 : 0.3;
    unsigned borders = model->axis_count && model->axis_count <= 2 ? 2 : 0;
    for (unsigned i = 0; i < count; i++) {
        uint64_t drawn[HWPICK_MAX_DIMS];
        float weight = style->drawn_weight / (float)count;
        bool anywhere = hwpick__random_unit(&writer->seed) < anywhere_chance;
        (anywhere ? draw_anywhere : draw_near)(writer, call, drawn);
        bool differs = winner_at(writer, drawn) != winner;
        ask(writer, drawn, weight, style->drawn_miss);
        if (differs && !anywhere && borders) {
            ask_at_border(writer, own, winner, drawn, weight / 4);
            borders--;
        }
    }
}

/* For each timed call. Noisy timings, which a calibration's budget must pay for, need fewer. */
static unsigned count_draws(const struct quiz_writer *writer)
{
    const struct hwpick__model *model = writer->model;
    double calls = (double)model->call_count, axes = (double)model->axis_count;
    double each = hwpick__model_interpolates(model) ? 6 * (axes + model->forest.by_alignment) : 64;
    double least = axes * (model->axis_count == 1 ? 128 : model->noise > 0 ? 600 : 3000);
    double most = fmin(writer->style->most_drawn, MOST_DRAWS_A_CALL * calls);
    double draw_ns = DRAW_NS + DRAW_NS_A_VARIANT * (double)writer->known_count *
                                   (hwpick__model_interpolates(model) ? axes : 1);
    if (model->budget_ns > 0)
        most = fmin(most, fmax(DRAWS_SHARE_OF_BUDGET * model->budget_ns / draw_ns, 2 * calls));
    return (unsigned)(fmin(fmax(each * calls, least), most) / calls);
}

bool hwpick__quiz_write(struct hwpick__quiz *quiz, struct hwpick__model *model, double leaf_price)
{
    *quiz = (struct hwpick__quiz){.model = model, .leaf_price = leaf_price};
    struct quiz_writer *writer = hwpick__alloc(1, sizeof *writer);
    if (!writer)
        return false;
    writer->quiz = quiz;
    writer->model = model;
    writer->style = hwpick__model_interpolates(model) ? &few_axes_style : &many_axes_style;
    for (size_t variant = 0; variant < model->params.variant_count; variant++)
        writer->known_count += model->usual_gap[variant] >= 0;
    unsigned draws = count_draws(writer);
    quiz->drawn_weight = writer->style->drawn_weight / (float)(draws + !draws);
    quiz->weighs_rules =
        model->params.rule && hwpick__model_is_calibrated(model) && model->dim_count > 1;
    for (size_t call = 0; call < model->call_count && !writer->failed; call++)
        ask_around(writer, call, draws);
    bool ok = !writer->failed;
    free(writer);
    return ok;
}

void hwpick__quiz_release(struct hwpick__quiz *quiz)
{
    free(quiz->questions);
    free(quiz->barred);
    free(quiz->calls);
    free(quiz->places);
}
