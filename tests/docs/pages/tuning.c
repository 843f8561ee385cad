#include "program.h"

static double time_kernel(int64_t rows, int64_t tile)
{
    return 1.0 + (double)(llabs(rows - 64) + llabs(tile - 4));
}

int main(void)
{
    hwpick_tuner *tuner;
    const struct hwpick_config *config;
    const struct hwpick_tuning *result;
    open_mytool();
#include "in-a-program.block"
    assert(result->best->numbers[0] == 64 && result->best->numbers[1] == 4);
}
