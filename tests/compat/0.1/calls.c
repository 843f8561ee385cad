/* The C calls of hwpick 0.1's manual, doing what it says. Do not edit.
 * Usage: calls, in an empty folder. */
#define _POSIX_C_SOURCE 200809L
#include <hwpick.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHECK(condition) check((condition), #condition, __LINE__)
#define CHECK_OK(call) check((call) == HWPICK_OK, #call, __LINE__)

enum { SCALAR, SIMD, THREADS, NEVER };

/* Initialisers by position are source too. */
static const struct hwpick_variant variants[] = {
    {"scalar", NULL, NULL, 0},
    {"simd", "cpu.threads >= 1", "bytes >= 64", 0},
    {"threads", NULL, "bytes >= 1Mi", 1},
    {"never", "cpu.threads < 0", NULL, 0},
};
static const struct hwpick_switch switches[] = {
    {"TOOL_THREADS", "threads", "simd", NULL, NULL},
    {"TOOL_PLAIN", "scalar", NULL, "HWPICK_DISPATCH", "4.0"},
};

static hwpick_context *hw;
static hwpick_op *op;
static unsigned logged[HWPICK_LOG_DEBUG + 1];
static uint64_t clock_ns, calls, prepared, setups[NEVER + 1];
static unsigned wrong = HWPICK_NO_VARIANT;
static bool input_is_fresh;

static void check(bool holds, const char *text, int line)
{
    if (holds)
        return;
    fprintf(stderr, "%d: %s failed; the last error is: %s\n", line, text, hwpick_last_error());
    exit(1);
}

static void count_message(void *user, hwpick_log_level level, const char *message)
{
    logged[level]++;
}

static uint64_t now_ns(void *user)
{
    return clock_ns;
}

static void sleep_ns(void *user, uint64_t duration_ns)
{
    clock_ns += duration_ns;
}

static void reopen(struct hwpick_params *open, struct hwpick_op_params *declared)
{
    hwpick_close(hw);
    memset(logged, 0, sizeof logged);
    open->app = "tool";
    open->log = count_message;
    open->now_ns = now_ns;
    open->sleep_ns = sleep_ns;
    CHECK_OK(hwpick_open(&hw, open));
    CHECK_OK(hwpick_op_create(hw, &op, declared));
}

#define COUNT(...)                                                                                 \
    HWPICK_OP(.name = "count", .dims = "bytes", HWPICK_VARIANTS(variants),                         \
              HWPICK_SWITCHES(switches), .override_variable = "TOOL_ROUTES", __VA_ARGS__)

static void reopen_with(const char *variable, const char *value)
{
    CHECK((value ? setenv(variable, value, 1) : unsetenv(variable)) == 0);
    reopen(HWPICK_PARAMS(), COUNT());
}

static bool goes(uint64_t bytes, unsigned variant, hwpick_source source)
{
    const struct hwpick_explanation *why;
    CHECK_OK(hwpick_explain(op, &why, &bytes, 1));
    bool as_said = why->variant == variant && why->source == source;
    hwpick_explanation_destroy(why);
    return as_said && hwpick_pick(op, bytes) == variant && hwpick_pick_n(op, &bytes, 1) == variant;
}

/* simd wins from 1,143 and threads from 80,000. */
static uint64_t cost_ns(unsigned variant, uint64_t bytes)
{
    const uint64_t ns[] = {1000 + bytes, 2000 + bytes / 8, 9500 + bytes / 32};
    return ns[variant];
}

static void import_costs(void)
{
    struct hwpick_timing timings[3 * 25];
    for (unsigned i = 0; i < 3 * 25; i++) {
        uint64_t bytes = UINT64_C(1) << i / 3;
        timings[i] = (struct hwpick_timing){
            {bytes}, (double)cost_ns(i % 3, bytes), i % 3 == THREADS ? 1e9 : 0, i % 3};
    }
    CHECK_OK(hwpick_op_import(op, timings, 3 * 25, sizeof *timings));
}

