/* An operation's ranges, winners, margins and rejected variants. */
#ifndef HWPICK_CLI_COMMON_ROUTE_TABLE_H
#define HWPICK_CLI_COMMON_ROUTE_TABLE_H

#include "common/jsonl.h"

#include <hwpick.h>

struct route_table {
    hwpick_op *op;
    const char *app; /* May be NULL. */
    const char *name;
    /* BRIEF is TEXT, but for a summary in place of a long table. */
    enum { ROUTE_TABLE_TEXT, ROUTE_TABLE_BRIEF, ROUTE_TABLE_JSON, ROUTE_TABLE_NONE } format;

    /* Set by route_table_print(). */
    size_t timed_count;
    size_t rejected_count;
    size_t set_aside_count;
    size_t unchecked_count;
};

hwpick_status route_table_print(struct route_table *table);

/* null for any core. */
json_t *core_json(hwpick_core_order core);

#endif
