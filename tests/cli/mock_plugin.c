/* A plug-in whose costs are formulas. MOCK_FAULT makes it misbehave in its operation "sum"; its
 * operations "before" and "after" always work. */
#include <hwpick/plugin.h>

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PLAIN, WIDE, RISKY };

static bool fault_is(const char *name)
{
    const char *fault = getenv("MOCK_FAULT");
    return fault && strcmp(fault, name) == 0;
}

/* "wide" overtakes "plain" at 1000, and "risky" overtakes "wide" at 100000. */
static int run_well(struct hwpick_trial *trial)
{
    static const double fixed_ns[] = {[PLAIN] = 100, [WIDE] = 6100, [RISKY] = 156100};
    static const double each_ns[] = {[PLAIN] = 8, [WIDE] = 2, [RISKY] = 0.5};
    trial->time_ns = fixed_ns[trial->variant] + each_ns[trial->variant] * (double)trial->sizes[0];
    trial->result = trial->sizes[0] * 3;
    return 0;
}

static void misbehave(struct hwpick_trial *trial)
{
    if (fault_is("abort") || fault_is("two"))
        abort();
    if (fault_is("exit"))
        exit(0);
    if (fault_is("wrong"))
        trial->result++;
    if (fault_is("hang")) {
        puts("hanging");
        for (;;)
            pause();
    }
}

static int run_sum(struct hwpick_trial *trial)
{
    run_well(trial);
    if (trial->variant == RISKY && trial->sizes[0] > 50000)
        misbehave(trial);
    if ((trial->variant == PLAIN && fault_is("reference")) ||
        (trial->variant == WIDE && fault_is("two")))
        abort();
    return 0;
}

static int prepare_sum(struct hwpick_trial *trial)
{
    if (fault_is("prepare") && trial->sizes[0] > 50000)
        abort();
    return 0;
}

static int set_up_sum(struct hwpick_trial *trial)
{
    if (fault_is("setup") && trial->variant == RISKY)
        abort();
    return 0;
}

const struct hwpick_plugin *hwpick_plugin_v1(void)
{
    static struct hwpick_variant variants[] = {
        {.name = "plain"}, {.name = "wide"}, {.name = "risky"}};
    static const char *const names[] = {"before", "sum", "after"};
    static struct hwpick_op_params params[3];
    static struct hwpick_workload workloads[3];
    static struct hwpick_plugin_op ops[3];
    static const struct hwpick_plugin plugin = {sizeof plugin, "mock", HWPICK_PLUGIN_OPS(ops)};

    puts("chatter from the plug-in");
    if (fault_is("locale") && setlocale(LC_ALL, ""))
        printf("a half is %.1f\n", 0.5);
    if (fault_is("load"))
        abort();
    if (fault_is("rule"))
        variants[WIDE].when = "itmes > 3";
    for (size_t i = 0; i < plugin.op_count; i++) {
        params[i] = *HWPICK_OP(.name = names[i], .dims = "items", HWPICK_VARIANTS(variants));
        workloads[i] = *HWPICK_WORKLOAD(.min = {1}, .max = {1 << 24}, .run = run_well);
        ops[i] = (struct hwpick_plugin_op){&params[i], &workloads[i]};
    }
    workloads[1].run = run_sum;
    workloads[1].prepare = prepare_sum;
    workloads[1].setup = set_up_sum;
    return fault_is("null") ? NULL : &plugin;
}
