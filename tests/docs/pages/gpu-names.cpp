#include <hwpick.h>

#define __shared__ static

int main()
{
#include "capabilities.block"
}
