/* Stands in for Metal. STAND_IN_MAC names the machine: "m2" or "intel". Any other has no GPU. */
#include "objc.h"
#include "system.h"

#include <stdlib.h>
#include <string.h>

/* clang-format off */
#define NAMED(text) {"name", POINTER, 0, &(const struct object){{{"UTF8String", POINTER, 0, text}}}}
#define ARRAY(items) {{{"count", NUMBER, sizeof(items) / sizeof *(items), NULL}, \
                       {"objectAtIndex:", ITEM, sizeof(items) / sizeof *(items), items}, \
                       {"release", RELEASE, 0, NULL}}}

static const struct object m2[] = {
    {{NAMED("Apple M2 Pro"),
      {"registryID", NUMBER, 0x1000004d2, NULL},
      {"hasUnifiedMemory", FLAG, 1, NULL},
      {"isLowPower", FLAG, 0, NULL},
      {"supportsFamily:", FAMILY, 1008, NULL},
      {"recommendedMaxWorkingSetSize", NUMBER, UINT64_C(11) << 30, NULL},
      {"maxThreadsPerThreadgroup", SIZE, 1024, NULL},
      {"maxThreadgroupMemoryLength", NUMBER, 32768, NULL}}},
};

/* The first lacks the selectors that came with macOS 10.15. */
static const struct object intel[] = {
    {{NAMED("Intel(R) UHD Graphics 630"),
      {"isLowPower", FLAG, 1, NULL},
      {"maxThreadsPerThreadgroup", SIZE, 448, NULL}}},
    {{NAMED("AMD Radeon Pro 5500M"),
      {"hasUnifiedMemory", FLAG, 0, NULL},
      {"isLowPower", FLAG, 0, NULL},
      {"supportsFamily:", FAMILY, 0, NULL},
      {"maxThreadsPerThreadgroup", SIZE, 1024, NULL}}},
};
/* clang-format on */

const struct object *MTLCopyAllDevices(void)
{
    static const struct object arrays[] = {ARRAY(m2), ARRAY(intel)};
    if (darwin_started_pid != getpid())
        abort();
    const char *mac = getenv("STAND_IN_MAC");
    if (!mac || (strcmp(mac, "m2") != 0 && strcmp(mac, "intel") != 0))
        return NULL;
    owned_objects++;
    return &arrays[strcmp(mac, "intel") == 0];
}
