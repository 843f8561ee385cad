/* Time. */
#ifndef HWPICK_BASE_CLOCK_H
#define HWPICK_BASE_CLOCK_H

#include <stdint.h>

/* A context's clock, which may be its program's. */
struct hwpick__timer {
    uint64_t (*now_ns)(void *user);
    void (*sleep_ns)(void *user, uint64_t duration_ns);
    void *user;
};

/* Monotonic. */
uint64_t hwpick__now_ns(void);
/* Cheaper, and a few milliseconds behind at most. */
uint64_t hwpick__coarse_now_ns(void);
/* Sleeps the whole time, whatever signals arrive. */
void hwpick__sleep_ns(uint64_t duration_ns);
/* The calendar time, which only orders stored measurements. */
uint64_t hwpick__unix_us(void);

#endif
