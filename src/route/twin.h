#ifndef HWPICK_ROUTE_TWIN_H
#define HWPICK_ROUTE_TWIN_H

#include "route/op.h"

/* If a live operation has the new one's name, version, dims and configuration, adds an ordinal to
 * the new one's configuration, and warns. The caller holds the context's mutex. */
hwpick_status hwpick__op_part_from_twins(hwpick_op *op);

#endif
