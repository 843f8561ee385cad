/* Prints all that hwpick 0.1's API shows of a profile, a line for each thing, whatever the file's
 * layout. Do not edit. Usage: contents PROFILE */
#include <hwpick.h>
#include <inttypes.h>
#include <stdio.h>

static const char *text(const char *maybe)
{
    return maybe ? maybe : "-";
}

static void start_line(const struct hwpick_profile_entry *entry)
{
    const struct hwpick_op_params *op = entry->params;
    printf("%s %s.%s version %" PRIu64 " (%s) %s: ", entry->machine, text(entry->app), op->name,
           op->version, text(op->dims), text(op->configuration));
}

static void print_declaration(const struct hwpick_profile_entry *entry)
{
    const struct hwpick_op_params *op = entry->params;
    start_line(entry);
    printf("hint %s variable %s calls %" PRIu64 " idle %" PRIu64 " flags %" PRIu64
           " updated %" PRIu64 "\n",
           text(op->hint), text(op->override_variable), op->expected_calls, op->idle_ns, op->flags,
           entry->updated_unix_us);
    for (size_t i = 0; i < op->variant_count; i++) {
        const struct hwpick_variant *variant = &op->variants[i];
        start_line(entry);
        printf("variant %zu %s version %" PRIu64 " needs %s when %s\n", i, variant->name,
               variant->version, text(variant->needs), text(variant->when));
    }
    for (size_t i = 0; i < op->switch_count; i++) {
        const struct hwpick_switch *s = &op->switches[i];
        start_line(entry);
        printf("switch %zu %s %s %s %s %s\n", i, s->variable, text(s->on), text(s->off),
               text(s->replaced_by), text(s->removed_in));
    }
}

static void print_series(const struct hwpick_profile_entry *entry,
                         const struct hwpick_profile_series *series)
{
    start_line(entry);
    printf("series %s version %" PRIu64 " idle %" PRIu64 " updated %" PRIu64 " budget %" PRIu64
           " setup %.3f disturbed %d rejection %s",
           series->variant, series->version, series->idle_ns, series->updated_unix_us,
           series->budget_ns, series->setup_ns, series->disturbed, text(series->rejection));
    for (size_t i = 0; i < series->fact_count; i++)
        printf(" %s=%s", series->fact_names[i], series->fact_values[i]);
    putchar('\n');
    for (size_t i = 0; i < series->point_count; i++) {
        const struct hwpick_profile_point *point = series->points[i];
        start_line(entry);
        printf("point %s %zu at %" PRIu64 " %" PRIu64 " %" PRIu64 " %.3f %.3f %" PRIu64 "\n",
               series->variant, i, point->sizes[0], point->sizes[1], point->sizes[2],
               point->time_ns, point->spread, point->samples);
    }
}

int main(int argc, char **argv)
{
    const struct hwpick_profile_index *index;
    if (argc != 2 || hwpick_profile_index_create(&index, argv[1]) != HWPICK_OK) {
        fprintf(stderr, "%s\n", hwpick_last_error());
        return 1;
    }
    for (size_t i = 0; i < index->entry_count; i++) {
        const struct hwpick_profile_entry *entry = index->entries[i];
        print_declaration(entry);
        for (size_t j = 0; j < entry->series_count; j++)
            print_series(entry, entry->series[j]);
    }
    hwpick_profile_index_destroy(index);
    return 0;
}