static void rules_and_hints(void)
{
    reopen(HWPICK_PARAMS(), COUNT());
    CHECK(hwpick_pick(op, 0) == SCALAR && hwpick_pick(op, 63) == SCALAR);
    CHECK(goes(64, SIMD, HWPICK_SOURCE_RULE) && goes((1 << 20) - 1, SIMD, HWPICK_SOURCE_RULE));
    CHECK(goes(1 << 20, THREADS, HWPICK_SOURCE_RULE) && hwpick_pick(op, UINT64_MAX) == THREADS);
    CHECK(hwpick_pick_n(NULL, NULL, 0) == 0 && hwpick_pick_n(op, NULL, 0) == SCALAR);
    CHECK(hwpick_pick_n(op, (uint64_t[]){64, 7, 7, 7}, 4) == SIMD);
    CHECK(strcmp(hwpick_op_variant_name(op, NEVER), "never") == 0);
    CHECK(!hwpick_op_variant_name(op, NEVER + 1));
    reopen(HWPICK_PARAMS(), COUNT(.hint = "threads"));
    CHECK(goes(1, THREADS, HWPICK_SOURCE_HINT));
    import_costs();
    CHECK(goes(1, SCALAR, HWPICK_SOURCE_MEASURED));
    reopen(HWPICK_PARAMS(), COUNT(.hint = "never"));
    CHECK(goes(64, SIMD, HWPICK_SOURCE_RULE));
}

static void the_ladder(void)
{
    reopen_with("TOOL_THREADS", "yes");
    import_costs();
    CHECK(goes(1, THREADS, HWPICK_SOURCE_SWITCH));
    reopen_with("HWPICK_DISPATCH", "count:simd");
    CHECK(goes(1, SIMD, HWPICK_SOURCE_OVERRIDE));
    reopen_with("TOOL_ROUTES", "*:scalar");
    CHECK(goes(1 << 30, SCALAR, HWPICK_SOURCE_OVERRIDE));
    CHECK_OK(hwpick_op_force(op, SIMD));
    CHECK(goes(1, SIMD, HWPICK_SOURCE_FORCED));
    CHECK_OK(hwpick_op_force(op, HWPICK_NO_VARIANT));
    CHECK(goes(1, SCALAR, HWPICK_SOURCE_OVERRIDE));
    reopen(HWPICK_PARAMS(.flags = HWPICK_OPEN_NO_ENVIRONMENT), COUNT());
    CHECK(goes(64, SIMD, HWPICK_SOURCE_RULE));
    reopen_with("TOOL_ROUTES", NULL);
    CHECK_OK(hwpick_op_disable(op, SIMD));
    CHECK(goes(1, THREADS, HWPICK_SOURCE_SWITCH));
    reopen_with("HWPICK_DISPATCH", "count:never");
    CHECK(goes(1, THREADS, HWPICK_SOURCE_SWITCH) && logged[HWPICK_LOG_WARNING] == 1);
    reopen_with("HWPICK_DISPATCH", NULL);
}

static void switches_and_the_log(void)
{
    static const char *const values[] = {"1", "0", "true", "false", "on", "off", "yes", "no"};
    for (int i = 0; i < 8; i++) {
        reopen_with("TOOL_THREADS", values[i]);
        CHECK(goes(1, i % 2 ? SIMD : THREADS, HWPICK_SOURCE_SWITCH));
    }
    reopen_with("TOOL_PLAIN", "1");
    CHECK(goes(1, SIMD, HWPICK_SOURCE_SWITCH) && logged[HWPICK_LOG_WARNING] == 0);
    reopen_with("TOOL_THREADS", NULL);
    CHECK(goes(64, SCALAR, HWPICK_SOURCE_SWITCH));
    CHECK(logged[HWPICK_LOG_WARNING] == 1 && logged[HWPICK_LOG_INFO] == 0);
    reopen_with("HWPICK_LOG", "off");
    CHECK(logged[HWPICK_LOG_WARNING] == 0);
    reopen_with("HWPICK_LOG", "info");
    CHECK(logged[HWPICK_LOG_WARNING] == 1 && logged[HWPICK_LOG_INFO] > 0);
    reopen_with("HWPICK_LOG", NULL);
    reopen_with("TOOL_PLAIN", "0");
    CHECK(goes(64, SIMD, HWPICK_SOURCE_RULE));
    reopen_with("TOOL_PLAIN", "perhaps");
    CHECK(goes(64, SIMD, HWPICK_SOURCE_RULE));
    reopen_with("TOOL_PLAIN", NULL);
}

