/* Plays streams. Calls are drawn a block at a time, so that the library's own CPU time can be taken
 * over a block without a clock around each call. */
#include "host.h"
#include "stream.h"

#include "base/clock.h"
#include "stats/random.h"

#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { NORMALS = 1 << 12, SEEN_SLOTS = 1 << 19, WORST_CALLS = 8, DRIFT_FACTOR = 5 };

const char *const pace_names[PACES] = {"under 3 us", "3 to 100 us", "over 100 us"};

struct turn {
    struct stream_call call;
    double luck, stall_ns; /* Whichever variant runs takes its cost times one, plus the other. */
    unsigned by_rules, by_live;
    bool timed;
};

/* What one way of choosing has spent. */
struct account {
    double period_ns[PERIODS];
    unsigned started; /* Bit v: it has paid that variant's set-up. */
};

struct loss {
    double ns;
    unsigned number;
    struct turn turn;
};

struct match {
    struct game *game;
    bool traced;
    struct stream stream;
    struct script script;
    uint64_t rules_now_ns;
    hwpick_op *live, *rules;
    uint64_t random;
    double lucks[NORMALS];
    double speeds[MAX_VARIANTS]; /* Multiply the costs. */
    struct turn turns[BLOCK_CALLS];
    unsigned started; /* As in an account, for the scripted clock. */

    struct account players[PLAYERS], fixed[MAX_VARIANTS];
    double oracle_ns[MAX_VARIANTS];
    uint64_t seen[SEEN_SLOTS]; /* For TRY_ALL: a shape's hash, with its winner in the low byte. */

    struct {
        unsigned calls, timed;
        double lost_ns; /* Against the oracle. */
    } uses[PERIODS][MAX_VARIANTS];
    struct loss worst[WORST_CALLS];
};

static hwpick_op *create_op(hwpick_context *context, const struct stream *stream)
{
    struct hwpick_variant variants[MAX_VARIANTS];
    for (unsigned v = 0; v < stream->way_count; v++) {
        const struct way *way = &stream->ways[v];
        variants[v] = (struct hwpick_variant){.name = way->name,
                                              .when = way->when.kind ? way->when.text : NULL,
                                              .valid = way->valid.kind ? way->valid.text : NULL};
    }
    hwpick_op *op;
    bench_require(hwpick_op_create(
        context, &op,
        HWPICK_OP(.name = "stream", .dims = stream->dim_count ? stream->dims_text : NULL,
                  .variants = variants, .variant_count = stream->way_count,
                  .variant_size = sizeof *variants)));
    return op;
}

/* Log-normal, with a mean of 1. */
static void draw_lucks(struct match *match)
{
    double noise = match->stream.noise;
    for (size_t i = 0; i < NORMALS; i++) {
        double radius = sqrt(-2 * log(1 - hwpick__random_unit(&match->random)));
        double normal = radius * cos(2 * M_PI * hwpick__random_unit(&match->random));
        match->lucks[i] = exp(noise * (normal - noise / 2));
    }
}

static double draw_luck(struct match *match)
{
    return match->lucks[hwpick__random(&match->random) % NORMALS];
}

static unsigned best_of(const struct match *match, unsigned usable, const double *cost_ns)
{
    unsigned best = 0;
    for (unsigned v = 1; v < match->stream.way_count; v++)
        if (usable >> v & 1 && cost_ns[v] < cost_ns[best])
            best = v;
    return best;
}

static void draw_block(struct match *match, unsigned first)
{
    for (unsigned i = 0; i < BLOCK_CALLS; i++) {
        struct turn *turn = &match->turns[i];
        double *cost_ns = turn->call.cost_ns;
        stream_next(&match->stream, first + i, &turn->call);
        for (unsigned v = 0; v < match->stream.way_count; v++)
            cost_ns[v] *= match->speeds[v];
        turn->luck = draw_luck(match);
        turn->stall_ns = 0;
        if (hwpick__random_unit(&match->random) < match->stream.stalls)
            turn->stall_ns = cost_ns[best_of(match, turn->call.usable, cost_ns)] *
                             (3 + 27 * hwpick__random_unit(&match->random));
    }
}

static double run_ns(const struct match *match, const struct turn *turn, unsigned variant,
                     unsigned *started)
{
    double setup_ns = *started >> variant & 1 ? 0 : match->stream.ways[variant].setup_ns;
    *started |= 1u << variant;
    return turn->call.cost_ns[variant] * turn->luck + turn->stall_ns + setup_ns;
}

