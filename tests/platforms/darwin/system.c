/* What macOS's C library has and Linux's lacks. */
#include "system.h"

#include <crt_externs.h>
#include <errno.h>
#include <mach-o/dyld.h>
#include <mach-o/loader.h>
#include <stdarg.h>
#include <string.h>
#include <sys/sysctl.h>

const struct darwin_value *darwin_values;
pid_t darwin_started_pid;

__attribute__((constructor)) static void note_start(void)
{
    darwin_started_pid = getpid();
}

int sysctlbyname(const char *name, void *out, size_t *len, void *fresh, size_t fresh_len)
{
    const struct darwin_value *value = darwin_values;
    while (value && value->name && strcmp(value->name, name) != 0)
        value++;
    errno = !value || !value->name ? ENOENT : fresh || fresh_len ? EPERM : ENOMEM;
    if (errno != ENOMEM || *len < value->len)
        return -1;
    memcpy(out, value->bytes, *len = value->len);
    return 0;
}

char ***_NSGetEnviron(void)
{
    return &environ;
}

int _NSGetExecutablePath(char *path, uint32_t *bytes)
{
    memset(path, 0, *bytes);
    return readlink("/proc/self/exe", path, *bytes - 1) > 0 ? 0 : -1;
}

uint8_t darwin_uuid_byte;

uint32_t _dyld_image_count(void)
{
    return 1;
}

const struct mach_header *_dyld_get_image_header(uint32_t index)
{
    static struct {
        struct mach_header_64 header;
        struct load_command command;
        uint8_t uuid[16];
    } image = {{.magic = MH_MAGIC_64, .filetype = MH_EXECUTE, .ncmds = 1, .sizeofcmds = 24},
               {LC_UUID, 24},
               {0}};
    image.uuid[15] = darwin_uuid_byte;
    return index ? NULL : (const void *)&image;
}

const char *_dyld_get_image_name(uint32_t index)
{
    return index ? NULL : "/Applications/test_darwin";
}

intptr_t _dyld_get_image_vmaddr_slide(uint32_t index)
{
    (void)index;
    return 0;
}

int issetugid(void)
{
    return getuid() != geteuid();
}

int darwin_open(const char *path, int flags, ...)
{
    if (strncmp(path, "/sys/", 5) == 0 || strncmp(path, "/proc/", 6) == 0) {
        errno = ENOENT;
        return -1;
    }
    va_list args;
    va_start(args, flags);
    int mode = flags & O_CREAT ? va_arg(args, int) : 0;
    va_end(args);
    return (open)(path, flags, mode);
}

void *darwin_dlopen(const char *path, int flags)
{
    int is_metal = strcmp(path, "/System/Library/Frameworks/Metal.framework/Metal") == 0;
    return (dlopen)(is_metal ? STAND_IN_METAL : path, flags);
}
