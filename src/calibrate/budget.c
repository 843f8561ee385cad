#include "calibrate/budget.h"

#include <math.h>

/* Work that is merely slow can pass for a pause, so only so many are believed. */
enum { MOST_PAUSES = 8 };
/* A callback may have been paused if it took this share of the budget, and so many times what was
 * expected. A shorter stall costs little, and repeated samples show it. */
#define PAUSE_SHARE 0.02
#define SHORTEST_PAUSE_NS 3e5
#define PAUSE_RATIO 4
/* The library's own work is not done again, so it gets more room. */
#define OWN_PAUSE_SHARE 0.25
#define OWN_PAUSE_FITS 8

void hwpick__budget_start(struct hwpick__budget *budget, uint64_t total_ns, uint64_t spent_ns)
{
    budget->total_ns = (double)total_ns;
    budget->latest_ns = budget->timer.now_ns(budget->timer.user);
    budget->origin_ns = budget->latest_ns - spent_ns;
    budget->pauses_left = MOST_PAUSES;
}

double hwpick__budget_lap_ns(struct hwpick__budget *budget)
{
    uint64_t before_ns = budget->latest_ns;
    budget->latest_ns = budget->timer.now_ns(budget->timer.user);
    return (double)(budget->latest_ns - before_ns);
}

void hwpick__budget_refund(struct hwpick__budget *budget, double ns)
{
    budget->origin_ns += (uint64_t)ns;
}

double hwpick__budget_spent_ns(struct hwpick__budget *budget)
{
    double gap_ns = hwpick__budget_lap_ns(budget);
    if (gap_ns > OWN_PAUSE_SHARE * budget->total_ns && gap_ns > SHORTEST_PAUSE_NS &&
        gap_ns > OWN_PAUSE_FITS * budget->thinking_ns && budget->pauses_left) {
        budget->pauses_left--;
        hwpick__budget_refund(budget, gap_ns);
    }
    return (double)(budget->latest_ns - budget->origin_ns);
}

bool hwpick__budget_doubts(struct hwpick__budget *budget, struct hwpick__attempt *attempt,
                           double ns)
{
    if (attempt->doubted_ns > 0 && attempt->is_first) {
        if (ns < OWN_PAUSE_SHARE * budget->total_ns)
            return false;
        *attempt = (struct hwpick__attempt){.expected_ns = attempt->expected_ns};
    } else if (attempt->doubted_ns > 0) {
        if (attempt->was_joined || ns < attempt->doubted_ns / 2)
            budget->pauses_left -= budget->pauses_left > 0;
        else
            budget->origin_ns -= (uint64_t)attempt->doubted_ns;
        return false;
    }
    bool is_long = ns > fmax(fmax(PAUSE_SHARE * budget->total_ns, SHORTEST_PAUSE_NS),
                             PAUSE_RATIO * attempt->expected_ns);
    if (!(is_long || attempt->was_joined) || !(attempt->is_first || budget->pauses_left))
        return false;
    attempt->doubted_ns = fmax(ns, 1);
    hwpick__budget_refund(budget, ns);
    return true;
}
