/* Fails the library's file operations, which the linker sends through disk.c. */
#ifndef HWPICK_TESTS_DISK_H
#define HWPICK_TESTS_DISK_H

#include <stdbool.h>
#include <stddef.h>

struct disk_plan {
    unsigned nth; /* The operation that fails, counting from 1. 0: none does. */
    int error;
    bool lasts; /* All later ones fail too. */

    bool fills; /* Writes come up short after `free_bytes`, and then fail. */
    size_t free_bytes;
};

void disk_follow(struct disk_plan plan);

/* The first operation that has failed under this plan, or NULL. */
const char *disk_failed(void);

#endif
