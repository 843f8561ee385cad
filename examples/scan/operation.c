#include "operation.h"

#include "gpu.h"
#include "pool.h"

#include <stdio.h>

enum { SCALAR, NEON, AVX2, AVX512, THREADS, NEON_THREADS, AVX2_THREADS, AVX512_THREADS };
enum { CPU_VARIANTS = AVX512_THREADS + 1, OPENCL = CPU_VARIANTS, CUDA, VARIANTS };

/* The rules are guesses that serve until calibration: the vector filter clogs when its eight
 * buckets hold too many patterns, and threads take some microseconds to wake. */
#define FEW_PATTERNS "patterns <= 48"
#define LONG_TEXT "bytes >= 512Ki"
/* Says that a rule is no guard, so that learning may try the variant beyond it. */
#define ANY_JOB .valid = "true"

static const struct hwpick_variant variants[VARIANTS] = {
    [SCALAR] = {.name = "scalar"},
    [NEON] = {.name = "neon", .needs = "cpu.neon", .when = FEW_PATTERNS, ANY_JOB},
    [AVX2] = {.name = "avx2", .needs = "cpu.avx2", .when = FEW_PATTERNS, ANY_JOB},
    [AVX512] = {.name = "avx512", .needs = "cpu.avx512bw", .when = FEW_PATTERNS, ANY_JOB},
    [THREADS] = {.name = "threads", .needs = "cpu.threads > 1", .when = LONG_TEXT, ANY_JOB},
    [NEON_THREADS] = {.name = "neon-threads",
                      .needs = "cpu.neon && cpu.threads > 1",
                      .when = FEW_PATTERNS " && " LONG_TEXT,
                      ANY_JOB},
    [AVX2_THREADS] = {.name = "avx2-threads",
                      .needs = "cpu.avx2 && cpu.threads > 1",
                      .when = FEW_PATTERNS " && " LONG_TEXT,
                      ANY_JOB},
    [AVX512_THREADS] = {.name = "avx512-threads",
                        .needs = "cpu.avx512bw && cpu.threads > 1",
                        .when = FEW_PATTERNS " && " LONG_TEXT,
                        ANY_JOB},
    /* hwpick_offload_create() gives these the rule of the GPU's tier. With no `valid`, learning
     * starts no driver for a job below it. */
    [OPENCL] = {.name = "opencl", .needs = "gpu.opencl"},
    [CUDA] = {.name = "cuda", .needs = "gpu.cuda"},
};

/* Another architecture's rows stay empty: their needs never hold, so nothing picks them. */
static const struct {
    kernel_fn *kernel;
    bool threaded;
} implementations[CPU_VARIANTS] = {
    [SCALAR] = {count_scalar, false}, [THREADS] = {count_scalar, true},
#if defined(__x86_64__)
    [AVX2] = {count_avx2, false},     [AVX2_THREADS] = {count_avx2, true},
    [AVX512] = {count_avx512, false}, [AVX512_THREADS] = {count_avx512, true},
#elif defined(__aarch64__)
    [NEON] = {count_neon, false},     [NEON_THREADS] = {count_neon, true},
#endif
};

const struct hwpick_op_params scan_op_params = {
    .struct_size = sizeof scan_op_params,
    .name = "scan",
    .dims = "bytes, patterns",
    .variants = variants,
    .variant_count = CPU_VARIANTS,
    .variant_size = sizeof *variants,
};

static enum device_api api_of(unsigned variant)
{
    return variant == CUDA ? DEVICE_CUDA : DEVICE_OPENCL;
}

hwpick_status scan_create_op(hwpick_context *context, hwpick_op **op)
{
    struct hwpick_op_params params = scan_op_params;
    params.variant_count = VARIANTS;
    hwpick_status status = hwpick_offload_create(context, op, &params);
    if (status == HWPICK_OK)
        scan_allow_gpu(*op, true);
    return status;
}

/* Both changes hold even if they run out of memory. */
void scan_allow_gpu(hwpick_op *op, bool allowed)
{
    for (unsigned variant = CPU_VARIANTS; variant < VARIANTS; variant++) {
        if (allowed && device_api_is_built(api_of(variant)))
            hwpick_op_enable(op, variant);
        else
            hwpick_op_disable(op, variant);
    }
}

bool scan_has_gpu(hwpick_op *op)
{
    return hwpick_op_eligible(op, OPENCL) || hwpick_op_eligible(op, CUDA);
}

/* Unlike the number of CPUs, `threads` respects affinity and a container's quota. */
hwpick_status scan_use_machine(hwpick_context *context)
{
    const struct hwpick_cpu *cpu;
    hwpick_status status = hwpick_cpu_describe(context, &cpu);
    if (status == HWPICK_OK)
        pool_set_threads((unsigned)cpu->threads);
    return status;
}

const char *scan_start_variant(unsigned variant)
{
    if (variant >= CPU_VARIANTS)
        return gpu_start(api_of(variant));
    if (implementations[variant].threaded)
        pool_start();
    return NULL;
}

const char *scan_try_variant(unsigned variant, const struct job *job, uint64_t *matches)
{
    if (variant >= CPU_VARIANTS)
        return gpu_count(api_of(variant), job, matches);
    kernel_fn *kernel = implementations[variant].kernel;
    *matches = implementations[variant].threaded ? pool_count(kernel, job) : kernel(job);
    return NULL;
}

/* Both APIs lead to the same device, so neither is trusted after a failure of one. */
bool scan_retire_failed_gpu(hwpick_op *op)
{
    for (unsigned variant = CPU_VARIANTS; variant < VARIANTS; variant++) {
        const char *error = gpu_error(api_of(variant));
        if (error && hwpick_op_eligible(op, variant)) {
            fprintf(stderr, "scan: warning: %s failed, so the CPU takes over: %s\n",
                    variants[variant].name, error);
            scan_allow_gpu(op, false);
            return true;
        }
    }
    return false;
}

uint64_t scan_with_variant(hwpick_op *op, unsigned variant, const struct job *job)
{
    uint64_t matches;
    for (; scan_try_variant(variant, job, &matches); variant = scan_pick(op, job))
        scan_retire_failed_gpu(op);
    return matches;
}

uint64_t scan_and_learn(hwpick_op *op, const struct job *job)
{
    struct hwpick_call call;
    uint64_t matches, sizes[] = {job->starts, job->matcher->pattern_count};
    unsigned variant = hwpick_begin(op, sizes, 2, NULL, &call);
    if (!scan_try_variant(variant, job, &matches)) {
        hwpick_end(&call);
        return matches;
    }
    hwpick_abandon(&call);
    scan_retire_failed_gpu(op);
    return scan_with_variant(op, scan_pick(op, job), job);
}
