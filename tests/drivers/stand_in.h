/* What the stand-in drivers share. Each reads the file whose path is its own plus ".txt": a line
 * about the driver, then a line for each device, as "key=value" between tabs. On Windows that
 * file is in the current folder. */
#ifndef HWPICK_TESTS_STAND_IN_H
#define HWPICK_TESTS_STAND_IN_H

#include "machine/drivers/abi.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define SAME_VALUE(ours, theirs) _Static_assert((int64_t)(ours) == (int64_t)(theirs), #theirs)
#define SAME_SIZE(ours, theirs) SAME_VALUE(sizeof(struct ours), sizeof(theirs))
#define SAME_FIELD(ours, our_field, theirs, their_field)                                           \
    SAME_VALUE(offsetof(struct ours, our_field), offsetof(theirs, their_field));                   \
    SAME_VALUE(sizeof((struct ours *)0)->our_field, sizeof((theirs *)0)->their_field)

#pragma GCC visibility push(hidden)

enum { STAND_IN_DRIVER = -1 };

/* Writes the process's id to the library's path plus ".started". Then crashes or hangs if the
 * driver's "fault" says so, and otherwise returns its "error". */
int stand_in_start(void);
int stand_in_count(void);

/* NULL and 0 if the key is absent. The text is valid until the next call. */
const char *stand_in_text(int device, const char *key);
long long stand_in_number(int device, const char *key);
/* These are false if it is. */
bool stand_in_copy(int device, const char *key, char *out, size_t bytes);
bool stand_in_uuid(int device, void *out);
bool stand_in_luid(int device, void *out);
bool stand_in_pci(int device, uint32_t *domain, uint32_t *bus, uint32_t *slot, uint32_t *function);

void *stand_in_handle(int device);
int stand_in_device(const void *handle);

#pragma GCC visibility pop

#endif