/* The two loops below do the same but for the library's part. */
static double pick_block(struct match *match)
{
    const struct stream *stream = &match->stream;
    unsigned started = 0;
    double start_ns = host_thread_cpu_ns();
    for (struct turn *turn = match->turns; turn < match->turns + BLOCK_CALLS; turn++) {
        turn->by_rules = hwpick_pick_among(match->rules, turn->call.sizes, stream->dim_count,
                                           stream->masked ? turn->call.allowed : NULL);
        match->rules_now_ns += (uint64_t)(run_ns(match, turn, turn->by_rules, &started) + 0.5);
        match->rules_now_ns += (uint64_t)stream->gap_ns;
    }
    return host_thread_cpu_ns() - start_ns;
}

static double live_block(struct match *match)
{
    const struct stream *stream = &match->stream;
    double start_ns = host_thread_cpu_ns();
    for (struct turn *turn = match->turns; turn < match->turns + BLOCK_CALLS; turn++) {
        struct hwpick_call call;
        turn->by_live = hwpick_begin(match->live, turn->call.sizes, stream->dim_count,
                                     stream->masked ? turn->call.allowed : NULL, &call);
        turn->timed = match->traced && hwpick_call_is_timed(&call);
        match->script.now_ns +=
            (uint64_t)(run_ns(match, turn, turn->by_live, &match->started) + 0.5);
        hwpick_end(&call);
        match->script.now_ns += (uint64_t)stream->gap_ns;
    }
    return host_thread_cpu_ns() - start_ns;
}

static double charge(const struct match *match, struct account *account, unsigned period,
                     const struct turn *turn, unsigned variant)
{
    double time_ns = run_ns(match, turn, variant, &account->started);
    account->period_ns[period] += time_ns;
    return time_ns;
}

/* Runs each usable variant once on a shape that is new, and keeps the fastest for good. */
static void try_all(struct match *match, unsigned period, const struct turn *turn)
{
    struct account *account = &match->players[TRY_ALL];
    uint64_t key = turn->call.usable;
    for (unsigned d = 0; d < match->stream.dim_count; d++) {
        key ^= turn->call.sizes[d] << 12 | turn->call.sizes[d] >> 52;
        key = hwpick__random(&key);
    }
    key = hwpick__random(&key) >> 8 | 1;
    size_t slot = key / 2 % SEEN_SLOTS;
    while (match->seen[slot] && match->seen[slot] >> 8 != key)
        slot = (slot + 1) % SEEN_SLOTS;
    if (match->seen[slot]) {
        charge(match, account, period, turn, match->seen[slot] & 0xff);
        return;
    }
    double seen_ns[MAX_VARIANTS] = {0};
    for (unsigned v = 0; v < match->stream.way_count; v++) {
        if (!(turn->call.usable >> v & 1))
            continue;
        charge(match, account, period, turn, v);
        seen_ns[v] = turn->call.cost_ns[v] * draw_luck(match);
    }
    match->seen[slot] = key << 8 | best_of(match, turn->call.usable, seen_ns);
}

static void trace_turn(struct match *match, unsigned period, struct loss loss)
{
    match->uses[period][loss.turn.by_live].calls++;
    match->uses[period][loss.turn.by_live].timed += loss.turn.timed;
    match->uses[period][loss.turn.by_live].lost_ns += loss.ns;
    for (size_t i = 0; i < WORST_CALLS; i++) {
        if (loss.ns <= match->worst[i].ns)
            continue;
        struct loss lesser = match->worst[i];
        match->worst[i] = loss;
        loss = lesser;
    }
}

static void score_turn(struct match *match, unsigned period, unsigned number,
                       const struct turn *turn)
{
    unsigned usable = turn->call.usable;
    if (!(usable >> turn->by_live & usable >> turn->by_rules & 1)) {
        fprintf(stderr, "seed %u, call %u: variant %u, or the rules' %u, may not be used\n",
                match->stream.seed, number, turn->by_live, turn->by_rules);
        exit(2);
    }
    unsigned best = best_of(match, usable, turn->call.cost_ns);
    double live_ns = charge(match, &match->players[LIVE], period, turn, turn->by_live);
    double best_ns = charge(match, &match->players[ORACLE], period, turn, best);
    match->oracle_ns[best] += best_ns;
    charge(match, &match->players[RULES], period, turn, turn->by_rules);
    for (unsigned v = 0; v < match->stream.way_count; v++)
        charge(match, &match->fixed[v], period, turn, usable >> v & 1 ? v : turn->by_rules);
    try_all(match, period, turn);
    if (match->traced)
        trace_turn(match, period, (struct loss){live_ns - best_ns, number, *turn});
}

