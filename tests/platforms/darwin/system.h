/* Comes before each file when the library's macOS code is built on Linux, with __APPLE__ defined.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <time.h>
#include <unistd.h>

#define CLOCK_UPTIME_RAW CLOCK_MONOTONIC_RAW
int issetugid(void);

/* There is no /sys or /proc, and the frameworks are elsewhere. */
int darwin_open(const char *path, int flags, ...);
void *darwin_dlopen(const char *path, int flags);
#define open(...) darwin_open(__VA_ARGS__)
#define dlopen(path, flags) darwin_dlopen(path, flags)

/* What sysctlbyname() answers, as the kernel would: bytes with no type. A NULL name ends it. */
struct darwin_value {
    const char *name;
    const void *bytes;
    size_t len;
};
extern const struct darwin_value *darwin_values;
/* Not this process's id if it was forked and has not started a program since. */
extern pid_t darwin_started_pid;
/* The end of the UUID of the one image that is loaded. */
extern unsigned char darwin_uuid_byte;
