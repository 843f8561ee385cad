/* Counts the distinct values in an array, in whichever way is faster here for its length. */
#include <hwpick.hpp>

#include <algorithm>
#include <cstdio>
#include <vector>

static size_t by_search(const uint16_t *values, size_t n)
{
    size_t count = 0;
    for (size_t i = 0; i < n; i++)
        count += std::find(values, values + i, values[i]) == values + i;
    return count;
}

int main()
try {
    auto by_table = [seen = std::vector<bool>(65536)](const uint16_t *values, size_t n) mutable {
        std::fill(seen.begin(), seen.end(), false);
        size_t count = 0;
        for (size_t i = 0; i < n; i++) {
            count += !seen[values[i]];
            seen[values[i]] = true;
        }
        return count;
    };

    hwpick::context context("distinct");
    hwpick::dispatcher<size_t(const uint16_t *, size_t)> distinct(
        context, {"distinct", "n"},
        {{"search", by_search}, {"table", by_table, hwpick::terms().when("n >= 32")}});

    // A hundred values, once each and then in no order.
    constexpr size_t most = 1024, places = 65536;
    std::vector<uint16_t> data(places + most);
    for (uint32_t i = 0; i < data.size(); i++)
        data[i] = static_cast<uint16_t>((i < 100 ? i : (i * i * 2654435761U >> 16) % 100) * 601);

    hwpick::workload work;
    work.min = {1};
    work.max = {most};
    distinct.calibrate_if_needed(
        work,
        [&](auto &variant, auto &trial) {
            // Another part of the data for each call: the CPU would learn a repeated input.
            return variant(&data[trial.input % places], trial.sizes[0]);
        },
        std::chrono::milliseconds(50));

    for (size_t n = 4; n <= most; n *= 4)
        std::printf("%4zu values, %3zu distinct: %s\n", n, distinct.select(n)(data.data(), n),
                    distinct.name_of(distinct.pick(n)));
} catch (const std::exception &failure) {
    std::fprintf(stderr, "%s\n", failure.what());
    return 1;
}
