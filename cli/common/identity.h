/* Showing what a GPU is, alike in every command. */
#ifndef HWPICK_CLI_COMMON_IDENTITY_H
#define HWPICK_CLI_COMMON_IDENTITY_H

#include "common/jsonl.h"

#include <hwpick/identify.h>

/* An object with the fields of `hwpick identify --json`. NULL if memory ran out. */
json_t *identity_json(const char *name, const struct hwpick_identity *identity);
/* Prints that object as a line, several times faster than jsonl_print() for most names. */
hwpick_status identity_print_json(const char *name, const struct hwpick_identity *identity);
/* {"vendor": ..., "warp_size": {"value": 32, "origin": "catalog"}, ...} */
json_t *capability_json(const struct hwpick_capability *capability);

/* Indented lines on stdout. */
void identity_print(const struct hwpick_identity *identity);
void capability_print(const struct hwpick_capability *capability);

#endif
