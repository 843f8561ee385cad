/* Live learning when the variants' speeds change under it: time over the last quarter of a stream.
 * Every change is played on the same streams, whose sizes do not grow. */
#include "host.h"
#include "stream.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: bench_live_drift [--streams N] [--change none|slower|recovers|all|rival]"
    " [--replay SEED]\n";

static const char *const drift_names[DRIFTS] = {"none", "slower", "recovers", "all", "rival"};
static const char *const drift_texts[DRIFTS] = {
    "nothing changes", "the busiest variant becomes 5x slower midway",
    "it is 5x slower in the second quarter, and recovers", "all become 5x slower midway",
    "a rival of the busiest becomes 5x faster midway"};

static struct game game_of(unsigned seed, enum drift drift)
{
    return (struct game){.seed = seed,
                         .family = seed % 2 ? FAMILY_PERFECT : FAMILY_PLAIN,
                         .traffic = seed / 2 % TRAFFIC_GROWING,
                         .drift = drift};
}

struct row {
    unsigned count, missed, worst_seed;
    double sums[PLAYERS], worst;
};

static void add_game(struct row *row, const struct game *game)
{
    const double *spent_ns = game->outcome.last_quarter_ns;
    double ratio = spent_ns[LIVE] / spent_ns[ORACLE];
    row->count++;
    row->missed += ratio > 1.10;
    for (unsigned player = 0; player < PLAYERS; player++)
        row->sums[player] += spent_ns[player] / spent_ns[ORACLE];
    if (ratio > row->worst) {
        row->worst = ratio;
        row->worst_seed = game->seed;
    }
}

static void print_row(const char *name, const struct row *row)
{
    if (!row->count)
        return;
    printf("  %-12s %7u %7.3f %7.3f %5u %9u |", name, row->count, row->sums[LIVE] / row->count,
           row->worst, row->worst_seed, row->missed);
    for (unsigned player = RULES; player < ORACLE; player++)
        printf(" %7.3f", row->sums[player] / row->count);
    putchar('\n');
}

static bool play_drift(enum drift drift, unsigned count)
{
    struct game *games = calloc(count, sizeof *games);
    if (!games)
        abort();
    for (unsigned seed = 0; seed < count; seed++)
        games[seed] = game_of(seed, drift);
    games_play(games, count);
    struct row all = {0}, traffics[TRAFFICS] = {0}, paces[PACES] = {0};
    for (const struct game *game = games; game < games + count; game++) {
        add_game(&all, game);
        add_game(&traffics[game->traffic], game);
        add_game(&paces[game_pace(game)], game);
    }
    free(games);
    printf("%s: %s\n", drift_names[drift], drift_texts[drift]);
    for (unsigned i = 0; i < TRAFFICS; i++)
        print_row(traffic_names[i], &traffics[i]);
    for (unsigned i = 0; i < PACES; i++)
        print_row(pace_names[i], &paces[i]);
    print_row("all", &all);
    if (drift != DRIFT_SLOWER)
        return true;
    bool met = bench_verdict("the last quarter, on average", all.sums[LIVE] / count, 1.10);
    return bench_verdict("the last quarter, at worst", all.worst, 1.10) && met;
}

static enum drift drift_named(const char *name)
{
    for (unsigned drift = 0; drift < DRIFTS; drift++)
        if (strcmp(name, drift_names[drift]) == 0)
            return drift;
    fputs(usage, stderr);
    exit(2);
}

int main(int argc, char **argv)
{
    unsigned count = 120;
    const char *replay = NULL;
    enum drift only = DRIFTS;
    for (int i = 1; i < argc; i += 2) {
        const char *option = i + 1 < argc ? argv[i] : "";
        if (strcmp(option, "--replay") == 0)
            replay = argv[i + 1];
        else if (strcmp(option, "--change") == 0)
            only = drift_named(argv[i + 1]);
        else
            count = strcmp(option, "--streams") == 0 ? host_number(argv[i + 1]) : 0;
        if (!count) {
            fputs(usage, stderr);
            return 2;
        }
    }
    if (replay) {
        struct game game = game_of(host_number(replay), only == DRIFTS ? DRIFT_SLOWER : only);
        game_replay(&game);
        return 0;
    }
    puts("The last quarter's time over the oracle's, on a scripted clock.\n"
         "               streams    live   worst  seed over 1.10 |   rules   fixed try-all");
    bool met = true;
    for (unsigned drift = 0; drift < DRIFTS; drift++)
        if (only == DRIFTS || only == drift)
            met &= play_drift(drift, count);
    return met ? 0 : 1;
}
