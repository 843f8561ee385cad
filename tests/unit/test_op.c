/* Declaring operations, and picking from their tables. */
#include "support/heap.h"
#include "support/rig.h"

#include "stats/random.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#if !defined(_WIN32)
#include <sys/wait.h>
#include <unistd.h>
#endif

static const struct hwpick_variant ladder[] = {
    {.name = "a"}, {.name = "b", .when = "x >= 100"}, {.name = "c", .when = "x >= 1000"}};

#define LADDER_OP HWPICK_OP(.name = "op", .dims = "x", HWPICK_VARIANTS(ladder))

static hwpick_status try_op(const struct hwpick_op_params *params)
{
    struct rig rig = {0};
    hwpick_status status = rig_try_open(&rig, (struct hwpick_params){0}, params);
    assert_true((status == HWPICK_OK) == (rig.op != NULL));
    rig_close(&rig);
    return status;
}

static hwpick_status try_variants(struct hwpick_variant first, struct hwpick_variant second)
{
    const struct hwpick_variant pair[] = {first, second};
    return try_op(HWPICK_OP(.name = "op", .dims = "x", HWPICK_VARIANTS(pair)));
}

#define assert_invalid(call, part) assert_fails(call, HWPICK_ERR_INVALID, part)

static void a_wrong_declaration_is_refused_with_its_cause(void **state)
{
    (void)state;
    const struct hwpick_variant a = {.name = "a"};
    assert_invalid(try_variants(a, a), "two variants are named 'a'");
    assert_invalid(try_variants(a, (struct hwpick_variant){0}), "a variant has no name");
    assert_invalid(try_variants(a, (struct hwpick_variant){.name = "b\n"}), "control character");
    assert_invalid(try_variants((struct hwpick_variant){.name = "b", .needs = "cpu.avx2"}, a),
                   "is the fallback and cannot have needs");
    assert_invalid(
        try_variants(a, (struct hwpick_variant){.name = "b", .needs = "cpu.thraeds > 1"}),
        "operation 'op', variant 'b', needs \"cpu.thraeds > 1\": column 1: unknown name "
        "'cpu.thraeds'; did you mean 'cpu.threads'?");
    assert_invalid(try_variants(a, (struct hwpick_variant){.name = "b", .needs = "x > 1"}),
                   "unknown name 'x'");
    assert_invalid(try_variants(a, (struct hwpick_variant){.name = "b", .when = "x % 0.5"}),
                   "when \"x % 0.5\": column 3");
    assert_invalid(try_variants(a, (struct hwpick_variant){.name = "b", .valid = "y > 1"}),
                   "variant 'b', valid \"y > 1\": column 1: unknown name 'y'");
    assert_invalid(try_variants(a, (struct hwpick_variant){.name = "b", .valid = "core.in_order"}),
                   "`valid` cannot name core.in_order");
    assert_invalid(try_variants((struct hwpick_variant){.name = "b", .valid = "x > 1"}, a),
                   "is the fallback");

    assert_invalid(try_op(HWPICK_OP(.name = "op")), "no variants");
    assert_invalid(try_op(HWPICK_OP(.name = "a:b", HWPICK_VARIANTS(ladder))), "cannot contain ':'");
    assert_invalid(
        try_op(
            HWPICK_OP(.name = "op",
                      .dims = "a b c d e f g h i j k l m n o p q r s t u v w x y z A B C D E F G",
                      HWPICK_VARIANTS(ladder))),
        "more than 32 dimensions");
    assert_invalid(try_op(HWPICK_OP(.name = "op", .dims = "x,x", HWPICK_VARIANTS(ladder))),
                   "two dimensions are named 'x'");
    assert_invalid(try_op(HWPICK_OP(.name = "op", .dims = "cpu.x", HWPICK_VARIANTS(ladder))),
                   "cannot name a dimension");
    assert_invalid(
        try_op(HWPICK_OP(.name = "op", .dims = "x", HWPICK_VARIANTS(ladder), .hint = "cc")),
        "did you mean 'c'?");
    assert_invalid(try_op(&(struct hwpick_op_params){.name = "op"}), "use sizeof");

    hwpick_context *context;
    assert_invalid(hwpick_open(&context, HWPICK_PARAMS(.app = "../up")), "cannot name an app");
    assert_null(context);
}

