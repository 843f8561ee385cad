#include "calibrate/claim.h"

#include "base/atomic.h"
#include "base/clock.h"

#include <inttypes.h>
#include <string.h>

/* A file system with no stable inode numbers makes every claim seem to have ended. */
enum { CLAIM_KEY_DIGITS = 16, MOST_CLAIM_OPENINGS = 32 };
/* A busy machine can keep a holder off the CPU for so long. */
#define CLAIM_PAUSE_NS (250 * HWPICK_MS)
/* All of a holder's set-ups, first calls and pauses together. */
#define CLAIM_OVERTIME_NS (10000 * HWPICK_MS)
#define HUNG_NS (30000 * HWPICK_MS)
#define HUNG_STARTING_NS (120000 * HWPICK_MS)
#define HUNG_BUDGETS 10
/* A note outlives its operation if that is declared differently after a crash. */
#define CLAIM_LITTER_S (UINT64_C(30) * 24 * 3600)

hwpick_status hwpick__claim_init(struct hwpick__claim *claim, const char *profile_path,
                                 uint64_t key)
{
    if (!profile_path || !*profile_path || !hwpick__may_lock_beside(profile_path))
        return HWPICK_OK;
    struct hwpick__buffer path = {0};
    hwpick__buffer_printf(&path, "%s.hwpick-%0*" PRIx64, profile_path, CLAIM_KEY_DIGITS, key);
    claim->path = path.failed ? NULL : hwpick__strdup(path.text);
    hwpick__buffer_release(&path);
    return claim->path ? HWPICK_OK : HWPICK_ERR_NO_MEMORY;
}

static enum hwpick__claim_answer do_without_claim(struct hwpick__claim *claim)
{
    hwpick__lease_close(&claim->lease);
    free(claim->path);
    claim->path = NULL;
    return HWPICK__CLAIM_SETTLED;
}

static bool open_claim(struct hwpick__claim *claim)
{
    if (claim->lease.lock.fd != -1)
        return true;
    if (claim->openings++ == MOST_CLAIM_OPENINGS)
        return false;
    return hwpick__lease_open(&claim->lease, claim->path, false) == HWPICK_OK ||
           (hwpick__file_make_parents(claim->path) == HWPICK_OK &&
            hwpick__lease_open(&claim->lease, claim->path, false) == HWPICK_OK);
}

static enum hwpick__claim_answer stake_claim(struct hwpick__claim *claim,
                                             struct hwpick__posting *self, const char *build)
{
    static HWPICK__ATOMIC(uint8_t) swept;
    claim->lease.posts = true;
    self->terms.began_us = hwpick__unix_us();
    hwpick__lease_renew(&claim->lease, self, self->terms.began_us);
    size_t bytes = strlen(build) + 1;
    hwpick__lock_write(&claim->lease.lock, HWPICK__LEASE_FREE_OFFSET, build,
                       bytes < sizeof claim->build ? bytes : sizeof claim->build);
    if (hwpick__replace_byte(&swept, false, true))
        hwpick__locks_sweep(claim->path, CLAIM_KEY_DIGITS, CLAIM_LITTER_S);
    return HWPICK__CLAIM_SETTLED;
}

static enum hwpick__claim_answer read_orphan(struct hwpick__claim *claim,
                                             const struct hwpick__terms *self)
{
    /* The others then wait for this one to record the death. */
    struct hwpick__posting *posting = &claim->lease.holder;
    uint64_t note_len = posting->terms.note_len;
    posting->terms = *self;
    posting->terms.note_len = note_len;
    posting->terms.began_us = hwpick__unix_us();
    claim->lease.posts = claim->lease.lock.held;
    hwpick__lease_renew(&claim->lease, posting, posting->terms.began_us);
    claim->lease.posts = false;

    size_t got = hwpick__lock_read(&claim->lease.lock, HWPICK__LEASE_FREE_OFFSET, claim->build,
                                   sizeof claim->build - 1);
    claim->build[got] = '\0';
    return HWPICK__CLAIM_ORPHANED;
}

