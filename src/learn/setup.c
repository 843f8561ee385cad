/* What a variant does once in each process, such as making a plan. That is no part of its time, and
 * a short run does better without it. */
#include "learn/parts.h"

/* A set-up that is this share of a run's time needs no other reason. */
#define SLIGHT_SETUP 0.04
/* Otherwise the variant must save this many times as much. */
#define SETUP_MARGIN 1.5
/* A first call that takes this many times the others has done a set-up. */
#define SETUP_RATIO 3

void hwpick__wake(struct hwpick__learner *learner, size_t variant)
{
    if (!learner->players[variant].setup.is_dormant)
        return;
    learner->players[variant].setup.is_dormant = false;
    learner->sweep_left = learner->cell_count;
    learner->stirred_at = learner->news + 1;
    hwpick__announce(learner, variant);
}

void hwpick__wake_if_slight(struct hwpick__learner *learner, size_t variant)
{
    if (learner->players[variant].setup.due_ns <= SLIGHT_SETUP * learner->accounts.time_ns)
        hwpick__wake(learner, variant);
}

/* Against the unlearnt choice, on the mean call. */
static double saving_ns(const struct hwpick__learner *learner, unsigned variant)
{
    double saved_ns = 0, calls = 1;
    for (size_t i = 0; i < learner->paired_count; i++) {
        const struct hwpick__cell *cell = learner->cells[i];
        const struct hwpick__sighting *own = hwpick__sighting_find(cell, variant),
                                      *unlearnt = hwpick__sighting_find(cell, cell->unlearnt);
        calls += cell->calls;
        if (own && unlearnt && own->mean < unlearnt->mean)
            saved_ns += cell->calls * (hwpick__unlog(unlearnt->mean) - hwpick__unlog(own->mean));
    }
    return saved_ns / calls;
}

static bool repays(const struct hwpick__learner *learner, size_t variant, double setup_ns,
                   double calls)
{
    return setup_ns <= SLIGHT_SETUP * calls * hwpick__mean_call_ns(learner) ||
           SETUP_MARGIN * setup_ns < calls * saving_ns(learner, (unsigned)variant);
}

void hwpick__learner_expect(struct hwpick__learner *learner, double calls)
{
    for (size_t i = 0; i < learner->variant_count; i++) {
        struct hwpick__setup *setup = &learner->players[i].setup;
        setup->is_dormant = setup->due_ns > 0 && !repays(learner, i, setup->due_ns, calls);
    }
}

double hwpick__learner_setup_ns(const struct hwpick__learner *learner, size_t variant)
{
    const struct hwpick__player *player = &learner->players[variant];
    if (hwpick__is_on_probation(player))
        return player->first_ns;
    /* A run's first calls may go unseen, so what was stored only fades. */
    return hwpick__more(player->setup.paid_ns,
                        player->setup.stored_ns * (player->timed_calls ? 0.5f : 1.0f));
}

bool hwpick__learner_suits(const struct hwpick__learner *learner, double calls)
{
    for (size_t i = 0; i < learner->variant_count; i++)
        if (repays(learner, i, hwpick__learner_setup_ns(learner, i), calls) ==
                learner->players[i].setup.is_dormant &&
            saving_ns(learner, (unsigned)i) > 0)
            return false;
    return true;
}

void hwpick__note_setup(struct hwpick__learner *learner, unsigned variant, double first_ns,
                        double usual_ns)
{
    if (first_ns > SETUP_RATIO * usual_ns)
        learner->players[variant].setup.paid_ns += (float)(first_ns - usual_ns);
}

bool hwpick__is_setup(const struct hwpick__learner *learner, const struct hwpick__cell *cell,
                      unsigned variant, double time_ns, double usual_ns)
{
    const struct hwpick__player *player = &learner->players[variant];
    const struct hwpick__sighting *sighting = hwpick__sighting_find(cell, variant);
    if (sighting)
        return sighting->is_stored && time_ns > SETUP_RATIO * usual_ns;
    return player->setup.due_ns > 0 && player->record.comparisons &&
           time_ns > usual_ns + player->setup.due_ns / SETUP_RATIO;
}
