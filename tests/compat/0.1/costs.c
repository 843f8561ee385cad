/* Operations whose true costs are formulas. hwpick 0.1 measured each into routed/NAME.profile with
 * `costs measure NAME PROFILE`. `costs score NAME PROFILE` prints the geometric mean of chosen cost
 * over best cost for the routes that a profile gives. Do not edit. */
#include <hwpick.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_VARIANTS = 24, MOST_TIMINGS = 1024, PROBES = 20000 };

struct script {
    const char *name;
    const char *dims;
    unsigned variants;
    double (*cost_ns)(unsigned variant, double x, double y, double z);
    uint64_t max[3];
    uint64_t budget_ms;   /* 0: imported, on a grid. */
    uint64_t grid_step;   /* The ratio of a grid's neighbouring sizes. */
    double noise;         /* Each stretch of calls is up to this much slower. */
    double stall_chance;  /* And this likely to be 3 to 20 times slower. */
    double last_setup_ns; /* Of the last variant. */
    uint64_t expected_calls;
    bool last_is_wrong;
};

static double smooth(unsigned variant, double x, double y, double z)
{
    const double ns[] = {4 + x, 40 + x / 8, 9000 + x / 32};
    return ns[variant];
}

/* The second falls out of a cache. */
static double cliff(unsigned variant, double x, double y, double z)
{
    return variant ? 60 + x * (x > 48000 ? 3 : 0.25) : 10 + x;
}

static double window(unsigned variant, double x, double y, double z)
{
    return (20 + x) * (!variant ? 1 : x >= 700 && x <= 2600 ? 0.4 : 1.3);
}

/* Two are the same code, and a third is within 1% of them. */
static double ties(unsigned variant, double x, double y, double z)
{
    return variant ? (50 + x / 2) * (variant == 3 ? 1.01 : 1) : 10 + x;
}

static double laggard(unsigned variant, double x, double y, double z)
{
    const double ns[] = {30 + 4 * x, 2 + x * x / 4, 3000 + x};
    return ns[variant];
}

/* Each starts later and runs faster than the one before, and every third never wins. */
static double many(unsigned variant, double x, double y, double z)
{
    return (10 * pow(1.35, variant) + x / pow(1.25, variant)) * (variant % 3 == 2 ? 1.5 : 1);
}

/* A scan of x bytes for y patterns. */
static double scan(unsigned variant, double x, double y, double z)
{
    const double ns[] = {10 + x * y / 4, 100 + 60 * y + 1.5 * x, 20000 + 60 * y + x / 4};
    return ns[variant];
}

/* A product of matrices: plain loops, packed panels, and threads. */
static double product(unsigned variant, double x, double y, double z)
{
    double packed = 2 * (x * z + y * z) + x * y * z / 8;
    const double ns[] = {20 + x * y * z, 300 + packed, 15000 + packed / 4};
    return ns[variant];
}

static const struct script scripts[] = {
    {"smooth", "n", 3, smooth, {1 << 22}, .budget_ms = 2000},
    {"smooth-imported", "n", 3, smooth, {1 << 22}, .grid_step = 4},
    {"cliff", "n", 2, cliff, {1 << 20}, .budget_ms = 2000},
    {"window", "n", 2, window, {1 << 18}, .budget_ms = 2000},
    {"ties", "n", 4, ties, {1 << 18}, .budget_ms = 500, .noise = 0.03},
    {"stalls", "n", 3, smooth, {1 << 22}, .budget_ms = 300, .noise = 0.3, .stall_chance = 0.1},
    {"setup", "n", 3, smooth, {1 << 24}, 2000, .last_setup_ns = 5e6, .expected_calls = 50},
    {"laggard", "n", 3, laggard, {1 << 20}, .budget_ms = 500},
    {"short", "n", 3, smooth, {1 << 30}, .budget_ms = 20},
    {"rejected", "n", 3, smooth, {1 << 22}, .budget_ms = 2000, .last_is_wrong = true},
    {"many-imported", "n", 24, many, {1 << 20}, .grid_step = 4, .noise = 0.02},
    {"scan", "bytes, patterns", 3, scan, {1 << 20, 64}, .budget_ms = 60, .noise = 0.05},
    {"scan-imported", "bytes, patterns", 3, scan, {1 << 20, 64}, .grid_step = 4},
    {"product", "m, n, k", 3, product, {256, 256, 256}, .budget_ms = 60},
    {"product-imported", "m, n, k", 3, product, {256, 256, 256}, .grid_step = 4, .noise = 0.02},
};

static const struct script *script;
static double clock_ns, slowdown = 1;

static void check(hwpick_status status)
{
    if (status == HWPICK_OK)
        return;
    fprintf(stderr, "%s\n", hwpick_last_error());
    exit(1);
}

