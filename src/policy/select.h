/* Choosing a row, and saying why. */
#ifndef HWPICK_POLICY_SELECT_H
#define HWPICK_POLICY_SELECT_H

#include "policy/plan.h"

/* `query` has this version's size. `trouble` is why the profile gave nothing, or NULL. */
hwpick_status hwpick__policy_select(const struct hwpick__policy_plan *plan,
                                    const struct hwpick_policy_query *query, const char *trouble,
                                    const struct hwpick_policy_choice **out);

#endif
