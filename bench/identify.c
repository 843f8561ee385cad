/* Names identified a second, and what the first one costs. */
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "stats/robust.h"
#include "timing.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_NAMES = 4096, MAX_CORPUS_BYTES = 16 << 20, ROUNDS = 21, TARGET_PER_S = 200000 };

struct names {
    hwpick_context *context;
    const char *items[MAX_NAMES];
    size_t count;
};

/* The first column of each row but the heading, cut out in place. */
static void take_names(struct hwpick__buffer *table, struct names *names)
{
    struct hwpick__span rest = {table->text, table->len}, line, name;
    hwpick__span_next(&rest, '\n', &line);
    while (names->count < MAX_NAMES && hwpick__span_next(&rest, '\n', &line)) {
        hwpick__span_next(&line, '\t', &name);
        table->text[name.at + name.len - table->text] = '\0';
        names->items[names->count++] = name.at;
    }
}

static void identify_one(hwpick_context *context, const char *name)
{
    const struct hwpick_identity *identity;
    bench_require(hwpick_identify(context, &identity, HWPICK_EVIDENCE(.name = name)));
    hwpick_identity_destroy(identity);
}

static void identify_all(void *user, unsigned contender, uint64_t calls)
{
    const struct names *names = user;
    (void)contender;
    for (uint64_t call = 0; call < calls; call++)
        for (size_t i = 0; i < names->count; i++)
            identify_one(names->context, names->items[i]);
}

static double first_name_ns(const char *name)
{
    double samples[ROUNDS];
    for (size_t round = 0; round < ROUNDS; round++) {
        hwpick_context *context;
        bench_require(hwpick_open(&context, HWPICK_PARAMS(.flags = HWPICK_OPEN_NO_ENVIRONMENT)));
        uint64_t start_ns = hwpick__now_ns();
        identify_one(context, name);
        samples[round] = (double)(hwpick__now_ns() - start_ns);
        hwpick_close(context);
    }
    return hwpick__median(samples, ROUNDS);
}

int main(void)
{
    static struct names names;
    const char *corpus = getenv("HWPICK_CORPUS");
    struct hwpick__buffer path = {0}, table = {0};
    hwpick__buffer_printf(&path, "%s/gpu-names/names.tsv", corpus ? corpus : "../shared/data");
    hwpick_status status =
        path.failed ? HWPICK_ERR_NO_MEMORY : hwpick__file_read(path.text, MAX_CORPUS_BYTES, &table);
    hwpick__buffer_release(&path);
    if (status == HWPICK_ERR_NOT_FOUND) {
        printf("skipped: %s\n", hwpick_last_error());
        return 0;
    }
    bench_require(status);
    take_names(&table, &names);
    bench_require(names.count ? HWPICK_OK : HWPICK__FAIL(HWPICK_ERR_DAMAGED, "there are no names"));

    bench_require(hwpick_open(&names.context, HWPICK_PARAMS(.flags = HWPICK_OPEN_NO_ENVIRONMENT)));
    double all_ns;
    bench_compare(identify_all, &names, 1, ROUNDS, 20 * HWPICK_MS, &all_ns);
    double each_us = all_ns / (double)names.count / 1e3;
    printf("%zu names: %.0f a second\n", names.count, 1e6 / each_us);
    printf("the first on a context, which indexes the catalogue: %s\n",
           hwpick__duration_text(first_name_ns(names.items[0])).text);
    hwpick_close(names.context);
    hwpick__buffer_release(&table);
    return bench_verdict("microseconds a name", each_us, 1e6 / TARGET_PER_S) ? 0 : 1;
}
