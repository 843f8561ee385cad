/* A call through hwpick::dispatcher, beside a C pick and a call from a table, and one that learns
 * beside one that does not. The variants do next to nothing, the worst case for the ratio. */
#include <hwpick.hpp>

extern "C" {
#include "stats/random.h"
#include "timing.h"
}

#include <cstdio>

#define ALIGNED __attribute__((noinline, aligned(64)))
#define INLINED inline __attribute__((always_inline))

namespace
{

/* More random sizes than a branch predictor can learn. */
constexpr unsigned CALLS = 1 << 16, RANGES = 3, ROUNDS = 21, SLICE_NS = 1000000;
constexpr double TARGET = 1.1, LEARNING_TARGET_NS = 2;

using signature = uint64_t(uint64_t);
using size_list = std::vector<uint32_t>;
using loop = std::function<uint64_t()>;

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

INLINED uint64_t call(const hwpick::operation &op, uint64_t size)
{
    return table[hwpick_pick(op.get(), size)](size);
}

INLINED uint64_t call(const hwpick::dispatcher<signature> &op, uint64_t size)
{
    return op.select(size)(size);
}

struct learner {
    hwpick::dispatcher<signature> op;
};

INLINED uint64_t call(const learner &each, uint64_t size)
{
    return each.op.learning(size)(size);
}

template <class Op> ALIGNED uint64_t sum_calls(const size_list &sizes, const Op &op)
{
    uint64_t sum = 0;
    for (const uint32_t size : sizes)
        sum += call(op, size);
    return sum;
}

template <class A, class B, class C>
hwpick::dispatcher<signature> create(const hwpick::context &context, A a, B b, C c)
{
    return {context,
            {"bench", "x"},
            {{"0", a},
             {"1", b, hwpick::terms().when("x >= 64")},
             {"2", c, hwpick::terms().when("x >= 1Ki")}}};
}

void run(void *user, unsigned contender, uint64_t calls)
{
    for (uint64_t i = 0; i < calls; i++)
        static_cast<loop *>(user)[contender]();
}

hwpick::context isolated()
{
    hwpick::params settings;
    settings.flags = HWPICK_OPEN_NO_ENVIRONMENT;
    return hwpick::context(settings);
}

bool race(const std::string &name, const size_list &sizes)
{
    const hwpick::context context = isolated();
    const char *const kinds[] = {"functions", "lambdas", "second copies of those lambdas"};
    const hwpick::dispatcher<signature> dispatchers[] = {
        create(context, plain<0>, plain<1>, plain<2>),
        create(context, closure<0>(), closure<1>(), closure<2>()),
        create(context, closure<0>(), closure<1>(), closure<2>())};

    std::vector<loop> loops{[&] { return sum_calls<hwpick::operation>(sizes, dispatchers[0]); }};
    for (const auto &each : dispatchers) {
        loops.emplace_back([&] { return sum_calls(sizes, each); });
        if (loops.back()() != loops[0]())
            throw std::logic_error("the dispatcher and the C pick chose differently");
    }

    double ns[1 + std::size(kinds)];
    bench_compare(run, loops.data(), std::size(ns), ROUNDS, SLICE_NS, ns);
    std::printf("%s sizes: C %.2f ns\n", name.c_str(), ns[0] / CALLS);
    bool met = true;
    for (size_t i = 0; i < std::size(kinds); i++)
        met &= bench_verdict((name + ", " + kinds[i] + " / C").c_str(), ns[1 + i] / ns[0], TARGET);
    return met;
}

/* Both call one operation, and so follow the same routes wherever learning takes them. */
bool race_learning(const std::string &name, const size_list &sizes)
{
    const learner each{create(isolated(), plain<0>, plain<1>, plain<2>)};
    loop loops[] = {[&] { return sum_calls(sizes, each.op); },
                    [&] { return sum_calls(sizes, each); }};
    double ns[std::size(loops)];
    bench_compare(run, loops, std::size(ns), ROUNDS, SLICE_NS, ns);
    if (!each.op.live_totals().timed_calls)
        throw std::logic_error("no call was timed");
    std::printf("%s sizes: select %.2f ns, learning %.2f ns\n", name.c_str(), ns[0] / CALLS,
                ns[1] / CALLS);
    return bench_verdict((name + ", learning - select, ns").c_str(), (ns[1] - ns[0]) / CALLS,
                         LEARNING_TARGET_NS);
}

} // namespace

int main()
try {
    size_list sizes(CALLS, 256);
    bool met = race("fixed", sizes);
    met &= race_learning("fixed", sizes);
    uint64_t seed = 1;
    for (uint32_t &size : sizes)
        size = 16u << 4 * (hwpick__random(&seed) % RANGES);
    met &= race("random", sizes);
    met &= race_learning("random", sizes);
    return met ? 0 : 1;
} catch (const std::exception &failure) {
    std::fprintf(stderr, "%s\n", failure.what());
    return 2;
}
