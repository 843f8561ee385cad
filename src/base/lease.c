#include "base/lease.h"

#include "base/clock.h"
#include "base/hash.h"

#include <string.h>

/* A holder renews this often at least, unless a callback keeps it. */
#define SILENCE_NS (3 * HWPICK_MS)
/* Taking a child for a recursion costs it the result, so that needs better evidence. */
#define RECURSION_SILENCE_NS (20 * HWPICK_MS)
#define TRACED_SILENCE_NS (100 * HWPICK_MS)
#define LONGEST_LEASE_NS (60000 * HWPICK_MS)

static const char lease_magic[8] = "hwpick1";
enum { INTRUSION_OFFSET = 8, POSTING_OFFSET = 16 };
_Static_assert(POSTING_OFFSET + sizeof(struct hwpick__posting) <= HWPICK__LEASE_FREE_OFFSET,
               "the posting overlaps what follows it");

hwpick_status hwpick__lease_open(struct hwpick__lease *lease, const char *path, bool for_all_users)
{
    *lease = (struct hwpick__lease){.seen_ns = hwpick__now_ns()};
    hwpick_status status = hwpick__lock_open(&lease->lock, path, for_all_users);
    if (status != HWPICK_OK)
        return status;
    /* Any file can be named as the lock, and one that holds something else is only locked. Zeros
     * are what a holder leaves that writes on after the file was emptied. */
    static const char zeros[sizeof lease_magic];
    char start[sizeof lease_magic] = {0};
    hwpick__lock_read(&lease->lock, 0, start, sizeof start);
    if (memcmp(start, zeros, sizeof start) == 0)
        hwpick__lock_write(&lease->lock, 0, lease_magic, sizeof lease_magic);
    else if (memcmp(start, lease_magic, sizeof start) != 0)
        lease->lock.writable = false;
    return HWPICK_OK;
}

void hwpick__lease_close(struct hwpick__lease *lease)
{
    /* The next holder may be one that posts nothing. */
    static const struct hwpick__terms nobody;
    if (lease->posts)
        hwpick__lock_write(&lease->lock, POSTING_OFFSET, &nobody, sizeof nobody);
    if (lease->intrudes)
        hwpick__lease_intrude(lease);
    hwpick__lock_release(&lease->lock);
    lease->posts = lease->intrudes = false;
}

static size_t posting_bytes(const struct hwpick__posting *posting)
{
    return sizeof posting->terms + (size_t)posting->terms.note_len;
}

/* A read may meet a write half-way. */
static uint64_t posting_checksum(const struct hwpick__posting *posting)
{
    size_t skipped = sizeof posting->terms.checksum;
    return hwpick__hash_add(HWPICK__HASH_START, (const char *)posting + skipped,
                            posting_bytes(posting) - skipped);
}

void hwpick__lease_renew(struct hwpick__lease *lease, struct hwpick__posting *posting,
                         uint64_t now_us)
{
    if (!lease->posts)
        return;
    posting->terms.renewed_us = now_us;
    posting->terms.checksum = posting_checksum(posting);
    hwpick__lock_write(&lease->lock, POSTING_OFFSET, posting, posting_bytes(posting));
}

static bool read_posting(const struct hwpick__lease *lease, struct hwpick__posting *out)
{
    for (int tries = 0; tries < 3; tries++) {
        size_t got = hwpick__lock_read(&lease->lock, POSTING_OFFSET, out, sizeof *out);
        if (got < sizeof out->terms || !out->terms.checksum)
            return false;
        if (out->terms.note_len <= got - sizeof out->terms &&
            out->terms.checksum == posting_checksum(out))
            return true;
    }
    return false;
}

void hwpick__lease_look(struct hwpick__lease *lease, const struct hwpick__terms *self)
{
    const struct hwpick__terms *holder = &lease->holder.terms;
    struct hwpick__terms before = *holder;
    bool knew = lease->knows_holder;
    lease->knows_holder = read_posting(lease, &lease->holder);
    uint64_t now_ns = hwpick__now_ns(), now_us = hwpick__unix_us();
    if (lease->knows_holder ? !knew || holder->checksum != before.checksum : knew)
        lease->seen_ns = now_ns;
    lease->silent_ns = now_ns - lease->seen_ns;
    if (!lease->knows_holder)
        return;
    /* What was seen still counts if the calendar has been set back. */
    if (now_us > holder->renewed_us && now_us - holder->renewed_us > lease->silent_ns / 1000)
        lease->silent_ns = (now_us - holder->renewed_us) * 1000;

    bool is_near = hwpick__process_is_near(&self->process, &holder->process);
    bool is_new = !knew || memcmp(&holder->process, &before.process, sizeof before.process) != 0;
    if (is_new)
        lease->kinship = is_near ? hwpick__process_kinship(&holder->process) : HWPICK__KIN_NONE;
    enum hwpick__vigour vigour = is_near && (is_new || lease->silent_ns >= SILENCE_NS)
                                     ? hwpick__process_vigour(&holder->process)
                                     : HWPICK__PROCESS_RUNNING;
    lease->is_dead = vigour == HWPICK__PROCESS_DEAD;
    lease->is_stopped = vigour == HWPICK__PROCESS_STOPPED ||
                        (vigour == HWPICK__PROCESS_TRACED && lease->silent_ns >= TRACED_SILENCE_NS);
}

