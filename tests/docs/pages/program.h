/* What every page's program starts with. */
#include <assert.h>
#include <hwpick.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static hwpick_context *hw;

static inline void open_mytool(void)
{
    assert(hwpick_open(&hw, HWPICK_PARAMS(.app = "mytool")) == HWPICK_OK);
}

static inline void adopt(const char *name)
{
    assert(hwpick_gpu_adopt(hw, HWPICK_EVIDENCE(.name = name), 1U << HWPICK_API_CUDA, "1") ==
           HWPICK_OK);
}

static inline const struct hwpick_explanation *explain(hwpick_op *op, uint64_t x, uint64_t y)
{
    const struct hwpick_explanation *explanation;
    assert(hwpick_explain(op, &explanation, (uint64_t[]){x, y}, y ? 2 : 1) == HWPICK_OK);
    return explanation;
}

typedef size_t count_fn(const char *text, size_t len);

static inline size_t count_scalar(const char *text, size_t len)
{
    size_t lines = 0;
    for (size_t i = 0; i < len; i++)
        lines += text[i] == '\n';
    return lines;
}
#define count_avx2 count_scalar
#define count_threads count_scalar