/* The lock stays with a holder that is stopped, and with the children of one that is dead, so the
 * next claim is a new file. */
void hwpick__claim_bury(struct hwpick__claim *claim, bool keeps_file)
{
    if (keeps_file || !hwpick__lock_remove(&claim->lease.lock, claim->path))
        do_without_claim(claim);
    hwpick__lease_close(&claim->lease);
}

static enum hwpick__claim_answer evict_holder(struct hwpick__claim *claim)
{
    hwpick__claim_bury(claim, false);
    return HWPICK__CLAIM_ENDED;
}

static bool holder_has_hung(const struct hwpick__lease *lease)
{
    const struct hwpick__terms *holder = &lease->holder.terms;
    return lease->silent_ns >= (holder->starting ? HUNG_STARTING_NS : HUNG_NS) &&
           lease->silent_ns / HUNG_BUDGETS >= holder->budget_ns &&
           lease->silent_ns / HUNG_BUDGETS >= holder->longest_ns;
}

static enum hwpick__claim_answer judge_live_holder(const struct hwpick__lease *lease,
                                                   const struct hwpick__terms *self)
{
    const struct hwpick__terms *holder = &lease->holder.terms;
    if (hwpick__lease_awaits(lease, self, self->budget_ns))
        return HWPICK__CLAIM_RECURSES;
    uint64_t age_us = hwpick__unix_us() - holder->began_us;
    bool is_late =
        (int64_t)age_us > 0 && age_us > holder->budget_ns / 1000 + CLAIM_OVERTIME_NS / 1000;
    bool is_silent = lease->silent_ns >= (holder->starting ? HWPICK__START_NS : CLAIM_PAUSE_NS) &&
                     lease->silent_ns >= holder->budget_ns;
    if (is_silent && lease->silent_ns >= HWPICK__START_NS)
        return HWPICK__CLAIM_GIVE_UP;
    return is_late || is_silent || holder->budget_ns > self->budget_ns ? HWPICK__CLAIM_WAIT
                                                                       : HWPICK__CLAIM_FOLLOW;
}

enum hwpick__claim_answer hwpick__claim_ask(struct hwpick__claim *claim,
                                            struct hwpick__posting *self, const char *build)
{
    struct hwpick__lease *lease = &claim->lease;
    if (!claim->path || !open_claim(claim))
        return do_without_claim(claim);
    hwpick_status taken = hwpick__lock_take(&lease->lock, claim->path);
    /* A holder removes the file before it lets go, so the look comes first. */
    hwpick__lease_look(lease, &self->terms);
    if (!hwpick__lock_is_at(&lease->lock, claim->path)) {
        hwpick__lease_close(lease);
        return HWPICK__CLAIM_ENDED;
    }
    /* Where locks do not work, the file is its creator's. */
    if (!lease->knows_holder &&
        (taken == HWPICK_OK || (taken != HWPICK_ERR_BUSY && lease->lock.created)))
        return stake_claim(claim, self, build);
    if (!lease->knows_holder)
        return lease->silent_ns < CLAIM_PAUSE_NS ? HWPICK__CLAIM_FOLLOW : evict_holder(claim);

    /* Some network file systems keep each host's locks to itself. */
    const struct hwpick__terms *holder = &lease->holder.terms;
    bool is_dead = lease->is_dead ||
                   (taken == HWPICK_OK && holder->process.system == self->terms.process.system);
    if (!is_dead && lease->is_stopped)
        return evict_holder(claim);
    if (is_dead || holder_has_hung(lease))
        return holder->note_len ? read_orphan(claim, &self->terms) : evict_holder(claim);
    return judge_live_holder(lease, &self->terms);
}

void hwpick__claim_end(struct hwpick__claim *claim)
{
    if (claim->lease.posts)
        hwpick__lock_remove(&claim->lease.lock, claim->path);
    do_without_claim(claim);
}
