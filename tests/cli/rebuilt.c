/* The parts of a program that test_builds.py builds and rebuilds. KERNEL is the variants' code,
 * which COST and WRONG vary; USER picks between them; HOST is main(). */
#include <dlfcn.h>
#include <hwpick.h>
#include <stdio.h>

typedef uint64_t kernel_fn(unsigned variant, uint64_t *now_ns);
kernel_fn kernel;
int use_hwpick(kernel_fn *code);

#ifdef KERNEL
uint64_t kernel(unsigned variant, uint64_t *now_ns)
{
    *now_ns += variant ? COST * 10000 : 40000;
    return 1 + variant * WRONG;
}
#endif

#ifdef USER
static uint64_t clock_ns, calls;
static kernel_fn *variants_code;

static uint64_t read_clock(void *user)
{
    (void)user;
    return clock_ns;
}

static void advance_clock(void *user, uint64_t duration_ns)
{
    (void)user;
    clock_ns += duration_ns;
}

static int run(struct hwpick_trial *trial)
{
    calls++;
    trial->result = variants_code(trial->variant, &clock_ns);
    return 0;
}

int use_hwpick(kernel_fn *code)
{
    static const struct hwpick_variant ways[] = {{.name = "a"}, {.name = "b"}};
    variants_code = code;
    hwpick_context *context;
    hwpick_op *op;
    if (hwpick_open(&context,
                    HWPICK_PARAMS(.app = "app", .now_ns = read_clock, .sleep_ns = advance_clock)) ||
        hwpick_op_create(context, &op,
                         HWPICK_OP(.name = "op", .dims = "n", HWPICK_VARIANTS(ways))) ||
        hwpick_calibrate_if_needed(op, HWPICK_WORKLOAD(.max = {64}, .run = run), 50 * HWPICK_MS))
        return 1;
    printf("%s %s", calls ? "measured" : "kept", ways[hwpick_pick(op, 32)].name);
    hwpick_close(context);
    return 0;
}
#endif

#ifdef HOST
int main(int argc, char **argv)
{
#ifdef LOADS
    kernel_fn *code = NULL;
    *(void **)&code = argc > 1 ? dlsym(dlopen(argv[1], RTLD_NOW), "kernel") : NULL;
    return use_hwpick(code);
#else
    (void)argv;
    return argc > HOST || use_hwpick(kernel);
#endif
}
#endif
