#include "program.h"

int main(void)
{
    static const struct hwpick_variant variants[] = {{.name = "quick"}, {.name = "radix"}};
    hwpick_op *op;
#include "profiles.block"
    hwpick_op_create(hw, &op, HWPICK_OP(.name = "sort", .dims = "n", HWPICK_VARIANTS(variants)));
    assert(explain(op, 100, 0)->source == HWPICK_SOURCE_MEASURED);
}
