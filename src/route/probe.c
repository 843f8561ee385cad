#include "route/probe.h"

struct prober {
    struct hwpick__asker asker; /* First, so that the two share an address. */
    const uint64_t *call;
    uint32_t moving;
    uint64_t *last;
    struct hwpick__reach reach;
};

/* Of a range or a set. */
static uint64_t last_with_same_answer(const struct hwpick__test *test, uint64_t value)
{
    if (test->kind == HWPICK__TEST_RANGE)
        return value < test->low ? test->low - 1 : value <= test->high ? test->high : UINT64_MAX;
    for (uint64_t next = value + 1; next && next <= HWPICK_MAX_CATEGORIES; next++)
        if (hwpick__has_category(test->set, next) != hwpick__has_category(test->set, value))
            return next - 1;
    return UINT64_MAX;
}

static bool probe_test(struct hwpick__asker *asker, const struct hwpick__test *test)
{
    struct prober *prober = (struct prober *)asker;
    uint32_t dims = hwpick__test_dims(test);
    prober->reach.consulted |= dims;
    if (dims & prober->moving) {
        bool is_bound = test->kind == HWPICK__TEST_RANGE || test->kind == HWPICK__TEST_AMONG;
        uint64_t last =
            is_bound ? last_with_same_answer(test, prober->call[test->dim]) : UINT64_MAX;
        prober->reach.is_exact &= is_bound;
        if (is_bound && last < prober->last[test->dim])
            prober->last[test->dim] = last;
    }
    return hwpick__test_holds(test, prober->call);
}

struct hwpick__reach hwpick__shelf_probe(const struct hwpick__shelf *shelf, const uint64_t *call,
                                         const bool *allowed, uint32_t moving, uint64_t *last)
{
    struct prober prober = {{probe_test, NULL}, call, moving, NULL, {.is_exact = true}};
    prober.last = last;
    struct hwpick__decision decision = hwpick__shelf_ask(shelf, &prober.asker, allowed);
    prober.reach.decision = decision;
    return prober.reach;
}
