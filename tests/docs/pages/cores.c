#include "program.h"

static void multiply(const char **job)
{
    *job = "plain";
}

static void multiply_staggered(const char **job)
{
    *job = "staggered";
}

int main(void)
{
    const char *job[1];
    hwpick_op *op;
    open_mytool();
#include "in-order-cores.block"
    assert(strcmp(*job, "staggered") == 0);
#include "routing-by-core.block"
    hwpick_op_create(hw, &op, HWPICK_OP(.name = "gemm", HWPICK_VARIANTS(variants)));
    assert(hwpick_pick(op, 0) == (hwpick_op_eligible(op, 2) ? 2 : 0));
}
