/* The files that are read only from the running system, and so from no copied tree.
 * Parts: LD_LIBRARY_PATH; "maps", "stat", "cpu.stat" and "ld.so.cache", in place of the system's.
 */
#include "base/env.h"
#include "gate/conditions.h"
#include "harness.h"
#include "machine/drivers/helper_run.h"
#include "machine/gather/gather.h"

#include <fcntl.h>
#include <math.h>
#include <stdarg.h>

static const char *const system_files[] = {"/proc/self/maps", "/proc/stat", "/etc/ld.so.cache",
                                           "/sys/fs/cgroup/cpu.stat"};
static bool redirecting;

static const char *part_for(const char *path)
{
    return strrchr(path, '/') + 1;
}

/* The linker sends the program's calls of open() here. */
int __real_open64(const char *path, int flags, ...);
int __wrap_open64(const char *path, int flags, ...);

int __wrap_open64(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    unsigned mode = flags & O_CREAT ? va_arg(rest, unsigned) : 0;
    va_end(rest);
    for (size_t i = 0; redirecting && i < HWPICK__COUNT(system_files); i++)
        if (strcmp(path, system_files[i]) == 0)
            path = part_for(path);
    return __real_open64(path, flags, mode);
}

static void find_library(const char *search)
{
    struct hwpick__env env = {.values[HWPICK__ENV_LD_LIBRARY_PATH] = search};
    struct hwpick__buffer name = {0};
    if (hwpick__gather_library(&(struct hwpick__source){.env = &env}, "libfuzz.so.1", &name)) {
        require_lines(name.text);
        REQUIRE(!strchr(name.text, '/'));
    }
    hwpick__buffer_release(&name);
}

void fuzz_system(struct hwpick__span input)
{
    for (size_t i = 0; i < HWPICK__COUNT(system_files); i++)
        part_save(input, part_for(system_files[i]));
    redirecting = true;
    find_library(part_text(input, ""));

    char helper[HWPICK__PATH_BYTES];
    if (hwpick__helper_find(helper) == HWPICK_OK)
        REQUIRE(!helper[0] || helper[0] == '/');

    /* A recorded run holds these as JSON, which has no infinity. */
    struct fingerprint signs = {.steal = NAN, .throttled = NAN};
    conditions_read(&signs);
    REQUIRE(!isinf(signs.steal) && !isinf(signs.throttled));
    redirecting = false;
}
