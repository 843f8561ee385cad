#include "tune/history.h"

hwpick_status hwpick__history_add(struct hwpick__history *history, const uint32_t *point,
                                  double cost)
{
    size_t position = hwpick__points_find(&history->points, point);
    if (position != HWPICK__NO_POINT) {
        history->outcomes[position].cost = fmin(history->outcomes[position].cost, cost);
        return HWPICK_OK;
    }
    position = history->points.count;
    if (!hwpick__reserve(&history->outcomes, &history->capacity, position + 1,
                         sizeof *history->outcomes) ||
        !hwpick__reserve(&history->ranking, &history->ranking_capacity, position + 1,
                         sizeof *history->ranking))
        return HWPICK_ERR_NO_MEMORY;
    history->outcomes[position] = (struct hwpick__tried){cost, NAN};
    return hwpick__points_add(&history->points, point);
}

static int compare_ranked(const void *left, const void *right)
{
    const struct hwpick__ranked *a = left;
    const struct hwpick__ranked *b = right;
    if (a->cost != b->cost)
        return a->cost < b->cost ? -1 : 1;
    return a->position < b->position ? -1 : a->position > b->position;
}

/* The share of the best's speed that is lost. Unlike time, it makes little of how bad the bad ones
 * are. */
static double shortfall_of(const struct hwpick__history *history, double cost)
{
    double best = history->ranking[0].cost;
    if (cost == best)
        return 0;
    /* A best near 0 or below is no yardstick, and would make all the rest look alike. */
    double scale = fmax(best, (history->ranking[history->ranked_count / 2].cost - best) / 4);
    double shortfall = (cost - best) / (cost - best + scale);
    return isfinite(shortfall) ? shortfall : 1;
}

void hwpick__history_rank(struct hwpick__history *history)
{
    size_t count = 0;
    for (size_t i = 0; i < history->points.count; i++)
        if (isfinite(history->outcomes[i].cost))
            history->ranking[count++] = (struct hwpick__ranked){history->outcomes[i].cost, i};
    history->ranked_count = count;
    if (count)
        qsort(history->ranking, count, sizeof *history->ranking, compare_ranked);
    double worst = count ? shortfall_of(history, history->ranking[count - 1].cost) : 0;
    for (size_t i = 0; i < history->points.count; i++) {
        struct hwpick__tried *outcome = &history->outcomes[i];
        if (isfinite(outcome->cost))
            outcome->merit = worst > 0 ? 1 - shortfall_of(history, outcome->cost) / worst : 1;
        else
            outcome->merit = isnan(outcome->cost) ? NAN : 0;
    }
}

static void add_to_digest(size_t *positions, size_t *count, size_t position)
{
    for (size_t i = 0; i < *count; i++)
        if (positions[i] == position)
            return;
    positions[(*count)++] = position;
}

size_t hwpick__history_digest(const struct hwpick__history *history, size_t *positions, size_t room)
{
    size_t total = history->points.count;
    size_t count = 0;
    if (total <= room) {
        for (; count < total; count++)
            positions[count] = count;
        return count;
    }
    for (size_t i = 0; i < room / 4 && i < history->ranked_count; i++)
        add_to_digest(positions, &count, history->ranking[i].position);
    for (size_t i = 0, spread = room - room / 4 - count; i < spread; i++)
        add_to_digest(positions, &count, i * total / spread);
    for (size_t i = total; count < room;)
        add_to_digest(positions, &count, --i);
    return count;
}

void hwpick__history_release(struct hwpick__history *history)
{
    hwpick__points_release(&history->points);
    free(history->outcomes);
    free(history->ranking);
}
