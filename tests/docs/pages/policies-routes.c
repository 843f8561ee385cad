#include "count.h"

#include <stdio.h>

int main(void)
{
    size_t len = 4096;
#include "exporting-routes-2.block"
}
