#include "program.h"

#include "living-in-a-host.block"

int main(void)
{
    hwpick_op *count, *conv, *switched;
    const char *data = "one\ntwo\n";
    size_t len = strlen(data);
#include "routing.block"
    assert(count);
#include "routing-2.block"
    assert(lines == 2);
#include "dimensions-and-validity.block"
    assert(way == 2);
#include "dimensions-and-validity-2.block"
    assert(way == (allowed[2] ? 2 : 1));
#include "explanations-2.block"
#include "switches.block"
    assert(hwpick_op_create(hw, &switched,
                            HWPICK_OP(.name = "hash", .dims = "bytes", HWPICK_VARIANTS(variants),
                                      HWPICK_SWITCHES(switches))) == HWPICK_OK);
    assert(hwpick_open(&hw, HWPICK_PARAMS(.log = warn)) == HWPICK_OK);
}
