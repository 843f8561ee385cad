#include "inputs.h"

#include "base/file.h"
#include "base/text.h"
#include "operation.h"
#include "stats/random.h"
#include "timing.h"

#include <errno.h>
#include <ftw.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { PATH_BYTES = 512, SIZES = 24 };

/* Each later variant costs more to start and less for each byte. */
static void import_timings(hwpick_op *op)
{
    struct hwpick_timing timings[ALL_VARIANTS * SIZES];
    size_t count = 0;
    for (unsigned variant = 0; variant < ALL_VARIANTS; variant++) {
        for (unsigned step = 0; step < SIZES && hwpick_op_eligible(op, variant); step++) {
            uint64_t bytes = UINT64_C(16) << step;
            double time_ns =
                10 + 300.0 * variant * variant * variant + (double)bytes / (1 << variant);
            timings[count++] = (struct hwpick_timing){{bytes}, time_ns, 0, variant};
        }
    }
    bench_require(hwpick_op_import(op, timings, count, sizeof *timings));
}

size_t write_profile(const char *path, size_t bytes)
{
    hwpick_context *context;
    bench_require(hwpick_open(&context, HWPICK_PARAMS(.app = "startup", .profile_path = path)));
    struct stat saved = {0};
    for (unsigned number = 0; (size_t)saved.st_size < bytes; number++) {
        char name[16];
        hwpick_op *op;
        snprintf(name, sizeof name, "op%u", number);
        bench_require(create_operation(context, &op, name, ALL_VARIANTS));
        import_timings(op);
        bench_require(hwpick_profile_save(context, NULL));
        if (stat(path, &saved) != 0)
            bench_require(hwpick__fail_errno(errno, "read", path));
    }
    hwpick_close(context);
    return (size_t)saved.st_size;
}

static double random_share(uint64_t *dice)
{
    return (double)(hwpick__random(dice) >> 11) * 0x1p-53;
}

/* Scattered calls, where each variant likes two of the dimensions to have sizes of its own. */
static void import_large_timings(hwpick_op *op, const struct large_operation *large)
{
    size_t count = large->calls * large->variant_count;
    struct hwpick_timing *timings = count ? calloc(count, sizeof *timings) : NULL;
    if (!timings || !large->rank)
        exit(2);
    uint64_t dice = 1;
    for (struct hwpick_timing *next = timings; next < timings + count;) {
        struct hwpick_timing timing = {0};
        double octaves[HWPICK_MAX_DIMS] = {0};
        for (size_t i = 0; i < large->rank; i++)
            timing.sizes[i] = (uint64_t)exp2(octaves[i] = 2 + 10 * random_share(&dice));
        for (size_t variant = 0; variant < large->variant_count; variant++) {
            double misfit = fabs(octaves[variant % large->rank] - (double)(2 + variant % 11)) +
                            fabs(octaves[variant / 7 % large->rank] - (double)(12 - variant % 9));
            timing.variant = variant;
            timing.time_ns = 1000 * exp2(octaves[0]) * (variant ? 1 + misfit / 4 : 100) *
                             (1 + large->noise * random_share(&dice));
            *next++ = timing;
        }
    }
    bench_require(hwpick_op_import(op, timings, count, sizeof *timings));
    free(timings);
}

size_t write_large_profile(const char *path, const struct large_operation *large, size_t *leaves)
{
    hwpick_context *context;
    hwpick_op *op;
    bench_require(hwpick_open(&context, HWPICK_PARAMS(.app = "startup", .profile_path = path)));
    bench_require(create_large_operation(context, &op, large));
    import_large_timings(op, large);
    bench_require(hwpick_profile_save(context, NULL));
    hwpick_close(context);

    struct hwpick__buffer text = {0};
    bench_require(hwpick__file_read(path, SIZE_MAX, &text));
    const char *field = strstr(text.text, " leaves=");
    *leaves = field ? strtoul(field + strlen(" leaves="), NULL, 10) : 0;
    size_t bytes = text.len;
    hwpick__buffer_release(&text);
    return bytes;
}

/* Appends a line to a file. */
HWPICK__PRINTF(3, 4) static void put(const char *folder, const char *name, const char *format, ...)
{
    char path[2 * PATH_BYTES];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "a");
    if (!file && hwpick__file_make_parents(path) == HWPICK_OK)
        file = fopen(path, "a");
    if (!file) {
        bench_require(hwpick__fail_errno(errno, "write", path));
        return;
    }
    va_list args;
    va_start(args, format);
    vfprintf(file, format, args);
    va_end(args);
    fputc('\n', file);
    fclose(file);
}

