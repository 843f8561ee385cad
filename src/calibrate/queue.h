/* The calibrations of this process, of all its contexts, in the order of their arrival. One is
 * active. Another takes over when that one ends, or sits in a callback that waits for it. */
#ifndef HWPICK_CALIBRATE_QUEUE_H
#define HWPICK_CALIBRATE_QUEUE_H

#include "base/atomic.h"

enum hwpick__seat_state { HWPICK__SEAT_WAITING, HWPICK__SEAT_ACTIVE, HWPICK__SEAT_OVERTAKEN };

/* It must be on the heap, so that a callback that never returns leaves the queue whole. */
struct hwpick__seat {
    uint64_t subject; /* Stands for the operation. */
    uintptr_t owner;  /* The thread that asked. */
    bool at_start;
    bool is_guest; /* It took over from one that has not ended. */

    /* What it tells the others. Milliseconds, since some processors have no wider atomics. */
    HWPICK__ATOMIC(uintptr_t) inside;    /* The thread that is in a callback, or 0. */
    HWPICK__ATOMIC(uint32_t) entered_ms; /* When that began. */
    HWPICK__ATOMIC(uint32_t) longest_ms; /* Of the earlier ones. */
    HWPICK__ATOMIC(bool) is_held_up;     /* By another process. */
    HWPICK__ATOMIC(bool) was_overtaken;

    /* The queue's own. */
    struct hwpick__seat *next;
    enum hwpick__seat_state state;
    bool calls_itself; /* One for the same subject has given up on it. */
};

enum hwpick__queue_answer {
    HWPICK__QUEUE_GO,
    HWPICK__QUEUE_WAIT,         /* For a start-up calibration. */
    HWPICK__QUEUE_WAIT_AT_COST, /* For something that may take any time. */
    HWPICK__QUEUE_RECURSES,
    HWPICK__QUEUE_GIVE_UP /* One for the same subject is stuck, perhaps waiting for this. */
};

void hwpick__queue_join(struct hwpick__seat *seat);
/* Never waits. The seat can afford `patience_ns` at cost. */
enum hwpick__queue_answer hwpick__queue_ask(struct hwpick__seat *seat, uint64_t patience_ns);
/* After the callback in which it was overtaken: false until it is active again. */
bool hwpick__queue_resume(struct hwpick__seat *seat);
void hwpick__queue_quit(struct hwpick__seat *seat);

#endif
