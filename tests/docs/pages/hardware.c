#include "program.h"

int main(void)
{
    open_mytool();
#include "hardware-facts-2.block"
    assert(workers == 2 && !wide && strcmp(cpu->uarch, "zen2") == 0);
}
