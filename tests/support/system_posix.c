#include "support/system.h"

#if !defined(_WIN32)

#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PATH_BYTES = 4096, MAX_VARIABLES = 1024 };

static struct {
    char home[PATH_BYTES];
    char folder[PATH_BYTES];
    char cache_setting[PATH_BYTES + 32];
    char **outer_environment;
    char *environment[MAX_VARIABLES];
} scratch;

bool system_enter_scratch(void)
{
    const char *temp = getenv("TMPDIR");
    snprintf(scratch.folder, sizeof scratch.folder, "%s/hwpick-test-XXXXXX", temp ? temp : "/tmp");
    if (!getcwd(scratch.home, sizeof scratch.home) || !mkdtemp(scratch.folder) ||
        chdir(scratch.folder) != 0)
        return false;

    size_t count = 0;
    for (char **entry = environ; *entry && count + 2 < MAX_VARIABLES; entry++) {
        bool locates_files = strncmp(*entry, "HWPICK_CORPUS=", 14) == 0 ||
                             strncmp(*entry, "HWPICK_SOURCE=", 14) == 0 ||
                             strncmp(*entry, "HWPICK_BUILD=", 13) == 0;
        if (locates_files ||
            (strncmp(*entry, "HWPICK_", 7) != 0 && strncmp(*entry, "XDG_CACHE_HOME=", 15) != 0))
            scratch.environment[count++] = *entry;
    }
    snprintf(scratch.cache_setting, sizeof scratch.cache_setting, "XDG_CACHE_HOME=%s/cache",
             scratch.folder);
    scratch.environment[count++] = scratch.cache_setting;
    scratch.environment[count] = NULL;
    scratch.outer_environment = environ;
    environ = scratch.environment;
    return true;
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk)
{
    (void)info;
    (void)kind;
    (void)walk;
    return remove(path);
}

bool system_leave_scratch(void)
{
    environ = scratch.outer_environment;
    if (chdir(scratch.home) != 0)
        return false;
    return nftw(scratch.folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS) == 0;
}

FILE *system_create_file(const char *path)
{
    return fopen(path, "wb");
}

#endif