static double random_unit(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (double)(state >> 11) / 9007199254740992.0;
}

static uint64_t now_ns(void *user)
{
    slowdown = 1 + script->noise * random_unit();
    if (random_unit() < script->stall_chance)
        slowdown *= 3 + 17 * random_unit();
    return (uint64_t)clock_ns;
}

static void sleep_ns(void *user, uint64_t duration_ns)
{
    clock_ns += (double)duration_ns;
}

static double steady_ns(unsigned variant, const uint64_t *sizes)
{
    return script->cost_ns(variant, (double)sizes[0], (double)sizes[1], (double)sizes[2]);
}

static bool is_last(unsigned variant)
{
    return variant == script->variants - 1;
}

static int run(struct hwpick_trial *trial)
{
    clock_ns += steady_ns(trial->variant, trial->sizes) * slowdown;
    trial->result = script->last_is_wrong && is_last(trial->variant) && trial->sizes[0] == 77;
    return 0;
}

static int setup(struct hwpick_trial *trial)
{
    clock_ns += is_last(trial->variant) ? script->last_setup_ns : 0;
    return 0;
}

static void calibrate(hwpick_op *op)
{
    const uint64_t *max = script->max;
    check(hwpick_calibrate(
        op, HWPICK_WORKLOAD(.max = {max[0], max[1], max[2]}, .run = run, .setup = setup),
        HWPICK_CALIBRATE(.budget_ns = script->budget_ms * HWPICK_MS)));
}

static bool next_on_grid(uint64_t *sizes)
{
    for (int dim = 0; dim < 3 && script->max[dim]; dim++) {
        if ((sizes[dim] *= script->grid_step) <= script->max[dim])
            return true;
        sizes[dim] = 1;
    }
    return false;
}

static void import(hwpick_op *op)
{
    static struct hwpick_timing timings[MOST_TIMINGS];
    struct hwpick_timing timing = {.sizes = {1, script->max[1] > 0, script->max[2] > 0}};
    size_t count = 0;
    do {
        for (unsigned variant = 0; variant < script->variants; variant++) {
            timing.variant = variant;
            timing.time_ns = steady_ns(variant, timing.sizes) * (1 + script->noise * random_unit());
            timings[count++] = timing;
        }
    } while (next_on_grid(timing.sizes));
    check(hwpick_op_import(op, timings, count, sizeof *timings));
}

static double true_ns(unsigned variant, const uint64_t *sizes)
{
    if (is_last(variant) && script->last_is_wrong)
        return INFINITY;
    if (is_last(variant) && script->expected_calls)
        return steady_ns(variant, sizes) + script->last_setup_ns / (double)script->expected_calls;
    return steady_ns(variant, sizes);
}

static double score(hwpick_op *op)
{
    double sum = 0;
    for (int probe = 0; probe < PROBES; probe++) {
        uint64_t sizes[3] = {0};
        for (int dim = 0; dim < 3 && script->max[dim]; dim++)
            sizes[dim] = (uint64_t)pow((double)script->max[dim], random_unit());
        double best = INFINITY;
        for (unsigned variant = 0; variant < script->variants; variant++)
            best = fmin(best, true_ns(variant, sizes));
        sum += log(true_ns(hwpick_pick_n(op, sizes, 3), sizes) / best);
    }
    return exp(sum / PROBES);
}

static hwpick_op *create_op(hwpick_context *context)
{
    char names[MOST_VARIANTS][2] = {{0}};
    struct hwpick_variant variants[MOST_VARIANTS] = {{0}};
    for (int i = 0; i < MOST_VARIANTS; i++) {
        names[i][0] = (char)('a' + i);
        variants[i].name = names[i];
    }
    hwpick_op *op;
    check(hwpick_op_create(context, &op,
                           HWPICK_OP(.name = script->name, .dims = script->dims,
                                     .variants = variants, .variant_count = script->variants,
                                     .variant_size = sizeof *variants,
                                     .expected_calls = script->expected_calls)));
    return op;
}

int main(int argc, char **argv)
{
    for (size_t i = 0; argc == 4 && i < sizeof scripts / sizeof *scripts; i++)
        if (strcmp(scripts[i].name, argv[2]) == 0)
            script = &scripts[i];
    if (!script)
        return 2;
    hwpick_context *context;
    check(hwpick_open(&context, HWPICK_PARAMS(.app = "costs", .profile_path = argv[3],
                                              .now_ns = now_ns, .sleep_ns = sleep_ns)));
    hwpick_op *op = create_op(context);
    if (strcmp(argv[1], "score") == 0) {
        printf("%.4f\n", score(op));
    } else {
        (script->budget_ms ? calibrate : import)(op);
        check(hwpick_profile_save(context, NULL));
    }
    hwpick_close(context);
    return 0;
}
