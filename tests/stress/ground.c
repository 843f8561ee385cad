#include "ground.h"

#include "support/profiles.h"

#include <dirent.h>
#include <sys/stat.h>

#define EARLIER_ENTRY                                                                              \
    "machine elsewhere\n"                                                                          \
    "op earlier dims=size updated_us=7\n"                                                          \
    " variant only\n"                                                                              \
    " series only updated_us=7\n"                                                                  \
    "  at 1 1000 0 1\n"

static const char *const profiles[] = {LIFE_PROFILE, LIFE_FLEET};

void ground_prepare(void)
{
    write_file(LIFE_CATALOG, LIFE_CATALOG_TEXT);
    for (size_t i = 0; i < 2; i++) {
        write_file(profiles[i], "hwpick-profile 1\n" EARLIER_ENTRY "end\n");
        assert_int_equal(chmod(profiles[i], 0600), 0);
    }
}

void ground_check(const struct life *life)
{
    for (size_t i = 0; i < 2; i++) {
        const struct hwpick_profile_index *index;
        assert_ok(hwpick_profile_index_create(&index, profiles[i]));
        hwpick_profile_index_destroy(index);
        assert_contains(without_seals(read_file(profiles[i])), EARLIER_ENTRY);
        struct stat info;
        assert_int_equal(stat(profiles[i], &info), 0);
        assert_int_equal(info.st_mode & 0077, 0);
    }
    if (life->saved) {
        assert_contains(read_file(LIFE_PROFILE), "series WIDE");
        assert_contains(read_file(LIFE_PROFILE), "tuned tile");
    }
}

size_t count_entries(const char *folder)
{
    DIR *listing = opendir(folder);
    assert_non_null(listing);
    size_t count = 0;
    while (readdir(listing))
        count++;
    closedir(listing);
    return count;
}
