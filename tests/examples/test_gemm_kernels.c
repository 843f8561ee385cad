/* The gemm example's variants: where each is right, whose code it runs, and on which thread. */
#include "support/test.h"

#include "operation.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#define SIDE 384 /* Large enough for a library to use its threads, if it may. */
#define BYTES (sizeof(float) * 512 * 512)

static hwpick_context *context;
static hwpick_op *op;
static float *inputs; /* Two matrices of BYTES each, in pages of their own. */
static float product[BYTES / sizeof(float)], expected[BYTES / sizeof(float)];

static int start(void **state)
{
    (void)state;
    inputs = mmap(NULL, 2 * BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (inputs == MAP_FAILED)
        return 1;
    for (uint32_t i = 0; i < 2 * BYTES / sizeof *inputs; i++)
        inputs[i] = (float)(1 + (i * i * 2654435761U >> 28));
    return hwpick_open(&context, HWPICK_PARAMS(.flags = HWPICK_OPEN_NO_ENVIRONMENT)) ||
           hwpick_op_create(context, &op, &gemm_op_params);
}

static int finish(void **state)
{
    (void)state;
    hwpick_close(context);
    return munmap(inputs, 2 * BYTES);
}

static unsigned variant_or_skip(const char *name)
{
    for (unsigned variant = 0; hwpick_op_variant_name(op, variant); variant++) {
        if (strcmp(hwpick_op_variant_name(op, variant), name) == 0 &&
            hwpick_op_eligible(op, variant))
            return variant;
    }
    skip();
    return 0;
}

static struct gemm call_of(int m, int n, int k, unsigned transposes)
{
    return (struct gemm){
        m, n, k, transposes & 1, transposes >> 1, inputs, inputs + BYTES / sizeof *inputs, product};
}

/* Also whether it keeps within its output. */
static bool is_right(gemm_fn *kernel, struct gemm call)
{
    size_t bytes = sizeof(float) * (size_t)(call.m * call.n) + 4096;
    memset(product, 0xff, bytes);
    memset(expected, 0xff, bytes);
    bool ran = kernel(&call);
    call.c = expected;
    return ran && gemm_plain(&call) && memcmp(product, expected, bytes) == 0;
}

static void plain_gives_a_known_product(void **state)
{
    (void)state;
    const float a[2][6] = {{1, 4, 2, 5, 3, 6}, {1, 2, 3, 4, 5, 6}};
    const float b[2][6] = {{7, 9, 11, 8, 10, 12}, {7, 8, 9, 10, 11, 12}};
    const float c[] = {58, 139, 64, 154};
    for (unsigned i = 0; i < 4; i++) {
        assert_true(
            gemm_plain(&(struct gemm){2, 2, 3, i & 1, i >> 1, a[i & 1], b[i >> 1], product}));
        assert_memory_equal(product, c, sizeof c);
    }
}

static bool routed(const struct gemm *call)
{
    return gemm_routed(op, call);
}

static void a_forced_variant_gets_only_calls_for_which_it_is_right(void **state)
{
    (void)state;
    static const int shapes[][3] = {{1, 1, 1},    {16, 16, 16}, {17, 16, 16},  {16, 18, 16},
                                    {16, 16, 20}, {5, 31, 9},   {32, 48, 272}, {64, 64, 64}};
    for (unsigned variant = 0; hwpick_op_variant_name(op, variant); variant++) {
        if (!hwpick_op_eligible(op, variant))
            continue;
        assert_int_equal(hwpick_op_force(op, variant), HWPICK_OK);
        assert_int_equal(hwpick_pick_n(op, (uint64_t[]){16, 16, 16, 0, 1}, GEMM_DIMS), variant);
        for (unsigned i = 0; i < 4 * sizeof shapes / sizeof *shapes; i++) {
            const int *shape = shapes[i / 4];
            assert_true(is_right(routed, call_of(shape[0], shape[1], shape[2], i % 4)));
        }
    }
}

static void tile16_is_wrong_unless_each_size_is_a_multiple_of_16(void **state)
{
    (void)state;
    variant_or_skip("tile16");
    assert_true(is_right(gemm_tile16, call_of(16, 16, 16, 0)));
    assert_false(is_right(gemm_tile16, call_of(17, 16, 16, 0)));
    assert_false(is_right(gemm_tile16, call_of(16, 18, 16, 0)));
    assert_false(is_right(gemm_tile16, call_of(16, 16, 20, 0)));
}

static void libxsmm_falls_back_to_nothing(void **state)
{
    (void)state;
    struct gemm transposed = call_of(8, 8, 8, 1);
    assert_false(gemm_kernels[variant_or_skip("libxsmm")](&transposed));
}

/* The inputs are made unreadable, so the first read of each page shows whose code is at work. */
static struct {
    pthread_t caller;
    size_t page_bytes;
    atomic_uint count, on_other_threads;
    void *code[2 * BYTES / 4096];
} reads;

static void *instruction_of(const ucontext_t *interrupted)
{
    void *address = NULL;
#if defined(__linux__) && defined(__x86_64__)
    memcpy(&address, &interrupted->uc_mcontext.gregs[REG_RIP], sizeof address);
#elif defined(__linux__) && defined(__aarch64__)
    memcpy(&address, &interrupted->uc_mcontext.pc, sizeof address);
#else
    (void)interrupted;
#endif
    return address;
}

static void note_read(int number, siginfo_t *fault, void *interrupted)
{
    size_t offset = (uintptr_t)fault->si_addr - (uintptr_t)inputs;
    if (offset >= 2 * BYTES) {
        signal(number, SIG_DFL);
        return;
    }
    reads.on_other_threads += !pthread_equal(pthread_self(), reads.caller);
    reads.code[reads.count++ % (sizeof reads.code / sizeof *reads.code)] =
        instruction_of(interrupted);
    mprotect((char *)inputs + offset - offset % reads.page_bytes, reads.page_bytes, PROT_READ);
}

/* `file` is part of the path of the library that must do all the reading. */
static void check_readers(const char *name, int side, const char *file)
{
    gemm_fn *kernel = gemm_kernels[variant_or_skip(name)];
    struct gemm call = call_of(side, side, side, 0);
    struct sigaction noting = {.sa_sigaction = note_read, .sa_flags = SA_SIGINFO}, before;
    reads.caller = pthread_self();
    reads.page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    reads.count = reads.on_other_threads = 0;
    assert_int_equal(sigaction(SIGSEGV, &noting, &before), 0);
    assert_int_equal(mprotect(inputs, 2 * BYTES, PROT_NONE), 0);
    bool ran = kernel(&call);
    assert_int_equal(mprotect(inputs, 2 * BYTES, PROT_READ), 0);
    assert_int_equal(sigaction(SIGSEGV, &before, NULL), 0);

    assert_true(ran && reads.count >= 2);
    assert_int_equal(reads.on_other_threads, 0);
    if (!reads.code[0])
        skip();
    for (unsigned i = 0; i < reads.count; i++) {
        Dl_info place;
        const char *reader = dladdr(reads.code[i], &place) ? place.dli_fname : "generated code";
        if (!strstr(reader, file))
            fail_msg("%s ran %s", name, reader);
    }
}

static void openblas_runs_its_own_code_on_this_thread(void **state)
{
    (void)state;
    check_readers("openblas", SIDE, "openblas");
}

static void blis_runs_its_own_code_on_this_thread(void **state)
{
    (void)state;
    check_readers("blis", SIDE, "libblis");
}

static void libxsmm_runs_its_own_code_on_this_thread(void **state)
{
    (void)state;
    check_readers("libxsmm", 64, "generated code");
}

int main(void)
{
    /* BLIS reads this at its first call. OpenBLAS has a thread for each CPU without being asked. */
    setenv("BLIS_NUM_THREADS", "2", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plain_gives_a_known_product),
        cmocka_unit_test(a_forced_variant_gets_only_calls_for_which_it_is_right),
        cmocka_unit_test(tile16_is_wrong_unless_each_size_is_a_multiple_of_16),
        cmocka_unit_test(libxsmm_falls_back_to_nothing),
        cmocka_unit_test(openblas_runs_its_own_code_on_this_thread),
        cmocka_unit_test(blis_runs_its_own_code_on_this_thread),
        cmocka_unit_test(libxsmm_runs_its_own_code_on_this_thread),
    };
    return cmocka_run_group_tests(tests, start, finish);
}
