/* The routes as the public list, for people and tools. */
#ifndef HWPICK_ROUTE_ROUTES_H
#define HWPICK_ROUTE_ROUTES_H

#include "route/op.h"
#include "route/roster.h"

/* Release *out with hwpick_routes_destroy(). */
hwpick_status hwpick__routes_show(struct hwpick__roster *roster, const struct hwpick__lane *lane,
                                  const struct hwpick_routes **out);

/* Sends the table of routes to the log, if that wants it. The caller holds the mutex. */
void hwpick__routes_log(hwpick_op *op);

#endif
