/* The commands. A new one is a file, a line here, and a row in main.c. */
#ifndef HWPICK_CLI_COMMANDS_H
#define HWPICK_CLI_COMMANDS_H

#include "common/command.h"

extern const struct command calibrate_command;
extern const struct command cores_command;
extern const struct command evaluate_command;
extern const struct command explain_command;
extern const struct command gate_command;
extern const struct command identify_command;
extern const struct command measure_command;
extern const struct command merge_command;
extern const struct command policy_command;
extern const struct command probe_command;
extern const struct command report_command;
extern const struct command tune_command;

#endif
