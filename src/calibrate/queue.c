#include "calibrate/queue.h"

#include "base/clock.h"
#include "base/lease.h"

#define QUEUE_GUARD_POLL_NS 20000
#define EXPLICIT_TWIN_STALL_NS (60000 * HWPICK_MS)
#define KNOWN_RECURSION_STALL_NS (10 * HWPICK_MS)

/* A mutex could be born locked in a forked child. This holds the id of the process whose thread has
 * it, so a child can see that nobody will give it back. */
static HWPICK__ATOMIC(uint32_t) queue_guard;
static uint32_t queue_process;
static struct hwpick__seat *queue_head;

static bool is_on_this_thread(struct hwpick__seat *seat)
{
    uintptr_t thread = hwpick__thread_id();
    return seat->state != HWPICK__SEAT_WAITING &&
           (seat->owner == thread || HWPICK__LOAD_ACQUIRE(&seat->inside) == thread);
}

static void queue_lock(void)
{
    uint32_t process = hwpick__process_id();
    for (uint32_t holder; (holder = HWPICK__LOAD_RELAXED(&queue_guard)) == process ||
                          !hwpick__replace_word(&queue_guard, holder, process);)
        hwpick__sleep_ns(QUEUE_GUARD_POLL_NS);
    /* Only the thread that forked lives on in a child. */
    for (struct hwpick__seat **link = &queue_head; queue_process != process && *link;)
        if (is_on_this_thread(*link))
            link = &(*link)->next;
        else
            *link = (*link)->next;
    queue_process = process;
}

static void queue_unlock(void)
{
    HWPICK__STORE_RELEASE(&queue_guard, 0);
}

void hwpick__queue_join(struct hwpick__seat *seat)
{
    queue_lock();
    struct hwpick__seat **link = &queue_head;
    while (*link)
        link = &(*link)->next;
    *link = seat;
    queue_unlock();
}

static struct hwpick__seat *last_seat_in(enum hwpick__seat_state state)
{
    struct hwpick__seat *found = NULL;
    for (struct hwpick__seat *seat = queue_head; seat; seat = seat->next)
        found = seat->state == state ? seat : found;
    return found;
}

/* One that has begun on the same operation. */
static struct hwpick__seat *find_twin_seat(const struct hwpick__seat *of)
{
    struct hwpick__seat *seat = queue_head;
    while (seat && (seat->state == HWPICK__SEAT_WAITING || seat->subject != of->subject))
        seat = seat->next;
    return seat;
}

static bool is_first_in_line(const struct hwpick__seat *seat)
{
    for (const struct hwpick__seat *other = queue_head; other && other != seat; other = other->next)
        if (other->state == HWPICK__SEAT_WAITING && !find_twin_seat(other))
            return false;
    return true;
}

/* Whether it has been in one callback for `least_ns`, and far longer than in any before. */
static bool seat_has_stalled(struct hwpick__seat *seat, uint64_t least_ns)
{
    if (!HWPICK__LOAD_ACQUIRE(&seat->inside))
        return false;
    uint32_t entered_ms = HWPICK__LOAD_ACQUIRE(&seat->entered_ms);
    uint32_t spent_ms = (uint32_t)(hwpick__now_ns() / HWPICK_MS) - entered_ms;
    return spent_ms > least_ns / HWPICK_MS &&
           spent_ms / 4 >= HWPICK__LOAD_RELAXED(&seat->longest_ms);
}

static enum hwpick__queue_answer take_over(struct hwpick__seat *seat, struct hwpick__seat *active)
{
    if (active) {
        active->state = HWPICK__SEAT_OVERTAKEN;
        HWPICK__STORE_RELEASE(&active->was_overtaken, true);
    }
    seat->is_guest = active != NULL;
    seat->state = HWPICK__SEAT_ACTIVE;
    return HWPICK__QUEUE_GO;
}

static bool is_inside_another(void)
{
    for (struct hwpick__seat *seat = queue_head; seat; seat = seat->next)
        if (is_on_this_thread(seat))
            return true;
    return false;
}

static enum hwpick__queue_answer answer_seat(struct hwpick__seat *seat, uint64_t patience_ns)
{
    struct hwpick__seat *active = last_seat_in(HWPICK__SEAT_ACTIVE);
    struct hwpick__seat *twin = find_twin_seat(seat);
    bool at_cost = active && (!active->at_start || HWPICK__LOAD_RELAXED(&active->is_held_up));
    enum hwpick__queue_answer wait = at_cost ? HWPICK__QUEUE_WAIT_AT_COST : HWPICK__QUEUE_WAIT;
    if (is_inside_another())
        return twin ? HWPICK__QUEUE_RECURSES : take_over(seat, active);
    if (twin) {
        uint64_t stall_ns = !seat->at_start      ? EXPLICIT_TWIN_STALL_NS
                            : twin->calls_itself ? KNOWN_RECURSION_STALL_NS
                                                 : HWPICK__START_NS;
        if (!seat_has_stalled(twin, stall_ns))
            return wait;
        twin->calls_itself = true;
        return HWPICK__QUEUE_GIVE_UP;
    }
    /* One that cannot wait long goes ahead without regard to those that can. */
    if (at_cost && patience_ns / 2 < HWPICK__STALL_NS && seat_has_stalled(active, patience_ns / 2))
        return take_over(seat, active);
    if (!is_first_in_line(seat) || (active && !seat_has_stalled(active, HWPICK__STALL_NS)))
        return wait;
    return take_over(seat, active);
}

enum hwpick__queue_answer hwpick__queue_ask(struct hwpick__seat *seat, uint64_t patience_ns)
{
    queue_lock();
    enum hwpick__queue_answer answer = answer_seat(seat, patience_ns);
    queue_unlock();
    return answer;
}

bool hwpick__queue_resume(struct hwpick__seat *seat)
{
    queue_lock();
    struct hwpick__seat *active = last_seat_in(HWPICK__SEAT_ACTIVE);
    /* A start-up has no time for an explicit calibration to end. */
    if (active != seat && (!active || (seat->at_start && !active->at_start) ||
                           seat_has_stalled(active, HWPICK__STALL_NS)))
        take_over(seat, active);
    bool resumes = seat->state == HWPICK__SEAT_ACTIVE;
    if (resumes) {
        HWPICK__STORE_RELAXED(&seat->was_overtaken, false);
        HWPICK__STORE_RELEASE(&seat->inside, 0);
    }
    queue_unlock();
    return resumes;
}

void hwpick__queue_quit(struct hwpick__seat *seat)
{
    queue_lock();
    struct hwpick__seat **link = &queue_head;
    while (*link && *link != seat)
        link = &(*link)->next;
    if (*link)
        *link = seat->next;
    struct hwpick__seat *host = last_seat_in(HWPICK__SEAT_OVERTAKEN);
    if (host && !last_seat_in(HWPICK__SEAT_ACTIVE))
        host->state = HWPICK__SEAT_ACTIVE;
    queue_unlock();
}
