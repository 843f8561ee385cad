/* Which code is running: the program and its libraries, each known by the id that its linker gave
 * it. A build is their list as text, which docs/formats.md describes. */
#ifndef HWPICK_BASE_BUILD_H
#define HWPICK_BASE_BUILD_H

#include "base/alloc.h"
#include "base/text.h"

/* Those that were loaded later are not seen. */
enum { HWPICK__MAX_MODULES = 1024 };

struct hwpick__module {
    uintptr_t start, end;
    char digits[16]; /* Eight for its name, and eight for its id. */
};

/* The modules at one moment. It never changes, and its users share one mutex. */
struct hwpick__modules {
    struct hwpick__module *list; /* The program comes first. */
    size_t count, capacity;
    char *text;     /* The build. */
    uint64_t epoch; /* Changes when a module is loaded or unloaded. 0: the system does not tell. */
    size_t users;
};

/* Brings `*modules`, which may be NULL, up to date. A failure leaves it as it was. */
hwpick_status hwpick__modules_update(struct hwpick__modules **modules);
/* Makes `*slot` one more user of `modules`, in place of what it held. Either may be NULL. */
void hwpick__modules_hold(struct hwpick__modules **slot, struct hwpick__modules *modules);

/* Addresses in the modules that must be in a build for it to be this one. Those in no module do not
 * count, and with none left the program stands in. */
enum { HWPICK__ANCHOR_COUNT = 3 };
struct hwpick__anchors {
    uintptr_t addresses[HWPICK__ANCHOR_COUNT];
};

/* Whether `build` has every anchor, and no other code under the name of a loaded module. A module
 * on one side only is no difference: it may be loaded later, or belong to another host. */
bool hwpick__modules_match(const struct hwpick__modules *modules,
                           const struct hwpick__anchors *anchors, const char *build);

/* Between build.c and each system's file. */

uint64_t hwpick__modules_epoch(void);
/* Adds each module, the program first. False: out of memory. */
bool hwpick__modules_gather(struct hwpick__modules *modules);
bool hwpick__modules_add(struct hwpick__modules *modules, struct hwpick__span name, uint64_t id,
                         uintptr_t start, uintptr_t end);

#endif
