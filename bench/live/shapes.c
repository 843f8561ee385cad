/* Live learning on published timings of scattered calls, from a cold start with no rules. Calls are
 * drawn by Zipf's law, and only the chosen variant's time is seen, on a scripted clock.
 *
 * Usage: bench_live_shapes [STREAMS]. The first stream ranks the rows as they come, and the others
 * shuffle them. */
#include "host.h"
#include "set.h"

#include "stats/random.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define NOISE 0.05

enum { CALLS = 100000, DEFAULT_STREAMS = 8 };
enum { LEARNT, WITH_OVERHEAD, RULES, FIXED_ORDER, TRY_ALL, SCORES };

struct drawn {
    uint32_t *rows; /* By call. */
    double *counts; /* By row. */
    double *noises; /* By call. */
    bool *allowed;  /* By row and variant. */
};

static double time_of(const struct set *set, size_t row, size_t variant)
{
    return set->times_ns[row * set->variant_count + variant];
}

static void draw_calls(struct set *set, uint64_t seed, struct drawn *drawn)
{
    uint32_t *order = set_allocate(set, set->row_count, sizeof *order);
    double *sums = set_allocate(set, set->row_count, sizeof *sums), sum = 0;
    size_t count = 0;
    bool shuffles = seed != 0;
    for (size_t row = 0; row < set->row_count; row++) {
        if (isinf(set_least_ns(set, row)))
            continue;
        size_t place = shuffles ? (size_t)(hwpick__random(&seed) % (count + 1)) : count;
        order[count] = order[place];
        order[place] = (uint32_t)row;
        sums[count] = sum += 1 / (double)(count + 1);
        count++;
    }
    memset(drawn->counts, 0, set->row_count * sizeof *drawn->counts);
    for (size_t call = 0; call < CALLS; call++) {
        double at = hwpick__random_unit(&seed) * sum;
        size_t low = 0;
        for (size_t high = count - 1; low < high;)
            if (sums[(low + high) / 2] < at)
                low = (low + high) / 2 + 1;
            else
                high = (low + high) / 2;
        drawn->counts[drawn->rows[call] = order[low]]++;
        double radius = sqrt(-2 * log(1 - hwpick__random_unit(&seed)));
        drawn->noises[call] = exp(NOISE * radius * cos(6.283185307 * hwpick__random_unit(&seed)));
    }
}

static double total_in_order(const struct set *set, const struct drawn *drawn, const size_t *order)
{
    double total_ns = 0;
    for (size_t row = 0; row < set->row_count; row++) {
        size_t i = 0;
        while (drawn->counts[row] > 0 && !(time_of(set, row, order[i]) > 0))
            i++;
        total_ns += drawn->counts[row] * time_of(set, row, order[i]);
    }
    return total_ns;
}

/* With hindsight: next comes the variant that loses least on the calls that are still unserved. */
static double best_order_total(struct set *set, const struct drawn *drawn)
{
    size_t order[HWPICK_MAX_VARIANTS] = {0};
    bool taken[HWPICK_MAX_VARIANTS] = {0}, *served = set_allocate(set, set->row_count, 1);
    double *least_ns = set_allocate(set, set->row_count, sizeof *least_ns);
    for (size_t row = 0; row < set->row_count; row++)
        least_ns[row] = set_least_ns(set, row);
    for (size_t place = 0; place < set->variant_count; place++) {
        double spent[HWPICK_MAX_VARIANTS] = {0}, least[HWPICK_MAX_VARIANTS] = {0}, best = INFINITY;
        for (size_t row = 0; row < set->row_count; row++) {
            served[row] |=
                !(drawn->counts[row] > 0) || (place && time_of(set, row, order[place - 1]) > 0);
            for (size_t i = 0; !served[row] && i < set->variant_count; i++) {
                spent[i] += drawn->counts[row] * time_of(set, row, i);
                least[i] += time_of(set, row, i) > 0 ? drawn->counts[row] * least_ns[row] : 0;
            }
        }
        for (size_t i = 0; i < set->variant_count; i++) {
            double ratio = least[i] > 0 ? spent[i] / least[i] : 1e30;
            order[place] = !taken[i] && ratio < best ? i : order[place];
            best = taken[i] ? best : fmin(best, ratio);
        }
        taken[order[place]] = true;
    }
    return total_in_order(set, drawn, order);
}