static double spent_from(const struct account *account, unsigned period)
{
    double sum_ns = 0;
    for (; period < PERIODS; period++)
        sum_ns += account->period_ns[period];
    return sum_ns;
}

static unsigned best_fixed(const struct match *match, unsigned except)
{
    unsigned best = except == 0;
    for (unsigned v = 0; v < match->stream.way_count; v++)
        if (v != except && spent_from(&match->fixed[v], 0) < spent_from(&match->fixed[best], 0))
            best = v;
    return best;
}

static void apply_drift(struct match *match, unsigned period)
{
    enum drift drift = match->stream.drift;
    bool early = drift == DRIFT_RECOVERS && period == PERIODS / 4;
    if (!early && period != PERIODS / 2)
        return;
    unsigned busiest = 0;
    for (unsigned v = 0; v < match->stream.way_count; v++) {
        busiest = match->oracle_ns[v] > match->oracle_ns[busiest] ? v : busiest;
        match->speeds[v] = drift == DRIFT_ALL ? DRIFT_FACTOR : 1;
    }
    if (early || drift == DRIFT_SLOWER)
        match->speeds[busiest] = DRIFT_FACTOR;
    if (drift == DRIFT_RIVAL)
        match->speeds[best_fixed(match, busiest)] = 1.0 / DRIFT_FACTOR;
    for (unsigned v = 0; v < match->stream.way_count && match->traced; v++)
        if (match->speeds[v] != 1)
            printf("from period %u, %s takes %g times as long\n", period,
                   match->stream.ways[v].name, match->speeds[v]);
}

static void print_periods(const struct match *match)
{
    double rules_ns = spent_from(&match->players[RULES], 0);
    puts("\nperiod  live/oracle rules/oracle  variant:calls(timed)+time lost against the oracle, "
         "in % of the rules' total");
    for (unsigned period = 0; period < PERIODS; period++) {
        double oracle_ns = match->players[ORACLE].period_ns[period];
        printf("%6u %12.3f %12.3f ", period, match->players[LIVE].period_ns[period] / oracle_ns,
               match->players[RULES].period_ns[period] / oracle_ns);
        for (unsigned v = 0; v < match->stream.way_count; v++)
            if (match->uses[period][v].calls)
                printf(" %u:%u(%u)%+.2f", v, match->uses[period][v].calls,
                       match->uses[period][v].timed,
                       100 * match->uses[period][v].lost_ns / rules_ns);
        putchar('\n');
    }
}

static void print_loss(const struct match *match, const struct loss *loss)
{
    const struct stream *stream = &match->stream;
    const struct stream_call *call = &loss->turn.call;
    unsigned best = best_of(match, call->usable, call->cost_ns);
    printf("  %.3f%% at call %u (", 100 * loss->ns / spent_from(&match->players[RULES], 0),
           loss->number);
    for (unsigned d = 0; d < stream->dim_count; d++) {
        if (stream->dims[d].kind == HWPICK_DIM_REAL)
            printf("%s%.2f", d ? " " : "", hwpick_real_value(call->sizes[d]));
        else
            printf("%s%" PRIu64, d ? " " : "", call->sizes[d]);
    }
    printf("), %s: %s %.3g ns, for %s %.3g ns\n", loss->turn.timed ? "timed" : "not timed",
           stream->ways[loss->turn.by_live].name, call->cost_ns[loss->turn.by_live],
           stream->ways[best].name, call->cost_ns[best]);
}

static void print_trace(const struct match *match)
{
    const struct outcome *outcome = &match->game->outcome;
    const double *total_ns = outcome->total_ns;
    print_periods(match);
    puts("\nthe calls that lost most:");
    for (size_t i = 0; i < WORST_CALLS && match->worst[i].ns > 0; i++)
        print_loss(match, &match->worst[i]);
    const struct hwpick_routes *routes;
    bench_require(hwpick_routes_create(match->live, &routes));
    printf("\nthe routes at the end:\n%s\n", routes->text);
    hwpick_routes_destroy(routes);
    const struct hwpick_live_totals *totals = &outcome->totals;
    printf("by the library's count: %" PRIu64 " calls, %" PRIu64 " timed, %" PRIu64
           " trials that lost %.2f%%, %" PRIu64 " changes of route\n",
           totals->calls, totals->timed_calls, totals->trials,
           100 * totals->trial_loss_ns / total_ns[LIVE], totals->route_changes);
    printf("its time and the rules', over the true ones: %.3f and %.3f\n",
           totals->time_ns / total_ns[LIVE], totals->rules_time_ns / total_ns[RULES]);
    printf("live over the rules %.4f and over the oracle %.4f; begin and end add %.2f%%\n",
           total_ns[LIVE] / total_ns[RULES], total_ns[LIVE] / total_ns[ORACLE],
           100 * outcome->cpu_ns / total_ns[LIVE]);
}

