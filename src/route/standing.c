#include "route/standing.h"

#include <math.h>

bool hwpick__is_absent(const struct hwpick__grid *model, size_t variant,
                       const struct hwpick__cost *cost, const struct hwpick__cost *chosen)
{
    return chosen->measured && !cost->measured && !model->curves[variant].series->budget_ns;
}

struct hwpick__standing hwpick__standing(const struct hwpick__grid *model,
                                         const struct hwpick__sheet *sheet, unsigned chosen,
                                         uint64_t size)
{
    struct hwpick__standing standing = {HWPICK_NO_VARIANT, 0, false};
    if (!model->curves[chosen].series)
        return standing;
    struct hwpick__cost own = hwpick__sheet_read(sheet, chosen, size);
    for (size_t i = 0; i < model->entrant_count; i++) {
        unsigned variant = model->entrants[i];
        struct hwpick__cost rival = hwpick__sheet_read(sheet, variant, size);
        double gap = rival.total - own.total;
        if (variant != chosen && !hwpick__is_absent(model, variant, &rival, &own) &&
            (standing.runner_up == HWPICK_NO_VARIANT || exp(gap) < standing.margin))
            standing = (struct hwpick__standing){variant, exp(gap),
                                                 hwpick__sheet_tied(sheet, &own, &rival)};
    }
    return standing;
}
