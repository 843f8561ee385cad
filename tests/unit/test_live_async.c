/* Live calls that end long after they began: with a device's times, and on another thread. */
#include "support/live.h"

#include <math.h>
#include <pthread.h>

enum { QUEUE = 64 };

/* Calls in flight on a device, whose clock is not the context's. */
struct queue {
    struct hwpick_call calls[QUEUE];
    double times_ns[QUEUE];
    double spent_ns, best_ns;
};

static void launch_all(struct live *live, struct queue *queue)
{
    for (size_t i = 0; i < QUEUE; i++) {
        uint64_t sizes[LIVE_DIMS];
        struct hwpick_call call;
        live_draw(live, sizes);
        unsigned variant = hwpick_begin(live->op, sizes, 1, NULL, &call);
        queue->calls[i] = call;
        queue->spent_ns += queue->times_ns[i] = live_time_ns(live, variant, sizes);
        queue->best_ns += fmin(live_time_ns(live, PLAIN, sizes), live_time_ns(live, WIDE, sizes));
        memset(sizes, 0xff, sizeof sizes);
        live->now_ns += 1000;
    }
}

/* In an order of their own. */
static void *finish_all(void *user)
{
    struct queue *queue = user;
    for (size_t i = 0; i < QUEUE; i++)
        if (hwpick_call_is_timed(&queue->calls[i * 7 % QUEUE]))
            hwpick_end_with_time(&queue->calls[i * 7 % QUEUE], queue->times_ns[i * 7 % QUEUE]);
    return NULL;
}

static void many_calls_in_flight_end_with_a_devices_times(void **state)
{
    (void)state;
    struct live live = {0};
    struct queue queue = {0};
    live_open(&live, &live_misjudged);
    for (unsigned i = 0; i < 2 * LIVE_CALLS / QUEUE; i++) {
        launch_all(&live, &queue);
        finish_all(&queue);
    }
    assert_learnt(&live);
    live_close(&live);
}

static void trials_in_flight_count_against_the_budget(void **state)
{
    (void)state;
    struct live live = {.min_size = 4096, .max_size = 4096, .slowdown[WIDE] = 200};
    struct queue queue = {0};
    live_open(&live, &live_misjudged);
    for (unsigned i = 0; i < 2 * LIVE_CALLS / QUEUE; i++) {
        launch_all(&live, &queue);
        finish_all(&queue);
    }
    assert_true(live_totals(&live).trials > 0);
    assert_at_most(queue.spent_ns / queue.best_ns, 1.05);
    live_close(&live);
}

static void calls_may_end_on_another_thread(void **state)
{
    (void)state;
    struct live live = {0};
    struct queue queue = {0};
    live_open(&live, &live_misjudged);
    for (unsigned i = 0; i < 2 * LIVE_CALLS / QUEUE; i++) {
        pthread_t thread;
        launch_all(&live, &queue);
        assert_int_equal(pthread_create(&thread, NULL, finish_all, &queue), 0);
        pthread_join(thread, NULL);
    }
    assert_learnt(&live);
    live_close(&live);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(many_calls_in_flight_end_with_a_devices_times),
        scratch_test(trials_in_flight_count_against_the_budget),
        scratch_test(calls_may_end_on_another_thread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
