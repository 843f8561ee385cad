/* Sorts bytes in one of two ways: whichever is faster on this machine for their number. */
#include <hwpick.h>
#include <stdio.h>
#include <string.h>

static void by_insertion(uint8_t *out, const uint8_t *in, size_t n) {
    for (size_t i = 0, j; i < n; out[j] = in[i++])
        for (j = i; j > 0 && out[j - 1] > in[i]; j--) out[j] = out[j - 1];
}
static void by_counting(uint8_t *out, const uint8_t *in, size_t n) {
    size_t count[256] = {0};
    for (size_t i = 0; i < n; i++) count[in[i]]++;
    for (int byte = 0; byte < 256; out += count[byte++]) memset(out, byte, count[byte]);
}
static void (*const sort[])(uint8_t *, const uint8_t *, size_t) = {by_insertion, by_counting};
static const struct hwpick_variant ways[] = {
    {.name = "insertion"}, {.name = "counting", .when = "n >= 32"} /* A guess, until measured. */};
static uint8_t data[65536 + 1024], sorted[1024];
static int run(struct hwpick_trial *trial) { /* One call, for hwpick to check and to time. */
    const uint8_t *fresh = data + trial->input % 65536; /* The CPU would learn a repeated input. */
    sort[trial->variant](trial->output, fresh, trial->output_bytes = trial->sizes[0]);
    return 0;
}

int main(void) {
    hwpick_context *hw;
    hwpick_op *op;
    for (uint32_t i = 0; i < sizeof data; i++) data[i] = (uint8_t)(i * i * 2654435761U >> 24);
    if (hwpick_open(&hw, HWPICK_PARAMS(.app = "minimal")) ||
        hwpick_op_create(hw, &op, HWPICK_OP(.name = "sort", .dims = "n", HWPICK_VARIANTS(ways))))
        return fprintf(stderr, "%s\n", hwpick_last_error()), 1;
    hwpick_calibrate_if_needed(op, HWPICK_WORKLOAD(.min = {1}, .max = {1024}, .run = run,
                                                   .output_bytes = 1024), 50 * HWPICK_MS);
    for (size_t n = 4; n <= 1024; n *= 4) {
        sort[hwpick_pick(op, n)](sorted, data, n); /* The hot path. */
        printf("%4zu bytes: %s\n", n, ways[hwpick_pick(op, n)].name);
    }
    hwpick_close(hw);
}
