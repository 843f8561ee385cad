/* The product of two square matrices: a kernel with no set-up, against OpenBLAS, which packs its
 * operands first and may hand them to other threads. */
#include "case.h"

#include "stats/random.h"

#include <cblas.h>
#include <string.h>

#define MAX_ORDER 512
#define TILE_ROWS 4
#define LANES 4

enum { SMALL, OPENBLAS, OPENBLAS_THREADS };

static const struct hwpick_variant variants[] = {
    [SMALL] = {.name = "small"},
    [OPENBLAS] = {.name = "openblas", .when = "n >= 16"},
    [OPENBLAS_THREADS] = {.name = "openblas-threads",
                          .needs = "cpu.threads > 1",
                          .when = "n >= 128"},
};

static _Alignas(64) float left[MAX_ORDER * MAX_ORDER];
static _Alignas(64) float right[MAX_ORDER * MAX_ORDER];
static int all_threads;

typedef float lanes __attribute__((vector_size(LANES * sizeof(float))));

/* Keeps its sums in registers. */
static void multiply_tile(size_t n, const float *a, const float *b, float *c)
{
    lanes sums[TILE_ROWS] = {{0}};
    for (size_t k = 0; k < n; k++) {
        lanes b_row;
        memcpy(&b_row, b + k * n, sizeof b_row);
#pragma GCC unroll 4
        for (size_t row = 0; row < TILE_ROWS; row++)
            sums[row] += a[row * n + k] * b_row;
    }
#pragma GCC unroll 4
    for (size_t row = 0; row < TILE_ROWS; row++)
        memcpy(c + row * n, &sums[row], sizeof *sums);
}

static void multiply_plainly(size_t n, float *product)
{
    for (size_t row = 0; row < n; row++) {
        for (size_t column = 0; column < n; column++) {
            float sum = 0;
            for (size_t k = 0; k < n; k++)
                sum += left[row * n + k] * right[k * n + column];
            product[row * n + column] = sum;
        }
    }
}

/* The last tile of a row or column overlaps its neighbour, so there are no edge cases. */
static void multiply_small(size_t n, float *product)
{
    if (n < TILE_ROWS || n < LANES) {
        multiply_plainly(n, product);
        return;
    }
    for (size_t i = 0; i < n; i += TILE_ROWS) {
        size_t row = i + TILE_ROWS <= n ? i : n - TILE_ROWS;
        for (size_t j = 0; j < n; j += LANES) {
            size_t column = j + LANES <= n ? j : n - LANES;
            multiply_tile(n, left + row * n, right + column, product + row * n + column);
        }
    }
}

static void multiply_by_openblas(int n, int threads, float *product)
{
    if (openblas_get_num_threads() != threads)
        openblas_set_num_threads(threads);
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, left, n, right, n, 0,
                product, n);
}

/* Small whole numbers add up exactly in any order, so the variants' outputs are identical. */
static hwpick_status start(hwpick_context *context)
{
    (void)context;
    all_threads = openblas_get_num_threads();
    uint64_t state = 1;
    for (size_t i = 0; i < MAX_ORDER * MAX_ORDER; i++) {
        left[i] = (float)(1 + hwpick__random(&state) % 8);
        right[i] = (float)(1 + hwpick__random(&state) % 8);
    }
    return HWPICK_OK;
}

static int prepare(struct hwpick_trial *trial)
{
    trial->output_bytes = trial->sizes[0] * trial->sizes[0] * sizeof(float);
    return 0;
}

static int run(struct hwpick_trial *trial)
{
    if (trial->variant == SMALL)
        multiply_small(trial->sizes[0], trial->output);
    else
        multiply_by_openblas((int)trial->sizes[0], trial->variant == OPENBLAS ? 1 : all_threads,
                             trial->output);
    return 0;
}

const struct route_case sgemm_case = {
    .params = HWPICK_OP(.name = "sgemm", .dims = "n", HWPICK_VARIANTS(variants)),
    .workload = HWPICK_WORKLOAD(.min = {1}, .max = {MAX_ORDER}, .prepare = prepare, .run = run,
                                .output_bytes = sizeof left),
    .test_sizes = {72},
    .start = start,
};
