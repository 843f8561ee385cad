/* A cell's own timings and its neighbours', joined: which variant should hold it, and how each
 * other stands against that. */
#include "learn/parts.h"
#include "stats/random.h"

/* More doubt would only price in losses that the limit on risk already prevents. */
#define MOST_DOUBT_UNSEEN 0.63f
#define MOST_DOUBT 1.2f

struct scales {
    struct hwpick__learner *learner;
    struct hwpick__cell *cell;
    struct hwpick__pan *pans;
    struct hwpick__surroundings around;
    float level, level_variance; /* The time of a variant whose gap is 0. */
    double overdraft_ns;
};

static bool is_open_here(const struct scales *scales, size_t variant)
{
    return hwpick__bit(hwpick__cell_open(scales->cell), variant);
}

/* Hearsay */

/* Its rivals still say what the neighbours did. Otherwise only each variant's record is at hand. */
static void recall_hearsay(struct scales *scales)
{
    const struct hwpick__learner *learner = scales->learner;
    const struct hwpick__cell *cell = scales->cell;
    for (unsigned i = 0; i < learner->variant_count; i++) {
        const struct hwpick__rival *rival = cell->has_asked && is_open_here(scales, i)
                                                ? hwpick__rival_find(learner, cell, i)
                                                : NULL;
        const struct hwpick__record_of_trials *record = &learner->players[i].record;
        bool is_sighted = hwpick__bit(hwpick__cell_sighted(learner, cell), i);
        rival = rival && rival->is_guess && record->comparisons ? NULL : rival;
        float variance = rival && !is_sighted ? rival->doubt * rival->doubt : 1;
        if (i == cell->holder)
            variance = !is_sighted ? 0.1f : cell->sighting_count == 1 ? 1e-3f : 1;
        scales->pans[i].hearsay = (struct hwpick__hearsay){
            .gap = rival        ? rival->gap
                   : is_sighted ? 0
                                : hwpick__more(record->top.gap, 0),
            .variance = variance,
            .level = hwpick__cell_size(cell),
            .refuted = rival ? 1.0f : 0.0f,
            .is_known = (rival && !rival->is_guess) || record->comparisons};
    }
    scales->level = cell->level;
}

/* Under poor rules, a variant of which nothing is known is most likely poor too. */
static void guess_at_unknowns(struct scales *scales)
{
    const struct hwpick__learner *learner = scales->learner;
    float best = HWPICK__VAST;
    for (size_t i = 0; i < learner->variant_count; i++)
        if (scales->pans[i].hearsay.is_known && is_open_here(scales, i))
            best = hwpick__less(best, scales->pans[i].hearsay.gap);
    float behind = 2 * learner->usual_gap * hwpick__distrust(learner);
    for (size_t i = 0; best < HWPICK__VAST && i < learner->variant_count; i++)
        if (!scales->pans[i].hearsay.is_known)
            scales->pans[i].hearsay.gap = best + behind;
}

/* A level above the neighbours' is the holder's fault as far as others are known to be faster, or
 * if it is vastly above. */
static void find_anomaly(struct scales *scales)
{
    const struct hwpick__learner *learner = scales->learner;
    struct hwpick__cell *cell = scales->cell;
    const struct hwpick__hearsay *held = &scales->pans[cell->holder].hearsay;
    float lead = 0, above = cell->level - scales->around.level;
    for (size_t i = 0; held->is_known && i < learner->variant_count; i++)
        if (scales->pans[i].hearsay.is_known && is_open_here(scales, i) &&
            !hwpick__bit(hwpick__cell_sighted(learner, cell), i))
            lead = hwpick__more(lead, held->gap - scales->pans[i].hearsay.gap);
    float vast = above - 3 * sqrtf(learner->anomaly_variance) - 0.5f;
    cell->excess = hwpick__more(0, hwpick__more(hwpick__less(lead, above), vast));
    cell->anomaly = hwpick__more(0, above - lead);
}

static void ask_neighbours(struct scales *scales)
{
    struct hwpick__cell *cell = scales->cell;
    scales->around = hwpick__neighbours_ask(scales->learner, cell);
    guess_at_unknowns(scales);
    if (cell->sighting_count)
        find_anomaly(scales);
    else
        cell->level = scales->around.level;
    scales->level = cell->level - scales->pans[cell->holder].hearsay.gap;
}

/* Joining */

