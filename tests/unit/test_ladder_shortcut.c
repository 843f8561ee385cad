/* The quick ways of a pick give what climbing does, on random ladders with random live trees. */
#include "support/rig.h"

#include "route/probe.h"
#include "route/rungs.h"

enum { VARIANTS = 4, DIMS = 2, MOST_FORKS = 2047, SPAN = 40, BOUNDS = 4 };

static const char *const conditions[] = {NULL,
                                         NULL,
                                         "true",
                                         "false",
                                         "n < 16",
                                         "m >= 8 && n >= 20",
                                         "n > 4 && n <= 30",
                                         "m != 3",
                                         "m < 2 || n > 33",
                                         "n % 4 == 0",
                                         "n <= m"};

struct random_tree {
    struct hwpick__tree tree;
    struct hwpick__fork forks[MOST_FORKS];
    uint8_t ranks[VARIANTS + 2 * MOST_FORKS];
};

struct fixture {
    uint64_t seed;
    unsigned scale; /* Sizes reach SPAN times 2 to this power. */
    struct hwpick__arena arena;
    struct hwpick__dims dims;
    const struct hwpick__guard *guards[HWPICK__COUNT(conditions)];
    struct random_tree timed, learnt;
    struct hwpick__shelf shelf;
};

static unsigned draw(struct fixture *f, unsigned count)
{
    f->seed = f->seed * UINT64_C(6364136223846793005) + 1442695040888963407;
    return (unsigned)(f->seed >> 33) % count;
}

static uint64_t draw_size(struct fixture *f)
{
    uint64_t size = (uint64_t)draw(f, SPAN) << (draw(f, 2) ? f->scale : 0);
    return size + draw(f, 3) - 1;
}

static void grow_fork(struct fixture *f, struct hwpick__tree *tree, unsigned depth)
{
    struct hwpick__fork *fork = &tree->forks[tree->fork_count++];
    if (!depth || !draw(f, 8)) {
        *fork = (struct hwpick__fork){.otherwise = (uint32_t)tree->rank_count,
                                      .rank_count = (uint16_t)draw(f, 3)};
        for (unsigned i = 0; i < fork->rank_count; i++)
            tree->ranks[tree->rank_count++] = (uint8_t)draw(f, VARIANTS);
        return;
    }
    const struct hwpick__fork rare[] = {
        {.kind = HWPICK__FORK_ALIGNED, .limit = 3},
        {.kind = HWPICK__FORK_AMONG, .limit = 0x5a5a5},
        {.kind = HWPICK__FORK_PRODUCT, .limit = 200, .other = 1},
        {.kind = HWPICK__FORK_RATIO, .limit = hwpick_real(1.5), .other = 1}};
    *fork = (struct hwpick__fork){.kind = HWPICK__FORK_AT_MOST, .limit = draw_size(f)};
    fork->dim = (uint8_t)draw(f, DIMS);
    if (!draw(f, 5))
        *fork = rare[draw(f, HWPICK__COUNT(rare))];
    grow_fork(f, tree, depth - 1);
    fork->otherwise = (uint32_t)tree->fork_count;
    grow_fork(f, tree, depth - 1);
}

static void grow_tree(struct fixture *f, struct random_tree *out, bool is_wanted)
{
    out->tree = (struct hwpick__tree){.forks = out->forks, .ranks = out->ranks};
    if (!is_wanted)
        return;
    for (unsigned i = 0; i < VARIANTS; i++)
        out->ranks[i] = (uint8_t)i;
    out->tree.rank_count = out->tree.order_count = VARIANTS;
    grow_fork(f, &out->tree, draw(f, 11));
}

static const struct hwpick__guard *draw_guard(struct fixture *f, unsigned rarity)
{
    return draw(f, rarity) ? NULL : f->guards[draw(f, HWPICK__COUNT(conditions))];
}

static struct hwpick__zone draw_zone(struct fixture *f)
{
    return draw(f, 6) ? (struct hwpick__zone){0} : (struct hwpick__zone){draw(f, BOUNDS), 1};
}