static void changes_at_run_time(void)
{
    import_costs();
    CHECK(goes(500, SCALAR, HWPICK_SOURCE_MEASURED) && goes(4096, SIMD, HWPICK_SOURCE_MEASURED));
    CHECK(goes(1 << 18, THREADS, HWPICK_SOURCE_MEASURED) && hwpick_pick(op, UINT64_MAX) == THREADS);
    CHECK_OK(hwpick_op_expect_calls(op, 1));
    CHECK(goes(1 << 22, SIMD, HWPICK_SOURCE_MEASURED));
    CHECK_OK(hwpick_op_expect_calls(op, 0));
    CHECK_OK(hwpick_op_disable(op, SIMD));
    CHECK(hwpick_pick(op, 2048) == SCALAR && hwpick_pick(op, 32768) == THREADS);
    CHECK_OK(hwpick_op_enable(op, SIMD));
    CHECK_OK(hwpick_op_reject(op, THREADS, "it is wrong"));
    CHECK(!hwpick_op_eligible(op, THREADS) && goes(1 << 22, SIMD, HWPICK_SOURCE_MEASURED));
    CHECK(hwpick_op_force(op, THREADS) == HWPICK_ERR_UNAVAILABLE);
    CHECK(hwpick_op_disable(op, SCALAR) == HWPICK_ERR_INVALID);
    CHECK(hwpick_op_reject(op, SCALAR, "it is wrong") == HWPICK_ERR_INVALID);
}

static void routes_cover_every_size(void)
{
    const struct hwpick_routes *routes;
    CHECK_OK(hwpick_routes_create(op, &routes));
    CHECK(routes->dim_count == 1 && strcmp(routes->dims[0], "bytes") == 0);
    uint64_t next = 0;
    for (size_t i = 0; i < routes->route_count; i++) {
        const struct hwpick_route *route = routes->routes[i];
        CHECK(route->min[0] == next && goes(next, route->variant, route->source));
        CHECK(goes(route->max[0], route->variant, route->source));
        next = route->max[0] + 1;
    }
    CHECK(routes->route_count > 1 && next == 0);
    hwpick_routes_destroy(routes);
}

static void profiles(void)
{
    reopen_with("XDG_CACHE_HOME", "/cache");
    CHECK(strcmp(hwpick_profile_path(hw), "/cache/hwpick/tool.profile") == 0);
    reopen_with("HWPICK_PROFILE", "named.profile");
    CHECK(hwpick_profile_load(hw, NULL) == HWPICK_ERR_NOT_FOUND);
    CHECK(hwpick_profile_load_text(hw, "prose\n", 6) == HWPICK_ERR_DAMAGED);
    CHECK(hwpick_profile_load_text(hw, "hwpick-profile 9999\n", 20) == HWPICK_ERR_TOO_NEW);
    import_costs();
    CHECK_OK(hwpick_profile_save(hw, NULL));
    CHECK_OK(hwpick_profile_merge("merged.profile", (const char *[]){"named.profile"}, 1));
    reopen(HWPICK_PARAMS(), COUNT());
    CHECK(goes(500, SCALAR, HWPICK_SOURCE_MEASURED));
    reopen(HWPICK_PARAMS(), COUNT(.version = 2));
    CHECK(goes(500, SIMD, HWPICK_SOURCE_RULE));
    reopen(HWPICK_PARAMS(.profile_path = "other.profile"), COUNT());
    CHECK(goes(500, SIMD, HWPICK_SOURCE_RULE));
    CHECK_OK(hwpick_profile_load(hw, "merged.profile"));
    CHECK(goes(500, SCALAR, HWPICK_SOURCE_MEASURED));

    static char text[1 << 16];
    FILE *file = fopen("merged.profile", "r");
    CHECK(file && fread(text, 1, sizeof text - 1, file) > 0 && fclose(file) == 0);
    reopen(HWPICK_PARAMS(.profile_text = text, .flags = HWPICK_OPEN_NO_DEFAULT_PROFILE), COUNT());
    CHECK(goes(500, SCALAR, HWPICK_SOURCE_MEASURED));
}

static int prepare(struct hwpick_trial *trial)
{
    prepared = trial->sizes[0];
    return 0;
}

static int reset(struct hwpick_trial *trial)
{
    input_is_fresh = true;
    return 0;
}

static int setup(struct hwpick_trial *trial)
{
    setups[trial->variant]++;
    return 0;
}

static int run(struct hwpick_trial *trial)
{
    uint64_t bytes = trial->sizes[0];
    CHECK(trial->user == &calls && trial->variant != NEVER && setups[trial->variant] > 0);
    CHECK(bytes == prepared && input_is_fresh && bytes >= 8 && bytes <= 1 << 20 && bytes % 4 == 0);
    CHECK(trial->output_bytes == 8 && (uintptr_t)trial->output % 64 == 0);
    input_is_fresh = false;
    calls++;
    clock_ns += cost_ns(trial->variant, bytes);
    memset(trial->output, trial->variant == wrong, 8);
    trial->result = bytes;
    return 0;
}

