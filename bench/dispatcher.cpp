/* A call through hwpick::dispatcher, beside a C pick and a call from a table. The variants do next
 * to nothing, which is the worst case for the ratio. */
#include <hwpick.hpp>

extern "C" {
#include "stats/random.h"
#include "timing.h"
}

#include <cstdio>

#define ALIGNED __attribute__((noinline, aligned(64)))

namespace
{

/* More random sizes than a branch predictor can learn. */
constexpr unsigned CALLS = 1 << 16, RANGES = 3, ROUNDS = 21, SLICE_NS = 1000000;
constexpr double TARGET = 1.1;

using signature = uint64_t(uint64_t);
using size_list = std::vector<uint32_t>;
using loop = std::function<uint64_t()>;

struct identity {
    uint64_t operator()(uint64_t size) const
    {
        return size;
    }
};

/* The empty assembly keeps the compiler from learning anything about the body. */
uint64_t work(uint64_t size, uint64_t addend)
{
    __asm__ volatile("" : "+r"(size) : : "memory");
    return size + addend;
}

template <uint64_t Addend> ALIGNED uint64_t plain(uint64_t size)
{
    return work(size, Addend);
}

/* Each has code of its own, as the functions do, or the call would be easier to predict. */
template <uint64_t Addend> auto closure()
{
    return [zero = uint64_t{0}](uint64_t size) { return work(size + zero, Addend); };
}

signature *const table[RANGES] = {plain<0>, plain<1>, plain<2>};

ALIGNED uint64_t c_entry(const hwpick_op *op, uint64_t size)
{
    return table[hwpick_pick(op, size)](size);
}

template <class Call> ALIGNED uint64_t sum_calls(const size_list &sizes, const Call &call)
{
    uint64_t sum = 0;
    for (const uint32_t size : sizes)
        sum += call(size);
    return sum;
}

template <class Sizer, class A, class B, class C>
hwpick::dispatcher<signature, Sizer> create(const hwpick::context &context, A a, B b, C c)
{
    return {context,
            {"bench", "x"},
            identity(),
            {{"0", a},
             {"1", b, hwpick::terms().when("x >= 64")},
             {"2", c, hwpick::terms().when("x >= 1Ki")}}};
}

void run(void *user, unsigned contender, uint64_t calls)
{
    for (uint64_t i = 0; i < calls; i++)
        static_cast<loop *>(user)[contender]();
}

/* Sets both kinds of variant in one form of dispatcher beside `c_pick`. */
template <class Sizer, class CPick>
bool race(const std::string &name, const size_list &sizes, CPick c_pick)
{
    hwpick::params settings;
    settings.flags = HWPICK_OPEN_NO_ENVIRONMENT;
    const hwpick::context context(settings);
    const auto functions = create<Sizer>(context, plain<0>, plain<1>, plain<2>);
    const auto closures = create<Sizer>(context, closure<0>(), closure<1>(), closure<2>());
    const auto in_c = [c_pick, op = functions.get()](uint64_t size) { return c_pick(op, size); };
    loop loops[] = {[&] { return sum_calls(sizes, in_c); },
                    [&] { return sum_calls(sizes, functions); },
                    [&] { return sum_calls(sizes, closures); }};
    if (loops[1]() != loops[0]() || loops[2]() != loops[0]())
        throw std::logic_error("the dispatcher and the C pick chose differently");

    double ns[3];
    bench_compare(run, loops, 3, ROUNDS, SLICE_NS, ns);
    std::printf("%s: C %.2f ns, functions %.2f ns, capturing lambdas %.2f ns\n", name.c_str(),
                ns[0] / CALLS, ns[1] / CALLS, ns[2] / CALLS);
    const bool met = bench_verdict((name + ", functions / C").c_str(), ns[1] / ns[0], TARGET);
    return bench_verdict((name + ", lambdas / C").c_str(), ns[2] / ns[0], TARGET) && met;
}

/* The inlined form meets an inlined pick, and the erased form a pick in a function of its own. */
bool race_both(const std::string &kind, const size_list &sizes)
{
    const bool met = race<identity>("inlined, " + kind, sizes, [](const hwpick_op *op, uint64_t x) {
        return table[hwpick_pick(op, x)](x);
    });
    return race<void>("erased, " + kind, sizes,
                      [](const hwpick_op *op, uint64_t x) { return c_entry(op, x); }) &&
           met;
}

} // namespace

int main()
try {
    size_list sizes(CALLS, 256);
    const bool met = race_both("fixed", sizes);
    uint64_t seed = 1;
    for (uint32_t &size : sizes)
        size = 16u << 4 * (hwpick__random(&seed) % RANGES);
    return race_both("random", sizes) && met ? 0 : 1;
} catch (const std::exception &failure) {
    std::fprintf(stderr, "%s\n", failure.what());
    return 2;
}
