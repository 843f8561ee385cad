/* What one process can find out about another. Linux tells the most. */
#ifndef HWPICK_BASE_PROCESS_H
#define HWPICK_BASE_PROCESS_H

#include <stdbool.h>
#include <stdint.h>

/* Written into files, so its fields have one size everywhere. */
struct hwpick__process {
    uint64_t system; /* The running kernel, or failing that the host. */
    uint64_t space;  /* Within which `id` means this process. 0: not known. */
    uint64_t id;
    uint64_t moment; /* When this was filled in, in the order of births. 0: not known. */
};

enum hwpick__vigour {
    HWPICK__PROCESS_RUNNING, /* Or not known to be otherwise. */
    HWPICK__PROCESS_TRACED,  /* Held by a debugger, or for an instant by a tracer. */
    HWPICK__PROCESS_STOPPED,
    HWPICK__PROCESS_DEAD
};

enum hwpick__kinship {
    HWPICK__KIN_NONE,
    HWPICK__KIN_SELF,
    HWPICK__KIN_ANCESTOR,
    HWPICK__KIN_STARTED_US /* An ancestor, which started our line after its `moment`. */
};

uint32_t hwpick__process_id(void);
/* A forked child keeps that of the thread that forked. */
uintptr_t hwpick__thread_id(void);
struct hwpick__process hwpick__process_self(void);

/* These two need a process whose id has a meaning here. */
enum hwpick__vigour hwpick__process_vigour(const struct hwpick__process *other);
enum hwpick__kinship hwpick__process_kinship(const struct hwpick__process *other);

static inline bool hwpick__process_is_near(const struct hwpick__process *self,
                                           const struct hwpick__process *other)
{
    return self->space && self->system == other->system && self->space == other->space &&
           other->id && other->id <= INT32_MAX;
}

#endif
