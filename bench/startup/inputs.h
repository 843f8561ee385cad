/* The files that the start-up benchmark reads. Each call exits with 2 if it fails. */
#ifndef HWPICK_BENCH_STARTUP_INPUTS_H
#define HWPICK_BENCH_STARTUP_INPUTS_H

#include <stdbool.h>
#include <stddef.h>

struct fleet {
    unsigned machines;
    unsigned kinds; /* Of machine, by the operations that they measured. */
    bool has_this_machine;
};

/* A profile for this machine, of at least `bytes`. Returns its size. */
size_t write_profile(const char *path, size_t bytes);

/* A profile for this machine with one large operation. Returns its size, and its tree's. */
struct large_operation;
size_t write_large_profile(const char *path, const struct large_operation *large, size_t *leaves);

/* A profile in which each of a fleet's CPU models has what the profile `single` holds.
 * Returns its size. */
size_t write_fleet(const char *path, const char *single, struct fleet fleet);

/* The sys/ and proc/ of a server with two threads to a core, 16 CPUs to an L3 and 64 to a node. */
void write_machine_tree(const char *root, unsigned cpus);

void remove_tree(const char *root);

#endif
