#include "operation.h"

/* `valid` says where a variant is right. `when` is only a guess at where it is fast. Learning
 * tries a variant beyond its `when` only if it has a `valid`. */
static const struct hwpick_variant variants[] = {
#ifdef HAVE_OPENBLAS
    {.name = "openblas"},
#else
    {.name = "plain"},
#endif
#ifdef HAVE_BLIS
    {.name = "blis", .when = "m * n * k > 256Ki && (m < 32 || n < 32)", .valid = "true"},
#endif
#ifdef HAVE_LIBXSMM
    /* The calls that libxsmm_sgemm() keeps: see LIBXSMM_GEMM_NO_BYPASS and LIBXSMM_MAX_MNK. */
    {.name = "libxsmm", .needs = "cpu.avx", .valid = "trans_a == 'no' && m * n * k <= 256Ki"},
#endif
    {.name = "tile16",
     .needs = TILE16_NEEDS,
     .valid = "m % 16 == 0 && n % 16 == 0 && k % 16 == 0",
     .when = "m * n * k <= 2Mi"},
};

gemm_fn *const gemm_kernels[] = {
#ifdef HAVE_OPENBLAS
    gemm_openblas,
#else
    gemm_plain,
#endif
#ifdef HAVE_BLIS
    gemm_blis,
#endif
#ifdef HAVE_LIBXSMM
    gemm_libxsmm,
#endif
    gemm_tile16,
};

const struct hwpick_op_params gemm_op_params = {
    .struct_size = sizeof gemm_op_params,
    .name = "sgemm",
    .dims = "m, n, k, trans_a:{no,yes}, trans_b:{no,yes}",
    HWPICK_VARIANTS(variants),
};

/* Each call takes its matrices from other places in this pool, at the start of a cache line. */
enum { LINE = 16, PLACES = 1 << 14, POOL = PLACES * LINE + GEMM_MAX_SIDE * GEMM_MAX_SIDE };
static _Alignas(64) float pool[POOL];

struct gemm gemm_of_trial(const struct hwpick_trial *trial)
{
    return (struct gemm){
        .m = (int)trial->sizes[GEMM_M],
        .n = (int)trial->sizes[GEMM_N],
        .k = (int)trial->sizes[GEMM_K],
        .trans_a = trial->sizes[GEMM_TRANS_A],
        .trans_b = trial->sizes[GEMM_TRANS_B],
        .a = pool + trial->input % PLACES * LINE,
        .b = pool + trial->input / PLACES % PLACES * LINE,
        .c = trial->output,
    };
}

static int prepare(struct hwpick_trial *trial)
{
    static uint32_t filled, state;
    for (; filled < POOL; filled++) {
        state = state * 1664525 + 1013904223;
        pool[filled] = (float)(state >> 8) / (1 << 24);
    }
    trial->output_bytes = trial->sizes[GEMM_M] * trial->sizes[GEMM_N] * sizeof(float);
    return 0;
}

static int run(struct hwpick_trial *trial)
{
    struct gemm call = gemm_of_trial(trial);
    return !gemm_kernels[trial->variant](&call);
}

/* A category needs no range: all of its values are tried. */
const struct hwpick_workload gemm_workload = {
    .struct_size = sizeof gemm_workload,
    .min = {1, 1, 1},
    .max = {GEMM_MAX_SIDE, GEMM_MAX_SIDE, GEMM_MAX_SIDE},
    .prepare = prepare,
    .run = run,
    .agree = hwpick_agree_floats, /* Each library adds up in its own order. */
};
