#include "calibrate/turn.h"

#include "base/clock.h"
#include "base/hash.h"
#include "calibrate/claim.h"
#include "calibrate/queue.h"
#include "calibrate/session.h"

#include <string.h>

/* Polls grow rarer, since each disturbs whoever is timing. */
#define FIRST_POLL_NS (HWPICK_MS / 4)
#define LONGEST_POLL_NS (4 * HWPICK_MS)
#define RENEWAL_NS HWPICK_MS
/* No other process can have calibrated within a shorter callback. */
#define QUICK_CALLBACK_NS 100000
/* A calibration may end well before its budget does. */
#define HOPELESS_PATIENCES 10
/* Holders can follow one another without end. */
#define MOST_FOLLOWING_NS (15000 * HWPICK_MS)

struct hwpick__turn_held {
    const struct hwpick__session *plan;
    struct hwpick__turn_request request;
    struct hwpick__seat seat;
    struct hwpick__claim claim;
    struct hwpick__lease machine;
    struct hwpick__posting self;
    bool recurses;

    uint64_t waited_ns;
    uint64_t followed_ns; /* The part of that which may go beyond the patience. */
    uint64_t poll_ns;
    uint64_t entered_ns, renewed_ns;
};

/* Only the claim has the note: any user can read the other file. */
static void renew_turn(struct hwpick__turn_held *turn, uint64_t now_ns)
{
    uint64_t note_len = turn->self.terms.note_len, now_us = hwpick__unix_us();
    hwpick__lease_renew(&turn->claim.lease, &turn->self, now_us);
    turn->self.terms.note_len = 0;
    hwpick__lease_renew(&turn->machine, &turn->self, now_us);
    turn->self.terms.note_len = note_len;
    turn->renewed_ns = now_ns;
}

/* Threads and related processes are waited for by the real clock, which is the one that they keep.
 */
enum turn_wait { WAIT_FREE, WAIT_FOLLOWING, WAIT_AT_COST, WAIT_BY_TIMER };

static hwpick_status refuse_turn(const char *path)
{
    if (!path)
        return HWPICK__FAIL(HWPICK_ERR_BUSY, "another calibration is running in this process");
    return HWPICK__FAIL(HWPICK_ERR_BUSY, "another calibration is running: it holds %s", path);
}

static hwpick_status refuse_recursion(struct hwpick__turn_held *turn)
{
    turn->recurses = true;
    return HWPICK__FAIL(HWPICK_ERR_BUSY,
                        "'%s' cannot be calibrated from within its own calibration",
                        turn->plan->op->declaration.name);
}

static uint64_t patience_left_ns(const struct hwpick__turn_held *turn)
{
    uint64_t patience_ns = turn->request.patience_ns;
    return patience_ns > turn->waited_ns ? patience_ns - turn->waited_ns : 0;
}

/* `path` is the file that is waited for, or NULL. */
static hwpick_status wait_a_little(struct hwpick__turn_held *turn, enum turn_wait kind,
                                   const char *path)
{
    const struct hwpick_calibrate_params *params = &turn->plan->params;
    const struct hwpick__timer *timer = &turn->plan->timer;
    if (kind == WAIT_FOLLOWING && turn->followed_ns > MOST_FOLLOWING_NS &&
        turn->followed_ns - MOST_FOLLOWING_NS > params->budget_ns)
        kind = WAIT_AT_COST;
    bool counts = kind == WAIT_AT_COST || kind == WAIT_BY_TIMER;
    HWPICK__STORE_RELAXED(&turn->seat.is_held_up, counts && path);
    if (counts && patience_left_ns(turn) < turn->poll_ns)
        return refuse_turn(path);
    struct hwpick_progress progress = {.stage = HWPICK_STAGE_WAITING,
                                       .spent_ns = turn->waited_ns,
                                       .budget_ns = turn->request.patience_ns,
                                       .variant = HWPICK_NO_VARIANT};
    uint64_t start_ns = kind == WAIT_BY_TIMER ? timer->now_ns(timer->user) : hwpick__now_ns();
    if (params->progress && !params->progress(params->progress_user, &progress))
        return HWPICK__FAIL(HWPICK_ERR_CANCELLED, "stopped while waiting for a turn");

    uint64_t taken_ns;
    if (kind == WAIT_BY_TIMER) {
        timer->sleep_ns(timer->user, turn->poll_ns);
        taken_ns = timer->now_ns(timer->user) - start_ns;
    } else {
        hwpick__sleep_ns(turn->poll_ns);
        taken_ns = hwpick__now_ns() - start_ns;
    }
    /* A host's clock may stand still. */
    taken_ns = taken_ns > turn->poll_ns ? taken_ns : turn->poll_ns;
    turn->waited_ns += kind == WAIT_FREE ? 0 : taken_ns;
    turn->followed_ns += kind == WAIT_FOLLOWING ? taken_ns : 0;
    if (turn->poll_ns < LONGEST_POLL_NS && turn->poll_ns < turn->request.patience_ns / 32)
        turn->poll_ns += turn->poll_ns / 8;
    renew_turn(turn, hwpick__now_ns());
    return HWPICK_OK;
}