bool hwpick__lease_awaits(const struct hwpick__lease *lease, const struct hwpick__terms *self,
                          uint64_t patience_ns)
{
    const struct hwpick__terms *holder = &lease->holder.terms;
    bool same = holder->subject == self->subject;
    if (!lease->knows_holder || lease->kinship == HWPICK__KIN_NONE)
        return false;
    /* That is another copy of the library, as in a plug-in. */
    if (lease->kinship == HWPICK__KIN_SELF && holder->thread == self->thread)
        return true;
    /* A thread that calibrates does not keep the others from starting processes of their own. */
    if (lease->kinship == HWPICK__KIN_STARTED_US)
        return lease->silent_ns >= (same ? RECURSION_SILENCE_NS : SILENCE_NS);
    uint64_t stall_ns = patience_ns / 2 < HWPICK__STALL_NS ? patience_ns / 2 : HWPICK__STALL_NS;
    return !same && lease->silent_ns >= stall_ns && lease->silent_ns / 4 >= holder->longest_ns;
}

static bool has_lapsed(const struct hwpick__lease *lease)
{
    const struct hwpick__terms *holder = &lease->holder.terms;
    return lease->silent_ns >= HWPICK__START_NS && lease->silent_ns / 4 >= holder->longest_ns &&
           (lease->silent_ns >= holder->budget_ns || lease->silent_ns >= LONGEST_LEASE_NS);
}

static enum hwpick__prospect judge_holder(const struct hwpick__lease *lease,
                                          const struct hwpick__terms *self, uint64_t patience_ns)
{
    if (!lease->knows_holder)
        return HWPICK__PROSPECT_WAIT;
    if (hwpick__lease_awaits(lease, self, patience_ns))
        return lease->holder.terms.subject == self->subject && self->subject
                   ? HWPICK__PROSPECT_RECURSES
                   : HWPICK__PROSPECT_GO;
    if (lease->is_dead || lease->is_stopped || has_lapsed(lease))
        return HWPICK__PROSPECT_GO;
    return lease->kinship == HWPICK__KIN_NONE ? HWPICK__PROSPECT_WAIT : HWPICK__PROSPECT_WATCH;
}

hwpick_status hwpick__lease_seek(struct hwpick__lease *lease, const char *path,
                                 struct hwpick__posting *self, uint64_t patience_ns,
                                 enum hwpick__prospect *out)
{
    *out = HWPICK__PROSPECT_GO;
    hwpick_status status = hwpick__lock_take(&lease->lock, path);
    if (status == HWPICK_OK) {
        lease->posts = true;
        self->terms.began_us = hwpick__unix_us();
        hwpick__lease_renew(lease, self, self->terms.began_us);
        hwpick__lease_was_intruded_on(lease);
    }
    if (status != HWPICK_ERR_BUSY)
        return status;
    hwpick__lease_look(lease, &self->terms);
    *out = judge_holder(lease, &self->terms, patience_ns);
    if (*out == HWPICK__PROSPECT_GO || *out == HWPICK__PROSPECT_RECURSES)
        hwpick__lease_intrude(lease);
    return HWPICK_OK;
}

void hwpick__lease_intrude(struct hwpick__lease *lease)
{
    uint64_t mark = hwpick__now_ns();
    lease->intrudes = true;
    if (!hwpick__lock_write(&lease->lock, INTRUSION_OFFSET, &mark, sizeof mark))
        hwpick__lock_read(&lease->lock, INTRUSION_OFFSET, &mark, sizeof mark);
    lease->intrusion = mark;
}

bool hwpick__lease_was_intruded_on(struct hwpick__lease *lease)
{
    uint64_t known = lease->intrusion;
    hwpick__lock_read(&lease->lock, INTRUSION_OFFSET, &lease->intrusion, sizeof known);
    return lease->intrusion != known;
}
