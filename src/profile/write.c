#include "profile/alike.h"
#include "profile/declaration.h"
#include "profile/device.h"
#include "profile/format.h"
#include "profile/kernel.h"

#include <inttypes.h>
#include <string.h>

static void write_series(const struct hwpick__series *series, size_t dim_count,
                         struct hwpick__buffer *out)
{
    hwpick__record_write(series->is_verdict ? &hwpick__verdict_record : &hwpick__series_record,
                         series, 1, out);
    for (size_t i = 0; i < series->condition_count; i++)
        hwpick__record_write(&hwpick__fact_record, &series->conditions[i], 2, out);
    for (unsigned bit = 0; hwpick__mark_name(bit); bit++)
        if (series->marks >> bit & 1)
            hwpick__buffer_printf(out, "  mark %s\n", hwpick__mark_name(bit));
    struct hwpick__point point;
    for (struct hwpick__packed rest = series->points; hwpick__packed_next(&rest, &point);) {
        hwpick__buffer_puts(out, "  at");
        for (size_t axis = 0; axis < dim_count; axis++)
            hwpick__buffer_printf(out, " %" PRIu64, point.dims[axis]);
        hwpick__buffer_printf(out, " %" PRIu64 " %" PRIu32 " %" PRIu32 "\n", point.time_ps,
                              point.spread_permille, point.samples);
    }
}

static void write_entry(const struct hwpick__entry *entry, struct hwpick__buffer *out)
{
    const struct hwpick_op_params *declaration = &entry->declaration;
    hwpick__record_write(&hwpick__op_record, entry, 0, out);
    for (size_t i = 0; i < declaration->variant_count; i++)
        hwpick__record_write(&hwpick__variant_record, &declaration->variants[i], 1, out);
    for (size_t i = 0; i < declaration->switch_count; i++)
        hwpick__record_write(&hwpick__switch_record, &declaration->switches[i], 1, out);
    for (const struct hwpick__series *series = entry->series; series; series = series->next)
        write_series(series, hwpick__declaration_dim_count(declaration), out);
}

void hwpick__profile_write(const struct hwpick__entry *entries, struct hwpick__buffer *out)
{
    hwpick__buffer_printf(out, "%s %d\n# at SIZE... PICOSECONDS SPREAD_PER_MILLE SAMPLES\n",
                          HWPICK__PROFILE_MAGIC, HWPICK__PROFILE_VERSION);
    hwpick__alike_write(entries, out);
    const char *machine = "";
    for (const struct hwpick__entry *entry = entries; entry; entry = entry->next) {
        if (strcmp(entry->machine, machine) != 0)
            hwpick__buffer_printf(out, "\nmachine %s\n", entry->machine);
        machine = entry->machine;
        if (entry->kernel)
            hwpick__kernel_write(entry->kernel, out);
        else if (entry->device)
            hwpick__device_write(entry->device, out);
        else
            write_entry(entry, out);
    }
    hwpick__buffer_puts(out, "\nend\n");
}
