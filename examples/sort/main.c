/* Usage: sort [CALLS]
 * Sorts random, then nearly sorted, then few-valued keys, CALLS times each. Nothing is calibrated,
 * and hwpick is told only their number: the routes follow the time that the calls take. */
#include "keys.h"
#include "sorts.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define CALLS_BETWEEN_LOOKS 1000
#define COLUMNS 6

static const uint64_t lengths[COLUMNS] = {10, 50, 200, 1000, 4000, 12000};

static struct hwpick_live_totals totals_of(hwpick_op *op)
{
    struct hwpick_live_totals totals = {.struct_size = sizeof totals};
    hwpick_op_live_totals(op, &totals);
    return totals;
}

/* Prints where some lengths go, if that has changed. */
static void print_moves(const hwpick_op *op, const char *keys, long calls)
{
    static unsigned shown[COLUMNS];
    bool moved = calls == 0;
    for (size_t i = 0; i < COLUMNS; i++) {
        unsigned variant = hwpick_pick(op, lengths[i]);
        moved |= variant != shown[i];
        shown[i] = variant;
    }
    if (!moved)
        return;
    printf("%-13s %6ld", keys, calls);
    for (size_t i = 0; i < COLUMNS; i++)
        printf(" %9s", hwpick_op_variant_name(op, shown[i]));
    putchar('\n');
}

static void print_summary(hwpick_op *op)
{
    const struct hwpick_routes *routes;
    if (hwpick_routes_create(op, &routes) == HWPICK_OK) {
        printf("\n%s", routes->text);
        hwpick_routes_destroy(routes);
    }
    struct hwpick_live_totals totals = totals_of(op);
    printf("\nEvery result is right. %" PRIu64 " calls were timed, %" PRIu64 " of them trials.\n"
           "Sorting took about %.0f ms, and would have taken about %.0f ms by the rules.\n",
           totals.timed_calls, totals.trials, totals.time_ns / 1e6, totals.rules_time_ns / 1e6);
}

/* The same in any order, and not if a key is lost or changed. */
static uint64_t checksum(const uint32_t *keys, size_t n)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += (uint64_t)keys[i] * keys[i] + keys[i];
    return sum;
}

static bool sort_and_check(hwpick_op *op, enum key_kind kind, uint64_t *state)
{
    static uint32_t keys[MAX_KEYS], spare[MAX_KEYS];
    size_t n = keys_draw_length(state);
    keys_fill(keys, n, kind, state);
    uint64_t before = checksum(keys, n);
    sort_and_learn(op, keys, n, spare);
    for (size_t i = 1; i < n; i++) {
        if (keys[i - 1] > keys[i])
            return false;
    }
    return checksum(keys, n) == before;
}

static bool feed(hwpick_op *op, enum key_kind kind, long calls)
{
    uint64_t state = kind, changes = totals_of(op).route_changes;
    print_moves(op, key_kind_names[kind], 0);
    for (long call = 1; call <= calls; call++) {
        if (!sort_and_check(op, kind, &state))
            return false;
        if (call % CALLS_BETWEEN_LOOKS || totals_of(op).route_changes == changes)
            continue;
        changes = totals_of(op).route_changes;
        print_moves(op, key_kind_names[kind], call);
    }
    return true;
}

int main(int argc, char **argv)
{
    char *end = NULL;
    long calls = argc > 1 ? strtol(argv[1], &end, 10) : CALLS_OF_EACH_KIND;
    if (argc > 2 || calls < 1 || calls > 1000000000 || (end && *end)) {
        fputs("Usage: sort [CALLS], from 1 to 1000000000 for each kind of keys\n", stderr);
        return 2;
    }
    hwpick_context *context;
    hwpick_op *op;
    if (hwpick_open(&context, HWPICK_PARAMS(.flags = HWPICK_OPEN_NO_DEFAULT_PROFILE)) ||
        hwpick_op_create(context, &op, &sort_op_params)) {
        fprintf(stderr, "sort: %s\n", hwpick_last_error());
        hwpick_close(context);
        return 5;
    }
    printf("%-13s %6s", "keys", "calls");
    for (size_t i = 0; i < COLUMNS; i++)
        printf(" %9" PRIu64, lengths[i]);
    putchar('\n');
    bool right = true;
    for (enum key_kind kind = 0; right && kind < KEY_KINDS; kind++)
        right = feed(op, kind, calls);
    if (right)
        print_summary(op);
    else
        fputs("sort: a result is wrong\n", stderr);
    hwpick_close(context);
    return !right;
}