/* A relative of this machine, with the operations in `section`. Each kind has one more of its own,
 * and the ids sort on both sides of a real one. */
static void add_relative(struct hwpick__buffer *out, const char *machine, unsigned number,
                         unsigned kinds, struct hwpick__span section)
{
    hwpick__buffer_printf(out, "machine %.*s-%s-%u-%u-%u", (int)strcspn(machine, "-\n"), machine,
                          number % 3 ? "0vendor" : "zvendor", number / 100, number / 10 % 10,
                          number % 10);
    hwpick__buffer_add(out, section.at, section.len);
    hwpick__buffer_printf(out, "op kind%u app=startup\n variant a\n series a\n  at 1 0 1\n",
                          number % kinds);
}

size_t write_fleet(const char *path, const char *single, struct fleet fleet)
{
    struct hwpick__buffer text = {0};
    bench_require(hwpick__file_read(single, SIZE_MAX, &text));
    const char *machine = strstr(text.text, "\nmachine ");
    const char *section = strstr(text.text, "\nop ");
    const char *end = strstr(text.text, "\nend\n");
    struct hwpick__buffer others = {0};
    for (unsigned i = fleet.has_this_machine; machine && section && end && i < fleet.machines; i++)
        add_relative(&others, machine + strlen("\nmachine "), i, fleet.kinds,
                     (struct hwpick__span){section, (size_t)(end - section)});
    bench_require(others.failed || !others.text ? HWPICK_ERR_NO_MEMORY : HWPICK_OK);
    put("", path, "hwpick-profile 1\n%send", others.text);
    hwpick__buffer_release(&others);
    hwpick__buffer_release(&text);

    bench_require(
        hwpick_profile_merge(path, (const char *[]){path, single}, fleet.has_this_machine ? 2 : 1));
    struct stat merged = {0};
    if (stat(path, &merged) != 0)
        bench_require(hwpick__fail_errno(errno, "read", path));
    return (size_t)merged.st_size;
}

/* The `size` consecutive CPUs among which `cpu` is. */
static void put_group(const char *folder, const char *name, unsigned cpu, unsigned size)
{
    put(folder, name, "%u-%u", cpu / size * size, cpu / size * size + size - 1);
}

static void write_cpu(const char *root, unsigned cpu)
{
    static const struct {
        const char *type;
        unsigned level, kib, sharing;
    } caches[] = {{"Data", 1, 48, 2},
                  {"Instruction", 1, 32, 2},
                  {"Unified", 2, 1024, 2},
                  {"Unified", 3, 32768, 16}};
    char folder[PATH_BYTES];
    put(root, "proc/cpuinfo",
        "processor : %u\nvendor_id : AuthenticAMD\ncpu family : 26\nmodel : 2\n"
        "flags : lm sse sse2 pni ssse3 sse4_1 sse4_2 avx avx2\n",
        cpu);
    snprintf(folder, sizeof folder, "%s/sys/devices/system/cpu/cpu%u/topology", root, cpu);
    put_group(folder, "thread_siblings_list", cpu, 2);
    put_group(folder, "core_siblings_list", cpu, 128);
    for (unsigned i = 0; i < HWPICK__COUNT(caches); i++) {
        snprintf(folder, sizeof folder, "%s/sys/devices/system/cpu/cpu%u/cache/index%u", root, cpu,
                 i);
        put(folder, "type", "%s", caches[i].type);
        put(folder, "level", "%u", caches[i].level);
        put(folder, "size", "%uK", caches[i].kib);
        put_group(folder, "shared_cpu_list", cpu, caches[i].sharing);
    }
}

void write_machine_tree(const char *root, unsigned cpus)
{
    put_group(root, "sys/devices/system/cpu/online", 0, cpus);
    for (unsigned cpu = 0; cpu < cpus; cpu++) {
        char name[64];
        write_cpu(root, cpu);
        snprintf(name, sizeof name, "sys/devices/system/node/node%u/cpulist", cpu / 64);
        if (cpu % 64 == 0)
            put_group(root, name, cpu, 64);
    }
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *walk)
{
    (void)info, (void)type, (void)walk;
    return remove(path);
}

void remove_tree(const char *root)
{
    nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}
