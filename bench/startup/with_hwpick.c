/* Usage: features | describe [ROOT] | file|memory PROFILE own|borrowed|rules */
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

static bool pick_by_profile(bool in_memory, const char *path, const char *expected)
{
    struct hwpick_params *params =
        HWPICK_PARAMS(.app = "startup", .profile_path = in_memory ? NULL : path,
                      .flags = expected[0] == 'b' ? HWPICK_OPEN_NEAREST_MACHINE : 0);
    return (!in_memory || map_profile(path, params)) &&
           first_pick(params, ALL_VARIANTS, expected[0] != 'r');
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
        return pick_by_profile(argv[1][0] == 'm', argv[2], argv[3]);
    return argv[1][0] == 'd' ? describe(argv[2]) : first_pick(NULL, VECTOR_VARIANTS, false);
}
