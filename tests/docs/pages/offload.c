#include "program.h"

static void on_cpu(const char **where)
{
    *where = "cpu";
}

static void on_gpu(const char **where)
{
    *where = "gpu";
}

static void replay_graph(const char **how)
{
    *how = "graph";
}

static void launch_kernels(const char **how)
{
    *how = "direct";
}

int main(void)
{
    static void (*const scan_impl[])(const char **) = {on_cpu, on_gpu, on_gpu};
    uint64_t batch_bytes = 64 << 20, patterns = 10, width = 1920, height = 1080;
    const char *batch[1], *frame[1];
    hwpick_op *scan, *adm;
    open_mytool();
    adopt("NVIDIA GeForce RTX 4090");
#include "offload.block"
    assert(strcmp(*batch, "cpu") == 0);
    puts(explain(scan, batch_bytes, patterns)->text);
#include "launch-strategy.block"
    assert(strcmp(*frame, "graph") == 0);

    struct hwpick_timing timing = {.sizes = {1, 1}, .time_ns = 1};
    assert(hwpick_op_import(scan, &timing, 1, sizeof timing) == HWPICK_OK);
    assert(hwpick_profile_save(hw, NULL) == HWPICK_OK);
}
