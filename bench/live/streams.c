/* Live learning from a cold start on 1,000 seeded streams: is it ever much worse than the rules? */
#include "host.h"
#include "stream.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ANY = -1, LISTED = 8 };

static const char usage[] = "usage: bench_live_streams [--streams N] [--first SEED] [--family NAME]"
                            " [--replay SEED]\n";

/* A seed gives the same stream whether or not its family was named. */
static struct game game_of(unsigned seed, int family)
{
    return (struct game){.seed = seed,
                         .family = family == FAMILY_CLIFF ? FAMILY_CLIFF : seed % FAMILY_CLIFF,
                         .traffic = seed / FAMILY_CLIFF % TRAFFICS};
}

static double over(const struct game *game, enum player player, enum player base)
{
    return game->outcome.total_ns[player] / game->outcome.total_ns[base];
}

static double with_cpu(const struct game *game, enum player base)
{
    return over(game, LIVE, base) + game->outcome.cpu_ns / game->outcome.total_ns[base];
}

struct figure {
    double sum, worst;
    unsigned worst_seed;
};

struct row {
    unsigned count;
    struct figure over_rules, over_oracle[PLAYERS], cpu_over_rules, cpu_over_oracle;
};

static void add_figure(struct figure *figure, const struct game *game, double value)
{
    figure->sum += value;
    if (value > figure->worst)
        *figure = (struct figure){figure->sum, value, game->seed};
}

static void add_game(struct row *row, const struct game *game)
{
    row->count++;
    add_figure(&row->over_rules, game, over(game, LIVE, RULES));
    add_figure(&row->cpu_over_rules, game, with_cpu(game, RULES));
    add_figure(&row->cpu_over_oracle, game, with_cpu(game, ORACLE));
    for (unsigned player = 0; player < PLAYERS; player++)
        add_figure(&row->over_oracle[player], game, over(game, player, ORACLE));
}

static void print_row(const char *name, const struct row *row)
{
    if (!row->count)
        return;
    const struct figure *pairs[] = {&row->over_rules, &row->over_oracle[LIVE],
                                    &row->cpu_over_rules};
    printf("%-12s %5u", name, row->count);
    for (size_t i = 0; i < 3; i++)
        printf(" | %5.3f %7.3f %4u", pairs[i]->sum / row->count, pairs[i]->worst,
               pairs[i]->worst_seed);
    printf(" | %8.3f", row->cpu_over_oracle.sum / row->count);
    for (unsigned player = RULES; player < ORACLE; player++)
        printf(" %7.3f", row->over_oracle[player].sum / row->count);
    putchar('\n');
}

static int worst_first(const void *a, const void *b)
{
    double x = over(a, LIVE, RULES), y = over(b, LIVE, RULES);
    return (x < y) - (x > y);
}

static bool report(struct game *games, unsigned count)
{
    struct row all = {0}, families[FAMILIES] = {0}, traffics[TRAFFICS] = {0}, paces[PACES] = {0};
    unsigned missed = 0;
    for (const struct game *game = games; game < games + count; game++) {
        add_game(&all, game);
        add_game(&families[game->family], game);
        add_game(&traffics[game->traffic], game);
        add_game(&paces[game_pace(game)], game);
        missed += over(game, LIVE, RULES) > 1.05;
    }
    puts("Total time, on a scripted clock. \"CPU\" adds what begin and end really took.\n"
         "                   | live / rules       | live / oracle      | live+CPU / rules   |"
         " mean over the oracle\n"
         "           streams |  mean   worst seed |  mean   worst seed |  mean   worst seed |"
         " live+CPU   rules   fixed try-all");
    for (unsigned i = 0; i < FAMILIES; i++)
        print_row(family_names[i], &families[i]);
    for (unsigned i = 0; i < TRAFFICS; i++)
        print_row(traffic_names[i], &traffics[i]);
    for (unsigned i = 0; i < PACES; i++)
        print_row(pace_names[i], &paces[i]);
    print_row("all", &all);
    qsort(games, count, sizeof *games, worst_first);
    printf("%u are over 1.05 times the rules. The worst, by seed:", missed);
    for (unsigned i = 0; i < count && i < LISTED; i++)
        printf(" %u (%.3f)", games[i].seed, over(&games[i], LIVE, RULES));
    putchar('\n');
    return bench_verdict("the worst stream, over the rules", all.over_rules.worst, 1.05);
}

static int family_named(const char *name)
{
    for (int family = 0; family < FAMILIES; family++)
        if (strcmp(name, family_names[family]) == 0)
            return family;
    fprintf(stderr, "No family is named '%s'. There are:", name);
    for (int family = 0; family < FAMILIES; family++)
        fprintf(stderr, " %s", family_names[family]);
    fputc('\n', stderr);
    exit(2);
}

int main(int argc, char **argv)
{
    unsigned count = 1000, seed = 0;
    int family = ANY;
    bool replay = false;
    for (int i = 1; i < argc; i += 2) {
        const char *option = i + 1 < argc ? argv[i] : "";
        replay |= strcmp(option, "--replay") == 0;
        if (strcmp(option, "--replay") == 0 || strcmp(option, "--first") == 0)
            seed = host_number(argv[i + 1]);
        else if (strcmp(option, "--family") == 0)
            family = family_named(argv[i + 1]);
        else
            count = strcmp(option, "--streams") == 0 ? host_number(argv[i + 1]) : 0;
        if (!count) {
            fputs(usage, stderr);
            return 2;
        }
    }
    if (replay) {
        struct game game = game_of(seed, family);
        game_replay(&game);
        return 0;
    }
    struct game *games = calloc(count, sizeof *games);
    if (!games)
        abort();
    for (unsigned i = 0; i < count; seed++) {
        games[i] = game_of(seed, family);
        i += family == ANY || (int)games[i].family == family;
    }
    games_play(games, count);
    bool met = report(games, count);
    free(games);
    return met ? 0 : 1;
}