static double clock_read_ns(void)
{
    enum { READS = 1000 };
    double start_ns = host_thread_cpu_ns();
    for (int i = 0; i < READS; i++)
        hwpick__now_ns();
    return (host_thread_cpu_ns() - start_ns) / READS;
}

static void play_calls(struct match *match)
{
    struct outcome *outcome = &match->game->outcome;
    unsigned period_calls = match->stream.calls / PERIODS;
    for (unsigned first = 0; first < match->stream.calls; first += BLOCK_CALLS) {
        if (first % period_calls == 0)
            apply_drift(match, first / period_calls);
        draw_block(match, first);
        outcome->cpu_ns -= pick_block(match);
        outcome->cpu_ns += live_block(match);
        for (unsigned i = 0; i < BLOCK_CALLS; i++)
            score_turn(match, first / period_calls, first + i, &match->turns[i]);
    }
    /* The scripted clock is free, and a real one is not. */
    outcome->cpu_ns = fmax(0, outcome->cpu_ns) + (double)match->script.reads * clock_read_ns();
    match->players[FIXED] = match->fixed[best_fixed(match, HWPICK_NO_VARIANT)];
    for (unsigned player = 0; player < PLAYERS; player++) {
        outcome->total_ns[player] = spent_from(&match->players[player], 0);
        outcome->last_quarter_ns[player] = spent_from(&match->players[player], PERIODS * 3 / 4);
    }
    outcome->mean_ns = match->stream.mean_ns;
    outcome->totals.struct_size = sizeof outcome->totals;
    bench_require(hwpick_op_live_totals(match->live, &outcome->totals));
}

static void *play_match(void *user)
{
    struct match *match = user;
    stream_create(&match->stream);
    if (match->traced)
        stream_describe(&match->stream);
    match->random = ~(uint64_t)match->stream.seed;
    match->script.now_ns = 1000 * HWPICK_MS;
    draw_lucks(match);
    for (unsigned v = 0; v < MAX_VARIANTS; v++)
        match->speeds[v] = 1;
    hwpick_context *learning = host_open(&match->script, NULL), *plain = host_open(NULL, NULL);
    match->live = create_op(learning, &match->stream);
    match->rules = create_op(plain, &match->stream);
    play_calls(match);
    if (match->traced)
        print_trace(match);
    hwpick_close(learning);
    hwpick_close(plain);
    return NULL;
}

static void play_game(struct game *game, bool traced)
{
    struct match *match = calloc(1, sizeof *match);
    if (!match)
        abort();
    match->game = game;
    match->traced = traced;
    match->stream.seed = game->seed;
    match->stream.family = game->family;
    match->stream.traffic = game->traffic;
    match->stream.drift = game->drift;
    host_run_afresh(play_match, match);
    free(match);
}

struct queue {
    struct game *games;
    size_t count;
    atomic_size_t next;
};

static void *play_queue(void *user)
{
    struct queue *queue = user;
    for (size_t i; (i = atomic_fetch_add(&queue->next, 1)) < queue->count;)
        play_game(&queue->games[i], false);
    return NULL;
}

void games_play(struct game *games, size_t count)
{
    struct queue queue = {games, count, 0};
    pthread_t threads[HOST_MAX_THREADS];
    unsigned thread_count = host_cpus();
    for (unsigned i = 0; i < thread_count; i++)
        threads[i] = host_start(play_queue, &queue);
    for (unsigned i = 0; i < thread_count; i++)
        pthread_join(threads[i], NULL);
}

void game_replay(struct game *game)
{
    play_game(game, true);
}

unsigned game_pace(const struct game *game)
{
    return game->outcome.mean_ns < 3e3 ? 0 : game->outcome.mean_ns < 1e5 ? 1 : 2;
}