static void structs_of_older_and_newer_programs_are_understood(void **state)
{
    (void)state;
    /* Variants that end after their name, in parameters that end after the variants. */
    static const char *const names[] = {"a", "b"};
    struct hwpick_op_params older = {.struct_size = offsetof(struct hwpick_op_params, hint),
                                     .name = "op",
                                     .variants = (const void *)names,
                                     .variant_count = 2,
                                     .variant_size = sizeof *names,
                                     .hint = "not read"};
    assert_ok(try_op(&older));

    struct {
        struct hwpick_op_params known;
        uint64_t added;
    } newer = {*LADDER_OP, 0};
    newer.known.struct_size = sizeof newer;
    assert_ok(try_op(&newer.known));
    newer.added = 1;
    assert_fails(try_op(&newer.known), HWPICK_ERR_TOO_NEW, "sets a field that hwpick");
}

enum { RANDOM_VARIANTS = 40, BOUND = 160 };

struct box_rule {
    unsigned low[3];
    unsigned high[3];
    char name[8];
    char when[160];
};

static void make_box_rule(struct box_rule *rule, unsigned index, uint64_t *seed)
{
    for (size_t axis = 0; axis < 3; axis++) {
        unsigned widest = axis == index % 3 ? 6 : 2 * BOUND;
        rule->low[axis] = (unsigned)(hwpick__random(seed) % (widest == 6 ? BOUND : 8));
        rule->high[axis] = rule->low[axis] + (unsigned)(hwpick__random(seed) % widest);
    }
    /* Building a table takes the product of the three axes' bounds, so the third has few. */
    rule->low[2] &= ~127u;
    rule->high[2] |= 127u;
    snprintf(rule->name, sizeof rule->name, "v%u", index);
    snprintf(rule->when, sizeof rule->when,
             "x >= %u && %u >= x && !(y < %u || y > %u) && z >= %u && z < %u + 1", rule->low[0],
             rule->high[0], rule->low[1], rule->high[1], rule->low[2], rule->high[2]);
}

static unsigned plain_choice(const struct box_rule *rules, const uint64_t *dims)
{
    unsigned choice = 0;
    for (unsigned i = 1; i < RANDOM_VARIANTS; i++) {
        bool inside = true;
        for (size_t axis = 0; axis < 3; axis++)
            inside &= dims[axis] >= rules[i].low[axis] && dims[axis] <= rules[i].high[axis];
        choice = inside ? i : choice;
    }
    return choice;
}

/* So many ranges and rows overflow the inline layout, and take every path through a pick. */
static void every_pick_agrees_with_a_plain_reading_of_the_rules(void **state)
{
    (void)state;
    for (uint64_t round = 0; round < 4; round++) {
        uint64_t seed = round;
        struct box_rule rules[RANDOM_VARIANTS];
        struct hwpick_variant variants[RANDOM_VARIANTS];
        for (unsigned i = 0; i < RANDOM_VARIANTS; i++) {
            make_box_rule(&rules[i], i, &seed);
            variants[i] = (struct hwpick_variant){.name = rules[i].name, .when = rules[i].when};
        }
        struct rig rig = {0};
        rig_open(&rig, HWPICK_OP(.name = "op", .dims = "x, y, z", HWPICK_VARIANTS(variants)));
        for (int i = 0; i < 20000; i++) {
            uint64_t dims[3];
            for (size_t axis = 0; axis < 3; axis++)
                dims[axis] = i % 97 == (int)axis ? UINT64_MAX : hwpick__random(&seed) % BOUND;
            assert_int_equal(hwpick_pick_n(rig.op, dims, 3), plain_choice(rules, dims));
            dims[2] = 0;
            assert_int_equal(hwpick_pick2(rig.op, dims[0], dims[1]), plain_choice(rules, dims));
            dims[1] = 0;
            assert_int_equal(hwpick_pick(rig.op, dims[0]), plain_choice(rules, dims));
        }
        rig_close(&rig);
    }
    assert_int_equal(hwpick_pick_n(NULL, NULL, 0), 0);
}

