/* A lock whose holder writes in the file who it is and when it last made progress, so that others
 * can tell whether waiting is of any use. */
#ifndef HWPICK_BASE_LEASE_H
#define HWPICK_BASE_LEASE_H

#include "base/lock.h"
#include "base/process.h"
#include "base/text.h"

enum { HWPICK__NOTE_BYTES = 2048, HWPICK__LEASE_FREE_OFFSET = 2560 };

/* A thread that has sat in one callback for so long may be waiting for whoever wants the turn. */
#define HWPICK__STALL_NS (500 * HWPICK_MS)
/* How long a set-up or a first call is waited for. */
#define HWPICK__START_NS (3000 * HWPICK_MS)

/* As it is in the file, which lasts no longer than a calibration or its next start. */
struct hwpick__terms {
    uint64_t checksum; /* Of the rest, and of the note. */
    struct hwpick__process process;
    uint64_t thread;
    uint64_t subject;  /* Stands for the operation. */
    uint64_t at_start; /* It is a start-up calibration. */
    uint64_t budget_ns;
    uint64_t began_us; /* By the calendar, the only clock that all hosts and containers share. */
    uint64_t renewed_us;
    uint64_t longest_ns; /* Of its callbacks so far, but for those that start a variant. */
    uint64_t starting;   /* It is in one of those. */
    uint64_t note_len;
};

struct hwpick__posting {
    struct hwpick__terms terms;
    char note[HWPICK__NOTE_BYTES];
};

struct hwpick__lease {
    struct hwpick__lock lock;
    bool posts;         /* The file is this one's to write. */
    bool intrudes;      /* It went ahead without the lock. */
    uint64_t intrusion; /* The last that it knows of. */

    /* What the latest look found. The rest means nothing unless the holder is known. */
    bool knows_holder;
    struct hwpick__posting holder;
    enum hwpick__kinship kinship;
    bool is_dead, is_stopped;
    uint64_t seen_ns;   /* When its latest renewal was first seen, or its absence. */
    uint64_t silent_ns; /* Since it was renewed. */
};

/* Close it after any result. */
hwpick_status hwpick__lease_open(struct hwpick__lease *lease, const char *path, bool for_all_users);
void hwpick__lease_close(struct hwpick__lease *lease);

/* Does nothing unless the lease `posts`. `posting` gets its date and checksum. */
void hwpick__lease_renew(struct hwpick__lease *lease, struct hwpick__posting *posting,
                         uint64_t now_us);
void hwpick__lease_look(struct hwpick__lease *lease, const struct hwpick__terms *self);
/* Whether the holder seems to be waiting for `self`, which can afford `patience_ns` to find out. */
bool hwpick__lease_awaits(const struct hwpick__lease *lease, const struct hwpick__terms *self,
                          uint64_t patience_ns);

enum hwpick__prospect {
    HWPICK__PROSPECT_GO,      /* With the lock, or without one that nobody will give back. */
    HWPICK__PROSPECT_WAIT,    /* For a stranger. */
    HWPICK__PROSPECT_WATCH,   /* For this process or an ancestor, which may be waiting for us. */
    HWPICK__PROSPECT_RECURSES /* The holder waits for us, and has the same subject. */
};

/* One try for the lock that calibrations share. HWPICK_ERR_IO where locks do not work. */
hwpick_status hwpick__lease_seek(struct hwpick__lease *lease, const char *path,
                                 struct hwpick__posting *self, uint64_t patience_ns,
                                 enum hwpick__prospect *out);
/* Goes ahead without the lock, and lets its holder know. */
void hwpick__lease_intrude(struct hwpick__lease *lease);
/* Whether anyone has done so, or finished doing so, since this was last asked. */
bool hwpick__lease_was_intruded_on(struct hwpick__lease *lease);

#endif
