#include "program.h"

static hwpick_status declare(const char *needs, const char *when)
{
    struct hwpick_variant variants[] = {{.name = "scalar"}, {"avx2", needs, when}};
    hwpick_op *op;
    hwpick_status status = hwpick_op_create(
        hw, &op,
        HWPICK_OP(.name = "count", .dims = "bytes, patterns, dtype:{f32,f64}, density:real",
                  HWPICK_VARIANTS(variants)));
    hwpick_op_destroy(op);
    return status;
}

int main(void)
{
    char rule[200];
    FILE *rules = fopen("rules.txt", "r");
    open_mytool();
    while (fscanf(rules, " %199[^\n]", rule) == 1)
        assert(declare(NULL, rule) == HWPICK_OK);
    declare("cpu.axv2", NULL);
    puts(hwpick_last_error());
}
