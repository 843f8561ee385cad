/* The invariants of routing, for every target whose input can reach a pick. */
#ifndef HWPICK_TESTS_FUZZ_ROUTING_H
#define HWPICK_TESTS_FUZZ_ROUTING_H

#include "harness.h"

/* The operation "op", over "bytes, patterns". Its variants need features and their absence,
 * threads, GPU APIs and capabilities. */
extern const struct hwpick_op_params demanding_op;

/* This machine, with no file or variable read. Never close it. */
hwpick_context *real_machine(void);

/* Routes, picks and explanations agree, and give only eligible variants. Returns the routes as
 * text. */
const char *require_sound_routes(hwpick_op *op);

/* Creates the demanding operation, and requires that too. No variant may be eligible, and no
 * feature may be claimed, unless `real` agrees. */
const char *require_safe_routes(hwpick_context *context, hwpick_context *real);

#endif