static uint64_t hash_field(uint64_t hash, const char *text)
{
    return text ? hwpick__hash_add(hash, text, strlen(text) + 1) : hwpick__hash_number(hash, 1);
}

static uint64_t subject_of(const hwpick_op *op)
{
    const struct hwpick_op_params *declaration = &op->declaration;
    uint64_t hash = hash_field(HWPICK__HASH_START, op->router->store.app);
    hash = hwpick__hash_number(hash_field(hash, declaration->name), declaration->version);
    hash = hash_field(hash_field(hash, declaration->dims), declaration->configuration);
    for (size_t i = 0; i < declaration->variant_count; i++)
        hash = hash_field(hash, declaration->variants[i].name);
    return hash;
}

static hwpick_status wait_in_queue(struct hwpick__turn_held *turn)
{
    for (;;) {
        enum hwpick__queue_answer answer =
            hwpick__queue_ask(&turn->seat, turn->request.patience_ns);
        if (answer == HWPICK__QUEUE_GO)
            return HWPICK_OK;
        if (answer == HWPICK__QUEUE_RECURSES)
            return refuse_recursion(turn);
        if (answer == HWPICK__QUEUE_GIVE_UP)
            return refuse_turn(NULL);
        bool is_free = answer == HWPICK__QUEUE_WAIT && turn->request.at_start;
        hwpick_status status = wait_a_little(turn, is_free ? WAIT_FREE : WAIT_AT_COST, NULL);
        if (status != HWPICK_OK)
            return status;
    }
}

hwpick_status hwpick__turn_begin(struct hwpick__session *plan,
                                 const struct hwpick__turn_request *request)
{
    struct hwpick__turn_held *turn = plan->turn = hwpick__alloc(1, sizeof *turn);
    if (!turn)
        return HWPICK_ERR_NO_MEMORY;
    turn->plan = plan;
    turn->request = *request;
    turn->poll_ns = FIRST_POLL_NS;
    turn->machine.lock.fd = turn->claim.lease.lock.fd = -1;
    turn->self.terms = (struct hwpick__terms){.process.id = hwpick__process_id(),
                                              .thread = hwpick__thread_id(),
                                              .subject = subject_of(plan->op),
                                              .at_start = request->at_start,
                                              .budget_ns = plan->params.budget_ns};
    turn->seat.subject = turn->self.terms.subject;
    turn->seat.owner = hwpick__thread_id();
    turn->seat.at_start = request->at_start;
    hwpick__queue_join(&turn->seat);
    hwpick_status status = wait_in_queue(turn);
    if (status != HWPICK_OK)
        return status;
    turn->self.terms.process = hwpick__process_self();
    return hwpick__claim_init(&turn->claim, request->profile_path,
                              hash_field(turn->seat.subject, request->machine));
}

/* Whether the holder's budget will last far longer than a start-up can wait. */
static bool will_outlast(const struct hwpick__turn_held *turn, const struct hwpick__lease *lease)
{
    const struct hwpick__terms *holder = &lease->holder.terms;
    if (!turn->request.at_start || !lease->knows_holder || lease->kinship != HWPICK__KIN_NONE)
        return false;
    uint64_t ends_us = holder->began_us + holder->budget_ns / 1000, now_us = hwpick__unix_us();
    return ends_us > now_us &&
           (ends_us - now_us) / HOPELESS_PATIENCES > turn->request.patience_ns / 1000;
}

