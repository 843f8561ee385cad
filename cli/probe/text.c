#include "base/buffer.h"
#include "common/message.h"
#include "probe/show.h"

#include <inttypes.h>
#include <string.h>

enum { PAGE_COLUMNS = 80 };

static const char *or_unknown(const char *text)
{
    return text ? text : "unknown";
}

static void start_row(struct hwpick__buffer *page, const char *label)
{
    hwpick__buffer_printf(page, "%s%-*s", page->len ? "\n" : "", PROBE_LABEL_COLUMNS, label);
}

static void add_count(struct hwpick__buffer *page, int64_t count, const char *noun)
{
    if (count == HWPICK_UNKNOWN)
        hwpick__buffer_printf(page, "%ss unknown", noun);
    else
        hwpick__buffer_printf(page, "%" PRId64 " %s%s", count, noun, count == 1 ? "" : "s");
}

static void add_bytes(struct hwpick__buffer *page, int64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; amount >= 1024 && unit + 1 < HWPICK__COUNT(units); unit++)
        amount /= 1024;
    if (bytes == HWPICK_UNKNOWN)
        hwpick__buffer_puts(page, "unknown size");
    else
        hwpick__buffer_printf(page, "%.*g %s", amount < 1000 ? 3 : 4, amount, units[unit]);
}

static void add_cpus(struct hwpick__buffer *page, const unsigned *cpus, size_t count)
{
    hwpick__buffer_puts(page, count == 0 ? "no CPUs" : count == 1 ? "CPU " : "CPUs ");
    for (size_t first = 0, last = 0; first < count; first = ++last) {
        while (last + 1 < count && cpus[last + 1] == cpus[last] + 1)
            last++;
        hwpick__buffer_printf(page, "%s%u", first ? "," : "", cpus[first]);
        if (last > first)
            hwpick__buffer_printf(page, "-%u", cpus[last]);
    }
}

static void add_counts(struct hwpick__buffer *page, const struct hwpick_cpu *cpu)
{
    start_row(page, "online");
    add_count(page, cpu->packages, "package");
    hwpick__buffer_puts(page, ", ");
    add_count(page, cpu->cores, "core");
    hwpick__buffer_puts(page, ", ");
    add_count(page, cpu->logical, "logical CPU");
    start_row(page, "usable");
    add_count(page, cpu->threads, "thread");
    hwpick__buffer_puts(page, ", ");
    add_count(page, cpu->fast_cores, "fast core");
}

static void add_kind(struct hwpick__buffer *page, const struct hwpick_core_kind *kind)
{
    hwpick__buffer_printf(page, "%s: ", or_unknown(kind->uarch));
    add_cpus(page, kind->cpus, kind->cpu_count);
    if (kind->in_order != HWPICK_UNKNOWN)
        hwpick__buffer_puts(page, kind->in_order ? ", in-order" : ", out-of-order");
    if (kind->efficiency)
        hwpick__buffer_puts(page, ", efficiency");
}

static void add_cache(struct hwpick__buffer *page, const struct hwpick_cache *cache)
{
    static const char *const suffixes[] = {[HWPICK_CACHE_UNIFIED] = ": ",
                                           [HWPICK_CACHE_DATA] = "d:",
                                           [HWPICK_CACHE_INSTRUCTION] = "i:"};
    hwpick__buffer_printf(page, "L%" PRId64 "%s ", cache->level, suffixes[cache->type]);
    if (cache->count != HWPICK_UNKNOWN)
        hwpick__buffer_printf(page, "%" PRId64 " x ", cache->count);
    add_bytes(page, cache->bytes);
    if (cache->shared_by > 1)
        hwpick__buffer_printf(page, ", shared by %" PRId64 " CPUs", cache->shared_by);
}

static void add_memory(struct hwpick__buffer *page, const struct hwpick_cpu *cpu)
{
    start_row(page, "memory");
    add_bytes(page, cpu->memory_bytes);
    if (cpu->memory_limit_bytes != HWPICK_UNKNOWN) {
        hwpick__buffer_puts(page, ", limited to ");
        add_bytes(page, cpu->memory_limit_bytes);
    }
    for (size_t i = 0; cpu->numa_node_count > 1 && i < cpu->numa_node_count; i++) {
        start_row(page, "");
        hwpick__buffer_printf(page, "node %u: ", cpu->numa_nodes[i]->id);
        add_bytes(page, cpu->numa_nodes[i]->memory_bytes);
        hwpick__buffer_puts(page, ", ");
        add_cpus(page, cpu->numa_nodes[i]->cpus, cpu->numa_nodes[i]->cpu_count);
    }
}

static void add_features(struct hwpick__buffer *page, const struct hwpick_cpu *cpu)
{
    size_t row_start = 0;
    for (size_t i = 0; i < cpu->feature_count; i++) {
        if (i && page->len - row_start + strlen(cpu->features[i]) <= PAGE_COLUMNS) {
            hwpick__buffer_puts(page, " ");
        } else {
            row_start = page->len;
            start_row(page, i ? "" : "features");
        }
        hwpick__buffer_puts(page, cpu->features[i]);
    }
}

void probe_write_cpu(struct hwpick__buffer *page, const struct probe_result *result)
{
    const struct hwpick_cpu *cpu = result->cpu;
    const char *const names[][2] = {{"key", result->key},
                                    {"model", cpu->model},
                                    {"vendor", cpu->vendor},
                                    {"arch", cpu->arch},
                                    {"uarch", cpu->uarch}};
    for (size_t i = 0; i < HWPICK__COUNT(names); i++) {
        start_row(page, names[i][0]);
        hwpick__buffer_puts(page, or_unknown(names[i][1]));
    }
    add_counts(page, cpu);
    for (size_t i = 0; i < cpu->kind_count; i++) {
        start_row(page, i ? "" : "kinds");
        add_kind(page, cpu->kinds[i]);
    }
    for (size_t i = 0; i < cpu->cache_count; i++) {
        start_row(page, i ? "" : "caches");
        add_cache(page, cpu->caches[i]);
    }
    add_memory(page, cpu);
    add_features(page, cpu);
    hwpick__buffer_puts(page, "\n");
}

hwpick_status probe_print_text(const struct probe_result *result)
{
    struct hwpick__buffer page = {0};
    probe_write_cpu(&page, result);
    hwpick_status status = page.failed ? HWPICK_ERR_NO_MEMORY : HWPICK_OK;
    if (status == HWPICK_OK)
        print_lines(stdout, page.text);
    hwpick__buffer_release(&page);
    return status == HWPICK_OK ? probe_print_gpus_text(result) : status;
}

hwpick_status probe_print_fact_text(const char *name, int64_t number, const char *text)
{
    if (text)
        print_line(stdout, "%-24s \"%s\"", name, text);
    else if (number == HWPICK_UNKNOWN)
        print_line(stdout, "%-24s unknown", name);
    else
        print_line(stdout, "%-24s %" PRId64, name, number);
    return HWPICK_OK;
}