static int fail(struct hwpick_trial *trial)
{
    trial->error = "out of paper";
    return 1;
}

static bool always_agree(const struct hwpick_trial *reference, const struct hwpick_trial *actual)
{
    return true;
}

static bool stop(void *user, const struct hwpick_progress *progress)
{
    return false;
}

static void calibrations(void)
{
    struct hwpick_workload workload = {sizeof workload, &calls, {8},   {1 << 20}, {4}, 8, run,
                                       prepare,         reset,  setup, NULL};
    reopen_with("HWPICK_PROFILE", "measured.profile");
    CHECK(hwpick_calibrate(op, HWPICK_WORKLOAD(.max = {9}, .run = fail), NULL) ==
          HWPICK_ERR_WORKLOAD);
    CHECK(strstr(hwpick_last_error(), "out of paper"));
    CHECK(hwpick_calibrate(op, &workload, HWPICK_CALIBRATE(.progress = stop)) ==
          HWPICK_ERR_CANCELLED);

    reopen_with("HWPICK_LOCK", "turns.lock");
    uint64_t start_ns = clock_ns;
    CHECK_OK(hwpick_calibrate_if_needed(op, &workload, 200 * HWPICK_MS));
    CHECK(clock_ns - start_ns < 202 * HWPICK_MS && access("turns.lock", F_OK) == 0);
    reopen(HWPICK_PARAMS(), COUNT());
    calls = 0;
    CHECK_OK(hwpick_calibrate_if_needed(op, &workload, 200 * HWPICK_MS));
    CHECK(calls == 0 && goes(800, SCALAR, HWPICK_SOURCE_MEASURED));
    CHECK(goes(1600, SIMD, HWPICK_SOURCE_MEASURED) && goes(60000, SIMD, HWPICK_SOURCE_MEASURED));
    CHECK(goes(110000, THREADS, HWPICK_SOURCE_MEASURED));

    wrong = SIMD;
    CHECK_OK(hwpick_calibrate(op, &workload, NULL));
    CHECK(logged[HWPICK_LOG_WARNING] == 1);
    CHECK_OK(hwpick_profile_save(hw, NULL));
    reopen(HWPICK_PARAMS(), COUNT());
    workload.agree = always_agree;
    CHECK_OK(hwpick_calibrate(op, &workload, NULL));
    CHECK(!hwpick_op_eligible(op, SIMD) && hwpick_pick(op, 4096) == SCALAR);
    CHECK_OK(hwpick_calibrate(op, &workload, HWPICK_CALIBRATE(.flags = HWPICK_CALIBRATE_RECHECK)));
    CHECK(goes(4096, SIMD, HWPICK_SOURCE_MEASURED));
}

static void refusals(void)
{
    static const struct hwpick_variant twins[] = {{.name = "a"}, {.name = "a"}};
    static const struct hwpick_variant garbled[] = {{.name = "a"}, {.name = "b", .when = "n >"}};
    static const struct hwpick_variant needy[] = {{.name = "a", .needs = "cpu.avx2"}};
    hwpick_op *bad;
    CHECK(hwpick_op_create(hw, &bad, HWPICK_OP(.name = "x", HWPICK_VARIANTS(twins))) ==
          HWPICK_ERR_INVALID);
    CHECK(
        hwpick_op_create(hw, &bad, HWPICK_OP(.name = "x", .dims = "n", HWPICK_VARIANTS(garbled))) ==
        HWPICK_ERR_INVALID);
    CHECK(hwpick_op_create(hw, &bad, HWPICK_OP(.name = "x", HWPICK_VARIANTS(needy))) ==
          HWPICK_ERR_INVALID);
    CHECK(hwpick_op_import(op, &(struct hwpick_timing){{1}, -1, 0, 0}, 1,
                           sizeof(struct hwpick_timing)) == HWPICK_ERR_INVALID);
    CHECK(hwpick_profile_save(hw, "/dev/null/x.profile") == HWPICK_ERR_IO);
    CHECK(strcmp(hwpick_status_name(HWPICK_ERR_NO_MEMORY), "out of memory") == 0);
}

int main(void)
{
    rules_and_hints();
    routes_cover_every_size();
    the_ladder();
    switches_and_the_log();
    changes_at_run_time();
    routes_cover_every_size();
    profiles();
    calibrations();
    refusals();
    hwpick_close(hw);
    puts("as in 0.1");
    return 0;
}
