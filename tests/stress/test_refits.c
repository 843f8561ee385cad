/* Routes are refitted again and again while other threads, and a signal handler, pick. */
#include "support/test.h"

#include "stats/random.h"

#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

enum { SLOW, LOW, HIGH, EVEN, VARIANTS, SIZES = 8, PICKERS = 2, WARM_UP = REFITS / 20 };

static const struct hwpick_variant variants[] = {
    [SLOW] = {.name = "slow"},
    [LOW] = {.name = "low", .valid = "x < 64"},
    [HIGH] = {.name = "high", .valid = "x >= 16"},
    [EVEN] = {.name = "even", .valid = "x >= 128 && x % 2 == 0"},
};

static hwpick_op *op;
static atomic_bool stopping;
static atomic_ulong picks, faults;

/* LOW or HIGH always beats SLOW, so a pick that gives SLOW has mixed two states. */
static bool is_right(unsigned variant, uint64_t x)
{
    return variant == LOW    ? x < 64
           : variant == HIGH ? x >= 16
                             : variant == EVEN && x >= 128 && x % 2 == 0;
}

static void pick_every_way(uint64_t x)
{
    static const bool allowed[VARIANTS] = {true, true, true, false};
    unsigned among = hwpick_pick_among(op, &x, 1, allowed);
    if (!is_right(hwpick_pick(op, x), x) || !is_right(hwpick_pick2(op, x, x), x) ||
        !is_right(hwpick_pick_n(op, &x, 1), x) || !is_right(among, x) || among == EVEN)
        faults++;
}

static void *keep_picking(void *user)
{
    for (uint64_t seed = *(uint64_t *)user; !stopping; picks++)
        for (int i = 0; i < 100; i++)
            pick_every_way(hwpick__random(&seed) % 256);
    return NULL;
}

static void pick_in_handler(int signal)
{
    (void)signal;
    for (uint64_t x = 1; x < 256; x *= 3)
        pick_every_way(x);
}

static void *keep_interrupting(void *thread)
{
    while (!stopping) {
        pthread_kill(*(pthread_t *)thread, SIGUSR1);
        nanosleep(&(struct timespec){0, 50000}, NULL);
    }
    return NULL;
}

/* Random winners, so that the trees differ in shape and size. */
static void refit(uint64_t *seed)
{
    struct hwpick_timing timings[VARIANTS * SIZES];
    size_t count = 0;
    for (unsigned i = 0; i < VARIANTS * SIZES; i++) {
        unsigned variant = i % VARIANTS;
        uint64_t x = UINT64_C(2) << i / VARIANTS;
        timings[count] = (struct hwpick_timing){
            .sizes = {x},
            .variant = variant,
            .time_ns = variant == SLOW ? 1e6 : (double)(100 + hwpick__random(seed) % 100)};
        count += variant == SLOW || is_right(variant, x);
    }
    assert_ok(hwpick_op_import(op, timings, count, sizeof *timings));
}

static void the_heap_stays_flat_and_no_pick_is_torn(void **state)
{
    (void)state;
    hwpick_context *context;
    assert_ok(hwpick_open(&context, NULL));
    assert_ok(hwpick_op_create(context, &op,
                               HWPICK_OP(.name = "op", .dims = "x", HWPICK_VARIANTS(variants))));
    uint64_t seed = 1;
    refit(&seed);
    const struct sigaction action = {.sa_handler = pick_in_handler, .sa_flags = SA_RESTART};
    assert_int_equal(sigaction(SIGUSR1, &action, NULL), 0);
    uint64_t seeds[PICKERS] = {2, 3};
    pthread_t writer = pthread_self(), threads[PICKERS + 1];
    for (size_t i = 0; i <= PICKERS; i++)
        assert_int_equal(i ? pthread_create(&threads[i], NULL, keep_picking, &seeds[i - 1])
                           : pthread_create(&threads[i], NULL, keep_interrupting, &writer),
                         0);

    size_t warm_bytes = 0;
    for (unsigned i = 0; i < REFITS; i++) {
        refit(&seed);
        assert_ok((i % 3 ? hwpick_op_enable : hwpick_op_disable)(op, EVEN));
        warm_bytes = i == WARM_UP ? mallinfo2().uordblks : warm_bytes;
    }
    size_t last_bytes = mallinfo2().uordblks;
    stopping = true;
    for (size_t i = 0; i <= PICKERS; i++)
        pthread_join(threads[i], NULL);
    hwpick_close(context);
    assert_true(picks > 0);
    assert_int_equal(faults, 0);
    assert_at_most(last_bytes, (double)warm_bytes + 8192);
}

int main(void)
{
    const struct CMUnitTest tests[] = {scratch_test(the_heap_stays_flat_and_no_pick_is_torn)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
