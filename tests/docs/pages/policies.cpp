#include "reduce.hpp"

template <int threads, int items, auto algorithm> static void launch_reduce(float *, float *)
{
    static_assert(items == 24 && algorithm == reduce_policy::kind_of_algorithm::warp);
}

int main()
{
    float in[1], out[1];
#include "exporting-a-table-2.block"
}