static void learn_calls(const struct set *set, const struct drawn *drawn, double *totals_ns)
{
    struct script script = {0};
    hwpick_context *context = host_open(&script, NULL);
    hwpick_op *op = set_create_op(set, context);
    double start_ns = host_thread_cpu_ns();
    for (size_t call = 0; call < CALLS; call++) {
        size_t row = drawn->rows[call];
        struct hwpick_call live;
        unsigned variant = hwpick_begin(op, set->calls[row], set->dim_count,
                                        drawn->allowed + row * set->variant_count, &live);
        bench_require(time_of(set, row, variant) > 0 ? HWPICK_OK : HWPICK_ERR_INVALID);
        totals_ns[LEARNT] += time_of(set, row, variant);
        script.now_ns += (uint64_t)(time_of(set, row, variant) * drawn->noises[call] + 0.5);
        hwpick_end(&live);
    }
    totals_ns[WITH_OVERHEAD] = totals_ns[LEARNT] + host_thread_cpu_ns() - start_ns;
    hwpick_close(context);
}

/* Adds the logarithms of the stream's totals over the oracle's. */
static void play_stream(struct set *set, const struct drawn *drawn, double *logs)
{
    double totals_ns[SCORES] = {0}, oracle_ns = 0;
    learn_calls(set, drawn, totals_ns);
    size_t last_first[HWPICK_MAX_VARIANTS];
    for (size_t i = 0; i < set->variant_count; i++)
        last_first[i] = set->variant_count - 1 - i;
    totals_ns[RULES] = total_in_order(set, drawn, last_first);
    totals_ns[FIXED_ORDER] = best_order_total(set, drawn);
    for (size_t row = 0; row < set->row_count; row++) {
        if (!(drawn->counts[row] > 0))
            continue;
        oracle_ns += drawn->counts[row] * set_least_ns(set, row);
        for (size_t i = 0; i < set->variant_count; i++)
            totals_ns[TRY_ALL] += time_of(set, row, i);
    }
    totals_ns[TRY_ALL] += oracle_ns;
    for (size_t i = 0; i < SCORES; i++)
        logs[i] += log(totals_ns[i] / oracle_ns);
}

static void print_scores(const char *name, const double *logs, double count)
{
    printf("%-22s", name);
    for (size_t i = 0; i < SCORES; i++)
        printf(" %12.3f", exp(logs[i] / count));
    printf("\n");
}

static void play_set(const char *path, unsigned streams, double *first_logs, double *all_logs)
{
    struct set set = {0};
    set_read(&set, path);
    size_t cells = set.row_count * set.variant_count;
    struct drawn drawn = {set_allocate(&set, CALLS, sizeof *drawn.rows),
                          set_allocate(&set, set.row_count, sizeof *drawn.counts),
                          set_allocate(&set, CALLS, sizeof *drawn.noises),
                          set_allocate(&set, cells, sizeof *drawn.allowed)};
    for (size_t i = 0; i < cells; i++)
        drawn.allowed[i] = set.times_ns[i] > 0;
    double logs[SCORES] = {0};
    for (unsigned stream = 0; stream < streams; stream++) {
        draw_calls(&set, stream, &drawn);
        play_stream(&set, &drawn, logs);
        for (size_t i = 0; !stream && i < SCORES; i++)
            first_logs[i] += logs[i];
    }
    print_scores(strrchr(path, '/') + 1, logs, streams);
    for (size_t i = 0; i < SCORES; i++)
        all_logs[i] += logs[i] / streams;
    set_release(&set);
}

int main(int argc, char **argv)
{
    unsigned streams = argc > 1 ? host_number(argv[1]) : DEFAULT_STREAMS;
    glob_t found;
    if (!streams || !set_find_all(&found))
        return 0;
    printf("%-22s %12s %12s %12s %12s %12s\n", "total / oracle's", "learnt", "with its CPU",
           "rules", "fixed order", "try all");
    double first_logs[SCORES] = {0}, logs[SCORES] = {0}, count = (double)found.gl_pathc;
    for (size_t i = 0; i < found.gl_pathc; i++)
        play_set(found.gl_pathv[i], streams, first_logs, logs);
    globfree(&found);
    print_scores("geometric mean", logs, count);
    print_scores("  the first stream", first_logs, count);
    return bench_verdict("total / oracle's", exp(logs[WITH_OVERHEAD] / count), 1.04) ? 0 : 1;
}
