/* hwpick: picks the fastest code path for the machine it runs on.
 *
 * Conventions that hold in every header:
 * - A parameter struct starts with its own size, and zero in any other field means the default.
 *   Fields are only added at the end, so a binary works with later libraries of its soname.
 * - A flag's name starts with that of the call or struct that takes it. One that this release does
 *   not know is refused.
 * - A result struct is allocated by the library, is read-only, and may grow at its end: keep
 *   pointers to it, never copies.
 * - Strings given to the library are copied unless a comment says otherwise.
 * - Every function is thread-safe, except that nothing may use a handle while it is destroyed.
 * - After a failure, output pointers are NULL and hwpick_last_error() gives the cause. */
#ifndef HWPICK_H
#define HWPICK_H

#include "hwpick/agree.h"
#include "hwpick/baseline.h"
#include "hwpick/calibrate.h"
#include "hwpick/capability.h"
#include "hwpick/common.h"
#include "hwpick/context.h"
#include "hwpick/core.h"
#include "hwpick/costs.h"
#include "hwpick/cpu.h"
#include "hwpick/dims.h"
#include "hwpick/explain.h"
#include "hwpick/gpu.h"
#include "hwpick/identify.h"
#include "hwpick/live.h"
#include "hwpick/offload.h"
#include "hwpick/pick.h"
#include "hwpick/plugin.h"
#include "hwpick/policy.h"
#include "hwpick/policy_table.h"
#include "hwpick/profile.h"
#include "hwpick/route.h"
#include "hwpick/targets.h"
#include "hwpick/tune.h"

#endif