hwpick_status hwpick__turn_claim(struct hwpick__turn_held *turn, bool *settled,
                                 struct hwpick__orphan *orphan)
{
    struct hwpick__claim *claim = &turn->claim;
    *orphan = (struct hwpick__orphan){0};
    for (;;) {
        enum hwpick__claim_answer answer =
            hwpick__claim_ask(claim, &turn->self, turn->request.build);
        const struct hwpick__posting *holder = &claim->lease.holder;
        *settled = answer == HWPICK__CLAIM_SETTLED;
        if (answer == HWPICK__CLAIM_ORPHANED)
            *orphan = (struct hwpick__orphan){claim->build,
                                              {holder->note, (size_t)holder->terms.note_len}};
        if (answer == HWPICK__CLAIM_RECURSES) {
            /* Finding that out has spoilt the holder's timing. */
            if (hwpick__lease_open(&turn->machine, turn->request.lock_path, true) == HWPICK_OK)
                hwpick__lease_intrude(&turn->machine);
            return refuse_recursion(turn);
        }
        if (answer == HWPICK__CLAIM_GIVE_UP ||
            (answer == HWPICK__CLAIM_WAIT && will_outlast(turn, &claim->lease)))
            return refuse_turn(claim->path);
        if (answer != HWPICK__CLAIM_WAIT && answer != HWPICK__CLAIM_FOLLOW)
            return HWPICK_OK;
        hwpick_status status = wait_a_little(
            turn, answer == HWPICK__CLAIM_WAIT ? WAIT_AT_COST : WAIT_FOLLOWING, claim->path);
        if (status != HWPICK_OK)
            return status;
    }
}

void hwpick__turn_bury(struct hwpick__turn_held *turn, bool keeps_file)
{
    hwpick__claim_bury(&turn->claim, keeps_file);
}

static hwpick_status wait_for_machine(struct hwpick__turn_held *turn)
{
    const char *path = turn->request.lock_path;
    struct hwpick__lease *lease = &turn->machine;
    for (;;) {
        /* Another copy of the library in this process is waited for as this one's threads are. */
        bool is_free = turn->request.at_start && lease->knows_holder &&
                       lease->kinship == HWPICK__KIN_SELF && lease->holder.terms.at_start &&
                       lease->silent_ns < HWPICK__START_NS;
        bool may_hurry = lease->knows_holder && !is_free;
        enum hwpick__prospect prospect;
        hwpick_status status =
            hwpick__lease_seek(lease, path, &turn->self,
                               may_hurry ? turn->request.patience_ns : UINT64_MAX, &prospect);
        if (status != HWPICK_OK || prospect == HWPICK__PROSPECT_GO)
            return status;
        if (prospect == HWPICK__PROSPECT_RECURSES)
            return refuse_recursion(turn);
        if (turn->seat.is_guest) {
            hwpick__lease_intrude(lease);
            return HWPICK_OK;
        }
        if (will_outlast(turn, lease))
            return refuse_turn(path);
        status = wait_a_little(turn,
                               prospect == HWPICK__PROSPECT_WAIT ? WAIT_BY_TIMER
                               : is_free                         ? WAIT_FREE
                                                                 : WAIT_AT_COST,
                               path);
        if (status != HWPICK_OK)
            return status;
    }
}

hwpick_status hwpick__turn_take(struct hwpick__turn_held *turn)
{
    /* Following another that came to nothing may have taken the whole budget. */
    if (turn->followed_ns && !patience_left_ns(turn))
        return HWPICK__FAIL(HWPICK_ERR_BUSY, "another calibration of '%s' took all of the time",
                            turn->plan->op->declaration.name);
    hwpick_status status = hwpick__lease_open(&turn->machine, turn->request.lock_path, true);
    if (status == HWPICK_OK)
        status = wait_for_machine(turn);
    HWPICK__STORE_RELAXED(&turn->seat.is_held_up, false);
    if (status != HWPICK_ERR_IO)
        return status;
    /* A read-only disk is no reason to go unmeasured. */
    hwpick__log(turn->plan->log, HWPICK_LOG_INFO, "calibrating without the lock: %s",
                hwpick_last_error());
    return HWPICK_OK;
}

