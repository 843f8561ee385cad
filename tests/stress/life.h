/* One program's whole use of the public API, on a scripted clock, for tests that run it under
 * hardship. It works in the current folder, and prints nothing. */
#ifndef HWPICK_TESTS_LIFE_H
#define HWPICK_TESTS_LIFE_H

#include <hwpick.h>

#define LIFE_PROFILE "kept/life.profile"
#define LIFE_FLEET "fleet.profile"
#define LIFE_CATALOG "extra.catalog"
#define LIFE_CATALOG_TEXT                                                                          \
    "hwpick-catalog 1\nvendor other\nname iridium i#00 kind=discrete memory_bytes=48Gi\n"

struct life {
    const char *helper_path; /* NULL: no driver is asked. */

    bool saved;             /* hwpick_profile_save() said that it had. */
    char transcript[32768]; /* Every text that the library gave. */
    double now_ns;
};

/* Reads LIFE_CATALOG, saves to LIFE_PROFILE and merges that into LIFE_FLEET, which must exist.
 * Stops at the first failure, and releases all that it holds either way. */
typedef hwpick_status life_fn(struct life *life);
HWPICK_PLUGIN_EXPORT life_fn life_run;

#endif
