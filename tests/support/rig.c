#include "support/rig.h"

#include "stats/random.h"

#include <math.h>

static const struct hwpick_explanation *latest_explanation;

/* Noise comes in stretches, as it does on a real machine: each reading of the clock starts one. */
static uint64_t rig_now_ns(void *user)
{
    struct rig *rig = user;
    rig->slowdown = 1 + rig->noise * hwpick__random_unit(&rig->seed);
    if (hwpick__random_unit(&rig->seed) < rig->stall_chance)
        rig->slowdown *= 3 + 17 * hwpick__random_unit(&rig->seed);
    return (uint64_t)rig->now_ns;
}

static void rig_sleep_ns(void *user, uint64_t duration_ns)
{
    struct rig *rig = user;
    rig->now_ns += (double)duration_ns;
}

hwpick_status rig_try_open(struct rig *rig, struct hwpick_params open,
                           const struct hwpick_op_params *params)
{
    open.struct_size = sizeof open;
    open.log = record_log;
    open.log_user = &rig->log;
    open.now_ns = rig_now_ns;
    open.sleep_ns = rig_sleep_ns;
    open.clock_user = rig;
    open.lock_path = "rig.lock";
    hwpick_status status = hwpick_open(&rig->context, &open);
    return status == HWPICK_OK ? hwpick_op_create(rig->context, &rig->op, params) : status;
}

void rig_open(struct rig *rig, const struct hwpick_op_params *params)
{
    assert_ok(rig_try_open(rig, (struct hwpick_params){.app = "rig", .profile_path = "rig.profile"},
                           params));
}

void rig_close(struct rig *rig)
{
    hwpick_explanation_destroy(latest_explanation);
    latest_explanation = NULL;
    hwpick_close(rig->context);
    rig->context = NULL;
}

int rig_run(struct hwpick_trial *trial)
{
    struct rig *rig = trial->user;
    double ns = rig->cost_ns(rig, trial->variant, trial->sizes) * rig->slowdown;
    rig->last_call_ns = rig->now_ns += ns;
    rig->spent_ns[trial->variant] += ns;
    rig->calls++;
    if (ns > rig->longest_call_ns)
        rig->longest_call_ns = ns;
    if (trial->sizes[0] > rig->largest_size[trial->variant])
        rig->largest_size[trial->variant] = trial->sizes[0];
    trial->result =
        trial->sizes[0] + (rig->is_wrong && rig->is_wrong(trial->variant, trial->sizes));
    return 0;
}

double rig_regret(struct rig *rig, const uint64_t *max)
{
    enum { PROBES = 2000 };
    uint64_t seed = 1;
    double sum = 0;
    for (int i = 0; i < PROBES; i++) {
        uint64_t dims[HWPICK_MAX_DIMS] = {0};
        for (size_t axis = 0; axis < HWPICK_MAX_DIMS && max[axis]; axis++)
            dims[axis] = (uint64_t)pow((double)max[axis], hwpick__random_unit(&seed));
        double best = INFINITY;
        for (unsigned variant = 0; hwpick_op_variant_name(rig->op, variant); variant++)
            if (hwpick_op_eligible(rig->op, variant))
                best = fmin(best, rig->cost_ns(rig, variant, dims));
        sum += log(rig->cost_ns(rig, hwpick_pick_n(rig->op, dims, HWPICK_MAX_DIMS), dims) / best);
    }
    return exp(sum / PROBES);
}

const struct hwpick_explanation *rig_explain(struct rig *rig, uint64_t size)
{
    hwpick_explanation_destroy(latest_explanation);
    assert_ok(hwpick_explain(rig->op, &latest_explanation, &size, 1));
    assert_int_equal(latest_explanation->variant, hwpick_pick(rig->op, size));
    return latest_explanation;
}

void rig_import(struct rig *rig, uint64_t max, unsigned variants)
{
    struct hwpick_timing timings[RIG_VARIANTS * 64];
    size_t count = 0;
    for (unsigned variant = 0; hwpick_op_variant_name(rig->op, variant); variant++) {
        for (uint64_t size = 1; variants >> variant & 1 && size <= max; size *= 2) {
            timings[count] = (struct hwpick_timing){.sizes = {size}, .variant = variant};
            timings[count].time_ns = rig->cost_ns(rig, variant, timings[count].sizes);
            count++;
        }
    }
    assert_ok(hwpick_op_import(rig->op, timings, count, sizeof *timings));
}