/* A child that was forked in a callback may come back from it too. The files are its parent's. */
static void disown_lease(struct hwpick__lease *lease)
{
    lease->posts = lease->lock.held = false;
}

void hwpick__turn_end(struct hwpick__turn_held *turn)
{
    if (!turn)
        return;
    if (turn->self.terms.process.id != hwpick__process_id()) {
        disown_lease(&turn->machine);
        disown_lease(&turn->claim.lease);
    }
    /* In this order, whoever waited for the claim finds the machine free for its next operation. */
    hwpick__lease_close(&turn->machine);
    hwpick__claim_end(&turn->claim);
    hwpick__queue_quit(&turn->seat);
    free(turn);
}

uint64_t hwpick__turn_waited_ns(const struct hwpick__turn_held *turn)
{
    return turn ? turn->waited_ns : 0;
}

bool hwpick__turn_recurses(const struct hwpick__turn_held *turn)
{
    return turn && turn->recurses;
}

void hwpick__turn_enter(struct hwpick__turn_held *turn, bool starts, struct hwpick__span note)
{
    if (!turn)
        return;
    struct hwpick__terms *terms = &turn->self.terms;
    size_t len = note.len < sizeof turn->self.note ? note.len : sizeof turn->self.note;
    bool is_news = len != terms->note_len || (len && memcmp(turn->self.note, note.at, len) != 0);
    if (is_news && len)
        memcpy(turn->self.note, note.at, len);
    terms->note_len = len;
    terms->starting = starts;
    terms->thread = hwpick__thread_id();

    uint64_t now_ns = turn->entered_ns = hwpick__now_ns();
    if (starts || now_ns - turn->renewed_ns >= RENEWAL_NS)
        renew_turn(turn, now_ns);
    else if (is_news)
        hwpick__lease_renew(&turn->claim.lease, &turn->self, terms->renewed_us);
    HWPICK__STORE_RELEASE(&turn->seat.entered_ms, (uint32_t)(now_ns / HWPICK_MS));
    HWPICK__STORE_RELEASE(&turn->seat.inside, (uintptr_t)terms->thread);
}

void hwpick__turn_rest(struct hwpick__turn_held *turn)
{
    if (!turn || (!turn->self.terms.note_len && !turn->self.terms.starting))
        return;
    turn->self.terms.note_len = turn->self.terms.starting = 0;
    renew_turn(turn, hwpick__now_ns());
}

static void wait_to_resume(struct hwpick__turn_held *turn)
{
    while (!hwpick__queue_resume(&turn->seat)) {
        hwpick__sleep_ns(RENEWAL_NS);
        renew_turn(turn, hwpick__now_ns());
    }
    /* The guest has marked the file as well. */
    hwpick__lease_was_intruded_on(&turn->machine);
}

bool hwpick__turn_leave(struct hwpick__turn_held *turn)
{
    if (!turn)
        return false;
    struct hwpick__terms *terms = &turn->self.terms;
    uint64_t taken_ns = hwpick__now_ns() - turn->entered_ns;
    bool started = terms->starting, is_quick = taken_ns < QUICK_CALLBACK_NS;
    if (HWPICK__LOAD_ACQUIRE(&turn->seat.was_overtaken)) {
        hwpick__turn_rest(turn);
        wait_to_resume(turn);
        return true;
    }
    HWPICK__STORE_RELEASE(&turn->seat.inside, 0);
    if (is_quick && !started)
        return false;
    bool disturbed = !is_quick && hwpick__lease_was_intruded_on(&turn->machine);
    if (!started && !disturbed && taken_ns > terms->longest_ns) {
        terms->longest_ns = taken_ns;
        HWPICK__STORE_RELAXED(&turn->seat.longest_ms, (uint32_t)(taken_ns / HWPICK_MS));
    }
    hwpick__turn_rest(turn);
    return disturbed;
}
