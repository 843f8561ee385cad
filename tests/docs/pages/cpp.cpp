#include <algorithm>
#include <cassert>
#include <hwpick.hpp>
#include <string>

static size_t count_scalar(const char *text, size_t n)
{
    return std::count(text, text + n, '\n');
}
static const auto count_avx2 = count_scalar;

int main()
{
    struct {
        size_t (*count)(const char *, size_t) = count_scalar;
    } pool;
    const char *text = "one\ntwo\n";
    size_t length = 8;
#include "c.block"
    assert(lines == 2);
    {
        std::string text(256, '\n');
#include "calibration.block"
    }
    assert(count.select(length)(text, length) == 2);
    lines = 0;
#include "learning-from-live-calls.block"
    assert(lines == 2);
}
