#include "program.h"

enum { SCALAR, SVE2 };

int main(void)
{
    static const struct hwpick_variant variants[] = {{.name = "scalar"}, {"sve2", "cpu.sve2"}};
    const struct hwpick_op_params *my_op_params =
        HWPICK_OP(.name = "sum", .dims = "n", HWPICK_VARIANTS(variants));
    hwpick_op *op;
#include "capture-and-replay-2.block"
}
