/* Usage: features | describe [ROOT] | file|memory|kept PROFILE own|borrowed|rules[NUMBER]
 * The number is that of a large operation. */
#include "contender.h"
#include "operation.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static hwpick_context *context;

/* A profile's timings send this size to the scalar variant, and the rules never do. */
static bool first_pick(const struct hwpick_params *params, size_t variant_count, bool measured)
{
    hwpick_op *op;
    return hwpick_open(&context, params) == HWPICK_OK &&
           create_operation(context, &op, "op0", variant_count) == HWPICK_OK &&
           (hwpick_pick(op, 128) == 0) == measured;
}

static bool first_large_pick(const struct hwpick_params *params, size_t number, bool measured)
{
    const struct large_operation *large = &large_operations[number];
    uint64_t call[HWPICK_MAX_DIMS];
    for (size_t i = 0; i < large->rank; i++)
        call[i] = 100 + i;
    hwpick_op *op;
    return hwpick_open(&context, params) == HWPICK_OK &&
           create_large_operation(context, &op, large) == HWPICK_OK &&
           (hwpick_pick_n(op, call, large->rank) != 0) == measured;
}

/* As with a profile inside a program, each page is faulted in when it is first read. */
static bool map_profile(const char *path, struct hwpick_params *params)
{
    struct stat info;
    int fd = open(path, O_RDONLY);
    if (fd < 0 || fstat(fd, &info) != 0)
        return false;
    params->profile_bytes = (size_t)info.st_size;
    params->profile_text = mmap(NULL, params->profile_bytes, PROT_READ, MAP_PRIVATE, fd, 0);
    return close(fd) == 0 && params->profile_text != MAP_FAILED;
}

static bool pick_by_profile(const char *where, const char *path, const char *expected)
{
    bool in_memory = where[0] != 'f';
    struct hwpick_params *params =
        HWPICK_PARAMS(.app = "startup", .profile_path = in_memory ? NULL : path,
                      .flags = (expected[0] == 'b' ? HWPICK_OPEN_NEAREST_MACHINE : 0) |
                               (where[0] == 'k' ? HWPICK_OPEN_KEEP_PROFILE_TEXT : 0));
    if (in_memory && !map_profile(path, params))
        return false;
    const char *number = expected;
    while (*number >= 'a')
        number++;
    return *number ? first_large_pick(params, (size_t)(*number - '0'), expected[0] != 'r')
                   : first_pick(params, ALL_VARIANTS, expected[0] != 'r');
}

static bool describe(const char *root)
{
    const struct hwpick_cpu *cpu;
    return hwpick_open(&context, HWPICK_PARAMS(.machine_path = root)) == HWPICK_OK &&
           hwpick_cpu_describe(context, &cpu) == HWPICK_OK && cpu->cores > 0;
}

bool contender_start(int argc, char **argv)
{
    if (argc < 2)
        return false;
    if (argc == 4)
        return pick_by_profile(argv[1], argv[2], argv[3]);
    return argv[1][0] == 'd' ? describe(argv[2]) : first_pick(NULL, VECTOR_VARIANTS, false);
}
