#include "program.h"

static count_fn *const count_impl[] = {count_scalar, count_avx2};
static char data[256], scratch[256];

static size_t decompress(void *out, size_t room, const void *in, size_t bytes)
{
    memcpy(out, in, bytes);
    return bytes;
}

#include "calibration.block"
#include "workloads.block"

/* Each reading takes 50 microseconds, so a busy machine cannot use the budget up. */
static uint64_t now_ns(void *clock_ns)
{
    return *(uint64_t *)clock_ns += 50000;
}

static void sleep_ns(void *clock_ns, uint64_t duration_ns)
{
    *(uint64_t *)clock_ns += duration_ns;
}

static int require_k_within_n(struct hwpick_trial *trial)
{
    trial->result = 0;
    return trial->sizes[1] > trial->sizes[0];
}

int main(void)
{
    static const struct hwpick_variant variants[] = {{.name = "scalar"}, {.name = "avx2"}};
    uint64_t clock_ns = 0;
    hwpick_op *count;
    hwpick_open(&hw, HWPICK_PARAMS(.app = "mytool", .now_ns = now_ns, .sleep_ns = sleep_ns,
                                   .clock_user = &clock_ns));
    hwpick_op_create(hw, &count,
                     HWPICK_OP(.name = "count", .dims = "bytes", HWPICK_VARIANTS(variants)));
#include "calibration-2.block"
    assert(explain(count, 100, 0)->source == HWPICK_SOURCE_MEASURED);

#include "which-calls.block"
    hwpick_op *top;
    hwpick_op_create(hw, &top, HWPICK_OP(.name = "top", .dims = "n, k", HWPICK_VARIANTS(variants)));
    struct hwpick_workload workloads[] = {*by_range, *by_list};
    for (int i = 0; i < 2; i++) {
        workloads[i].run = require_k_within_n;
        assert(hwpick_calibrate(top, &workloads[i],
                                HWPICK_CALIBRATE(.budget_ns = 50 * HWPICK_MS)) == 0);
    }

    struct hwpick_trial right = {.sizes = {2}, .output = data, .output_bytes = 2};
    struct hwpick_trial wrong = {.sizes = {2}, .output = "no", .output_bytes = 2};
    assert(agree(&right, &right) && !agree(&right, &wrong));
}
