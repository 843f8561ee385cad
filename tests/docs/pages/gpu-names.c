#include "program.h"

int main(void)
{
    const char *adapter_name = "NVIDIA GeForce RTX 4090";
    uint64_t bytes = 1 << 30;
    bool use_gpu = false;
    open_mytool();
#include "gpu-names-2.block"
    assert(use_gpu);
}