static void put_random_ladder(struct fixture *f)
{
    f->scale = draw(f, 2) ? draw(f, 4) : draw(f, 34);
    grow_tree(f, &f->timed, draw(f, 2));
    grow_tree(f, &f->learnt, true);
    struct hwpick__bound bounds[BOUNDS];
    for (unsigned i = 0; i < BOUNDS; i++) {
        uint64_t low = draw(f, SPAN);
        bounds[i] = (struct hwpick__bound){low, low + draw(f, SPAN), i % DIMS, false, true};
    }
    struct hwpick__entrant entrants[VARIANTS] = {0};
    for (unsigned i = 0; i < VARIANTS; i++) {
        struct hwpick__entrant *entrant = &entrants[i];
        entrant->valid = draw_guard(f, 3);
        entrant->when = draw_guard(f, 1);
        entrant->eligible = draw(f, 8);
        entrant->timed = f->timed.tree.fork_count && draw(f, 4);
        entrant->aside = draw_zone(f);
        entrant->contested = draw_zone(f);
        entrant->proven = draw_zone(f);
        entrant->liberty = draw(f, 2) ? HWPICK__TRIED_ANYWHERE : (enum hwpick__liberty)draw(f, 3);
    }
    const struct hwpick__decision command = {draw(f, VARIANTS), HWPICK_SOURCE_FORCED, false};
    struct hwpick__ladder_params params = {.entrants = entrants,
                                           .variant_count = VARIANTS,
                                           .commands = &command,
                                           .command_count = !draw(f, 8),
                                           .tree = &f->timed.tree,
                                           .learnt = &f->learnt.tree,
                                           .bounds = bounds,
                                           .bound_count = BOUNDS};
    params.hint = draw(f, 8) ? HWPICK_NO_VARIANT : draw(f, VARIANTS);
    assert_ok(hwpick__shelf_put(&f->shelf, &params));
}

static struct fixture *fixture_create(void)
{
    struct fixture *f = calloc(1, sizeof *f);
    assert_non_null(f);
    assert_ok(hwpick__dims_parse(&f->arena, "n m", &f->dims));
    for (size_t i = 0; i < HWPICK__COUNT(conditions); i++)
        if (conditions[i])
            assert_ok(
                hwpick__guard_create(&f->arena, conditions[i], &f->dims, NULL, &f->guards[i]));
    return f;
}

static void fixture_destroy(struct fixture *f)
{
    hwpick__shelf_release(&f->shelf);
    hwpick__arena_release(&f->arena);
    free(f);
}

static void picks_agree_with_climbing(void **state)
{
    (void)state;
    struct fixture *f = fixture_create();
    for (unsigned round = 0; round < 2000; round++) {
        if (!draw(f, 4))
            hwpick__shelf_release(&f->shelf);
        put_random_ladder(f);
        for (unsigned i = 0; i < 300; i++) {
            uint64_t call[HWPICK_MAX_DIMS] = {0}, last[HWPICK_MAX_DIMS] = {0};
            for (unsigned d = 0; d < DIMS; d++)
                call[d] = draw_size(f);
            bool some[VARIANTS];
            for (unsigned v = 0; v < VARIANTS; v++)
                some[v] = draw(f, 4);
            const bool *allowed = i % 4 ? NULL : some;
            assert_int_equal(
                hwpick__shelf_pick(&f->shelf, call, allowed),
                hwpick__shelf_probe(&f->shelf, call, allowed, 0, last).decision.variant);
        }
    }
    fixture_destroy(f);
}

/* The live tree gives m <= 5 to variant 1 and leaves the rest to its rule, n < 16. */
static void the_rules_are_worked_into_an_empty_leaf(void **state)
{
    (void)state;
    struct fixture *f = fixture_create();
    struct hwpick__fork forks[] = {
        {.kind = HWPICK__FORK_AT_MOST, .dim = 1, .limit = 5, .otherwise = 2},
        {.rank_count = 1},
        {0}};
    const struct hwpick__tree none = {0};
    const struct hwpick__tree learnt = {
        .forks = forks, .fork_count = 3, .ranks = (uint8_t[]){1}, .rank_count = 1};
    const struct hwpick__entrant entrants[] = {
        {.eligible = true},
        {.eligible = true, .when = f->guards[4], .liberty = HWPICK__TRIED_ANYWHERE}};
    const struct hwpick__ladder_params params = {.entrants = entrants,
                                                 .variant_count = 2,
                                                 .hint = HWPICK_NO_VARIANT,
                                                 .tree = &none,
                                                 .learnt = &learnt};
    assert_ok(hwpick__shelf_put(&f->shelf, &params));
    const struct hwpick__ladder *ladder = PEEK(f->shelf.current);
    assert_int_equal(PEEK(ladder->shortcut[1].shape), settled_on(1));
    assert_int_equal(PEEK(ladder->shortcut[2].limit), 15);
    assert_int_equal(PEEK(ladder->shortcut[3].shape), settled_on(1));
    assert_int_equal(PEEK(ladder->shortcut[4].shape), settled_on(0));
    assert_true(PEEK(ladder->has_grid));
    assert_int_equal(hwpick__grid_cell(ladder->grid, (uint64_t[]){15, 6}), 1);
    assert_int_equal(hwpick__grid_cell(ladder->grid, (uint64_t[]){16, 6}), 0);
    assert_int_equal(hwpick__grid_cell(ladder->grid, (uint64_t[]){16, 5}), 1);
    fixture_destroy(f);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(picks_agree_with_climbing),
        cmocka_unit_test(the_rules_are_worked_into_an_empty_leaf),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
