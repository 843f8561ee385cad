/* A device's costs in a profile: a `device` line, held as an entry of its own so that it is sorted,
 * merged and saved with the rest. */
#ifndef HWPICK_PROFILE_DEVICE_H
#define HWPICK_PROFILE_DEVICE_H

#include "profile/record.h"
#include "profile/store.h"

#include <hwpick/costs.h>

struct hwpick__device_costs {
    /* The key. The API is by name, so that one which a later release adds is kept. */
    const char *card;
    const char *api;
    const char *driver; /* NULL: its version is not known. */

    uint64_t updated_us;
    struct hwpick_gpu_costs costs; /* Its figures alone. */
};

/* Reads what follows the keyword, and puts the entry at the head of `list` whatever the result. */
hwpick_status hwpick__device_read(struct hwpick__entry **list, const char *machine,
                                  struct hwpick__span rest, struct hwpick__extra **unknown);
uint64_t hwpick__device_place(const struct hwpick__device_costs *device);
void hwpick__device_write(const struct hwpick__device_costs *device, struct hwpick__pen *pen);

/* NULL, which stands for an entry of another kind, comes first. */
int hwpick__device_compare_keys(const struct hwpick__device_costs *a,
                                const struct hwpick__device_costs *b);
/* A total order on two with one key. 0 if they are NULL. */
int hwpick__device_compare_ages(const struct hwpick__device_costs *a,
                                const struct hwpick__device_costs *b);

/* The newest that holds for the key of `wanted`, or NULL. Valid until the store next changes. */
const struct hwpick__device_costs *hwpick__store_device(const struct hwpick__store *store,
                                                        const struct hwpick__device_costs *wanted);
/* When there is none: sets the error to what has changed, and returns HWPICK_ERR_NOT_FOUND. */
hwpick_status hwpick__store_device_missing(const struct hwpick__store *store,
                                           const struct hwpick__device_costs *wanted);
/* Copies and dates it. */
hwpick_status hwpick__store_add_device(struct hwpick__store *store, const char *machine,
                                       const struct hwpick__device_costs *device);

#endif
