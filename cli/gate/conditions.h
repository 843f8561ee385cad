/* What is going on around a run: how disturbed this machine is, and which commit is checked out. */
#ifndef HWPICK_CLI_GATE_CONDITIONS_H
#define HWPICK_CLI_GATE_CONDITIONS_H

#include "gate/result.h"

/* Fills the signs that are unknown, where the system shows them. */
void conditions_read(struct fingerprint *fingerprint);

/* The current folder's HEAD, or NULL if git is missing or finds none. */
hwpick_status conditions_commit(struct hwpick__arena *arena, const char **out);

#endif