static void find_level(struct scales *scales)
{
    const struct hwpick__cell *cell = scales->cell;
    float sum = 0, weight = 0;
    for (size_t i = 0; i < cell->sighting_count; i++) {
        struct hwpick__belief own = hwpick__sighting_now(cell, &cell->sightings[i]);
        const struct hwpick__hearsay *hearsay = &scales->pans[cell->sightings[i].variant].hearsay;
        sum += (own.mean - hearsay->gap) / (own.variance + hearsay->variance);
        weight += 1 / (own.variance + hearsay->variance);
    }
    scales->level = sum / weight;
    scales->level_variance = 1 / weight;
}

/* Where a cell's own samples contradict its neighbours, those give way. */
static void heed_own_samples(struct scales *scales)
{
    const struct hwpick__cell *cell = scales->cell;
    for (size_t i = 0; i < cell->sighting_count; i++) {
        struct hwpick__belief own = hwpick__sighting_now(cell, &cell->sightings[i]);
        struct hwpick__hearsay *hearsay = &scales->pans[cell->sightings[i].variant].hearsay;
        float apart = own.mean - hearsay->gap - scales->level;
        hearsay->variance = hwpick__more(hearsay->variance, apart * apart / 2 - 2 * own.variance);
    }
}

static void fill_scales(struct scales *scales, struct hwpick__learner *learner,
                        struct hwpick__cell *cell, bool asks)
{
    *scales = (struct scales){.learner = learner,
                              .cell = cell,
                              .pans = learner->pans,
                              .overdraft_ns = hwpick__overdraft_ns(learner)};
    if (asks)
        ask_neighbours(scales);
    else
        recall_hearsay(scales);
    if (cell->sighting_count) {
        find_level(scales);
        heed_own_samples(scales);
        find_level(scales);
    }
    for (size_t i = 0; i < learner->variant_count; i++) {
        struct hwpick__pan *pan = &scales->pans[i];
        pan->time = scales->level + pan->hearsay.gap + learner->players[i].skew.surcharge;
        pan->variance = pan->hearsay.variance;
        pan->own = 0;
    }
    for (size_t i = 0; i < cell->sighting_count; i++) {
        struct hwpick__belief own = hwpick__sighting_now(cell, &cell->sightings[i]);
        struct hwpick__pan *pan = &scales->pans[cell->sightings[i].variant];
        pan->own = pan->hearsay.variance / (pan->hearsay.variance + own.variance);
        pan->time += pan->own * (own.mean - scales->level - pan->hearsay.gap);
        pan->variance = pan->own * own.variance;
    }
}

/* Comparing */

/* A rule is not refuted by how its variant fares where the rule would not have sent it. Its gap may
 * have been all overhead there, which counts for less on dearer calls. */
static float unrefuted_gap(const struct scales *scales, const struct hwpick__hearsay *hearsay,
                           float gap)
{
    float distrust = hwpick__distrust(scales->learner);
    float apart = fabsf(hwpick__cell_size(scales->cell) - hearsay->level);
    float kept = hwpick__unlog(-apart * (1 - 0.9f * distrust));
    return log1pf(expm1f(hwpick__less(gap, 20)) * kept) *
           (hearsay->refuted + (1 - hearsay->refuted) * distrust * distrust);
}

static float tail_of(const struct scales *scales, unsigned variant, float doubt, float gap)
{
    float surprise = hwpick__surprise(scales->learner, scales->cell, variant, doubt);
    return surprise > 0 ? log1pf(surprise * hwpick__unlog(-hwpick__more(gap, 0))) : 0;
}

static struct hwpick__rival compare_with(const struct scales *scales, unsigned holder,
                                         unsigned variant)
{
    const struct hwpick__pan *held = &scales->pans[holder], *pan = &scales->pans[variant];
    struct hwpick__rival rival = {.gap = hwpick__clampf(pan->time - held->time, -30, 30),
                                  .due_ns = HWPICK__VAST,
                                  .variant = (uint8_t)variant,
                                  .is_sighted = pan->own > 0};
    float apart = pan->own - held->own;
    float doubt = sqrtf(pan->variance + held->variance + apart * apart * scales->level_variance);
    if (variant != holder)
        rival.doubt =
            hwpick__clampf(doubt, 1e-3f, rival.is_sighted ? MOST_DOUBT : MOST_DOUBT_UNSEEN);
    if (!rival.is_sighted) {
        bool is_unlearnt = variant == scales->cell->unlearnt;
        rival.is_guess = !pan->hearsay.is_known && !is_unlearnt && variant != holder;
        rival.gap = pan->hearsay.is_known ? rival.gap : hwpick__more(rival.gap, 0);
        rival.gap = is_unlearnt && rival.gap > 0 ? unrefuted_gap(scales, &pan->hearsay, rival.gap)
                                                 : rival.gap;
        rival.tail = tail_of(scales, variant, rival.doubt, rival.gap);
        rival.is_risky = !is_unlearnt && hwpick__risk_ns(scales->learner, scales->cell, &rival) >
                                             scales->overdraft_ns;
    }
    rival.is_risky |= hwpick__is_dormant(scales->learner, scales->cell, variant);
    if (!(held->own > 0))
        rival.tail -= tail_of(scales, holder, rival.doubt, -rival.gap);
    return rival;
}