static void the_most_variants_allowed_can_all_be_picked(void **state)
{
    (void)state;
    static char text[HWPICK_MAX_VARIANTS + 1][2][16];
    static struct hwpick_variant variants[HWPICK_MAX_VARIANTS + 1];
    for (unsigned i = 0; i <= HWPICK_MAX_VARIANTS; i++) {
        snprintf(text[i][0], sizeof text[i][0], "v%u", i);
        snprintf(text[i][1], sizeof text[i][1], "x >= %u", i);
        variants[i] = (struct hwpick_variant){.name = text[i][0], .when = text[i][1]};
    }
    struct hwpick_op_params *params =
        HWPICK_OP(.name = "op", .dims = "x", HWPICK_VARIANTS(variants));
    assert_invalid(try_op(params), "257 variants, and the limit is 256");
    params->variant_count--;
    struct rig rig = {0};
    rig_open(&rig, params);
    assert_ok(hwpick_op_disable(rig.op, 200));
    for (unsigned i = 0; i < HWPICK_MAX_VARIANTS; i++)
        assert_int_equal(hwpick_pick(rig.op, i), i == 200 ? 199 : i);
    rig_close(&rig);
}

static void toggling_a_million_times_allocates_nothing(void **state)
{
    (void)state;
    struct rig rig = {0};
    rig_open(&rig, LADDER_OP);
    assert_ok(hwpick_op_disable(rig.op, 2));
    unsigned long allocations = heap_allocations();
    for (unsigned i = 0; i < 1000000; i++) {
        assert_ok((i % 2 ? hwpick_op_disable : hwpick_op_enable)(rig.op, 2));
        assert_int_equal(hwpick_pick(rig.op, 5000), i % 2 ? 1 : 2);
    }
    assert_int_equal(heap_allocations(), allocations);
    rig_close(&rig);
}

struct picker {
    const hwpick_op *op;
    atomic_bool stop;
    atomic_ulong picks;
    atomic_ulong faults;
};

static void *keep_picking(void *user)
{
    struct picker *picker = user;
    while (!picker->stop) {
        picker->faults += hwpick_pick(picker->op, 5) != 0;
        picker->faults += hwpick_pick2(picker->op, 500, 0) != 1;
        picker->faults += hwpick_pick_n(picker->op, (uint64_t[]){5000}, 1) == 0;
        picker->picks++;
    }
    return NULL;
}

/* Windows has no fork(), so there it is a plain pick. */
static int pick_after_fork(const hwpick_op *op, uint64_t size)
{
#if defined(_WIN32)
    return (int)hwpick_pick(op, size);
#else
    pid_t child = fork();
    if (child == 0)
        _exit((int)hwpick_pick(op, size));
    int status = 0;
    return waitpid(child, &status, 0) == child ? WEXITSTATUS(status) : -1;
#endif
}

static void threads_keep_picking_through_changes_and_a_fork(void **state)
{
    (void)state;
    struct rig rig = {0};
    rig_open(&rig, LADDER_OP);
    struct picker picker = {.op = rig.op};
    pthread_t threads[2];
    for (size_t i = 0; i < 2; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, keep_picking, &picker), 0);
    for (uint64_t i = 0; i < 2000 || picker.picks < 2000; i++) {
        assert_ok((i % 2 ? hwpick_op_disable : hwpick_op_enable)(rig.op, 2));
        assert_ok(hwpick_op_expect_calls(rig.op, i));
    }
    int forked_pick = pick_after_fork(rig.op, 500);
    picker.stop = true;
    for (size_t i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(forked_pick, 1);
    assert_int_equal(picker.faults, 0);
    rig_close(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_wrong_declaration_is_refused_with_its_cause),
        scratch_test(structs_of_older_and_newer_programs_are_understood),
        scratch_test(every_pick_agrees_with_a_plain_reading_of_the_rules),
        scratch_test(the_most_variants_allowed_can_all_be_picked),
        scratch_test(toggling_a_million_times_allocates_nothing),
        scratch_test(threads_keep_picking_through_changes_and_a_fork),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
