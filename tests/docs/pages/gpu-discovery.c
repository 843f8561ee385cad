#include "program.h"

static int device = -1;

static void cudaSetDevice(int ordinal)
{
    device = ordinal;
}

int main(void)
{
    hwpick_open(&hw, HWPICK_PARAMS(.flags = HWPICK_OPEN_DRY_RUN));
#include "finding-gpus.block"
    assert(device == 0);
}