/* Leaves each open variant's standing against the present holder in its pan. */
static void compare_all(const struct scales *scales)
{
    for (unsigned i = 0; i < scales->learner->variant_count; i++)
        if (is_open_here(scales, i) || i == scales->cell->holder)
            scales->pans[i].rival = compare_with(scales, scales->cell->holder, i);
}

static unsigned choose_holder(const struct scales *scales)
{
    const struct hwpick__learner *learner = scales->learner;
    const struct hwpick__cell *cell = scales->cell;
    if (scales->pans[cell->holder].rival.is_risky && cell->unlearnt != HWPICK__NOBODY &&
        (hwpick__distrust(learner) < 0.8f || hwpick__is_dormant(learner, cell, cell->holder)))
        return cell->unlearnt;
    unsigned best = cell->holder;
    float least = 0;
    for (unsigned i = 0; i < learner->variant_count; i++) {
        const struct hwpick__rival *rival = &scales->pans[i].rival;
        float handicap = is_open_here(scales, i) && !rival->is_risky
                             ? hwpick__handicap(learner, cell, rival)
                             : 0;
        best = handicap < least ? i : best;
        least = hwpick__less(least, handicap);
    }
    return best;
}

/* Keeping */

/* Moves a variant from those that are `left` to the cell's rivals. */
static void keep_rival(const struct scales *scales, uint64_t *left, size_t variant)
{
    if (variant >= scales->learner->variant_count || !hwpick__bit(left, variant))
        return;
    left[variant / 64] ^= UINT64_C(1) << variant % 64;
    hwpick__cell_rivals(scales->learner, scales->cell)[scales->cell->rival_count++] =
        scales->pans[variant].rival;
}

/* The one that is soonest worth a trial, or else the surest to be good. */
static size_t foremost_rival(const struct scales *scales, const uint64_t *left, bool by_due)
{
    size_t best = HWPICK__NOBODY;
    float least = 0;
    for (size_t i = 0; i < scales->learner->variant_count; i++) {
        const struct hwpick__rival *rival = &scales->pans[i].rival;
        float key = by_due ? rival->due_ns : rival->gap + rival->doubt;
        if (hwpick__bit(left, i) && (best == HWPICK__NOBODY || key < least)) {
            best = i;
            least = key;
        }
    }
    return best;
}

static void list_rivals(const struct scales *scales)
{
    struct hwpick__learner *learner = scales->learner;
    struct hwpick__cell *cell = scales->cell;
    uint64_t left[HWPICK__OFFER_WORDS] = {0};
    size_t count = 0;
    for (size_t i = 0; i < learner->variant_count; i++) {
        if (!is_open_here(scales, i) && i != cell->holder)
            continue;
        hwpick__set_bit(left, i);
        count++;
        if (i != cell->holder && cell->sighting_count)
            hwpick__price_trial(learner, cell, scales->level, &scales->pans[i].rival);
    }
    learner->accounts.work_ns -= (double)(200 * count + 20 * learner->variant_count + 300);
    cell->rival_count = 0;
    scales->pans[cell->holder].rival.is_risky = false;
    keep_rival(scales, left, cell->holder);
    if (count <= learner->most_rivals) {
        for (size_t i = 0; i < learner->variant_count; i++)
            keep_rival(scales, left, i);
        return;
    }
    keep_rival(scales, left, cell->unlearnt);
    keep_rival(scales, left, cell->ruled);
    /* One place goes by lot, so that each variant is looked at again some day. */
    keep_rival(scales, left, (size_t)(hwpick__random(&learner->random) % learner->variant_count));
    for (size_t i = 0; cell->rival_count < learner->most_rivals; i++)
        keep_rival(scales, left, foremost_rival(scales, left, i >= 4));
}

static void change_holder(const struct scales *scales, unsigned holder)
{
    struct hwpick__learner *learner = scales->learner;
    struct hwpick__cell *cell = scales->cell;
    float gain = hwpick__more(0, scales->pans[cell->holder].time - scales->pans[holder].time);
    float share =
        (float)(cell->time_ns / (learner->accounts.time_ns + learner->accounts.stored_ns + 1));
    float *zeal = &learner->accounts.zeal;
    if (cell->sighting_count > 1 && gain > 0.05f && *zeal < 1)
        *zeal = hwpick__less(1, *zeal + 8 * hwpick__less(gain, 1) * share);
    learner->routes_lag |= cell->sighting_count != 0;
    cell->holder = (uint16_t)holder;
    cell->excess = hwpick__more(0, cell->excess - gain);
    cell->anomaly = hwpick__more(0, cell->anomaly - (scales->pans[holder].own > 0 ? gain : 0));
    cell->level = scales->pans[holder].time - learner->players[holder].skew.surcharge;
    compare_all(scales);
}

/* What asking has shown of the operation as a whole. */
static void note_asking(const struct scales *scales, bool was_compared)
{
    struct hwpick__learner *learner = scales->learner;
    struct hwpick__cell *cell = scales->cell;
    float *usual = &learner->anomaly_variance;
    if (!cell->has_asked && cell->sighting_count)
        *usual += (hwpick__less(cell->anomaly * cell->anomaly, 4 * *usual + 0.01f) - *usual) / 16;
    const struct hwpick__rival *unlearnt = hwpick__rival_find(learner, cell, cell->unlearnt);
    if (was_compared && unlearnt && unlearnt->is_sighted)
        hwpick__note_saving(learner, unlearnt->gap - 2 * unlearnt->doubt);
    cell->has_asked = true;
    cell->asked_at = learner->news;
    cell->asked_ns = (float)cell->time_ns;
}

void hwpick__cell_weigh(struct hwpick__learner *learner, struct hwpick__cell *cell, bool asks)
{
    struct hwpick__accounts *accounts = &learner->accounts;
    double work_ns = accounts->work_ns;
    bool was_compared = cell->fresh_pair != HWPICK__NOBODY;
    struct scales scales;
    fill_scales(&scales, learner, cell, asks);
    const struct hwpick__sighting *own = hwpick__sighting_find(cell, cell->holder);
    if (scales.around.has_advice && own && !own->is_advice)
        hwpick__watch_advice(learner, cell->holder, own->mean - scales.around.advised);

    cell->level = scales.pans[cell->holder].time - learner->players[cell->holder].skew.surcharge;
    compare_all(&scales);
    unsigned holder = choose_holder(&scales);
    if (holder != cell->holder)
        change_holder(&scales, holder);
    learner->players[holder].has_led |= cell->sighting_count > 1;
    list_rivals(&scales);
    cell->is_stale = false;
    cell->weighed_drift = cell->drift;
    if (asks) {
        note_asking(&scales, was_compared);
        accounts->asking_ns = work_ns - accounts->work_ns;
    }
    /* What a cell has paid for itself leaves no debt. */
    accounts->work_ns = fmax(accounts->work_ns, fmin(work_ns, -accounts->asking_ns));
}

bool hwpick__learner_estimate(struct hwpick__learner *learner, const uint64_t *call,
                              const struct hwpick__offer *offer, double *times_ns, bool *tied)
{
    struct hwpick__spot spot;
    hwpick__spot_init(&spot, learner, call, offer);
    union hwpick__loose_cell room;
    struct hwpick__cell *cell = hwpick__cell_imagine(learner, &spot, &room);
    const struct hwpick__cell *own = hwpick__cell_find(learner, &spot);
    float rise = own ? hwpick__cell_rise(learner, own, &spot) : 0;
    if (own) {
        cell->sightings = own->sightings;
        cell->sighting_count = own->sighting_count;
        cell->level = own->level;
        cell->drift = own->drift;
        cell->excess = own->excess;
    }
    struct scales scales;
    double work_ns = learner->accounts.work_ns;
    learner->has_lacked_memory = false;
    fill_scales(&scales, learner, cell, true);
    learner->accounts.work_ns = work_ns;
    for (unsigned i = 0; i < learner->variant_count; i++) {
        struct hwpick__rival rival = compare_with(&scales, offer->pick, i);
        bool is_known =
            is_open_here(&scales, i) && (rival.is_sighted || scales.pans[i].hearsay.is_known);
        times_ns[i] = is_known ? hwpick__unlog(scales.pans[i].time + rise) : -1;
        tied[i] = fabsf(scales.pans[i].time - scales.pans[offer->pick].time) <
                  hwpick__more(hwpick__least_gap(learner, cell), hwpick__less(rival.doubt, 0.04f));
    }
    return !learner->has_lacked_memory;
}
