#include "common/jsonl.h"
#include "probe/show.h"

static json_t *number_json(int64_t number)
{
    return number == HWPICK_UNKNOWN ? json_null() : json_integer(number);
}

static json_t *cpus_json(const unsigned *cpus, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        jsonl_append(&array, json_integer(cpus[i]));
    return array;
}

static json_t *kinds_json(const struct hwpick_cpu *cpu)
{
    json_t *array = json_array();
    for (size_t i = 0; i < cpu->kind_count; i++) {
        const struct hwpick_core_kind *kind = cpu->kinds[i];
        json_t *in_order =
            kind->in_order == HWPICK_UNKNOWN ? json_null() : json_boolean(kind->in_order);
        jsonl_append(&array, json_pack("{so so sb so so}", "uarch", jsonl_text(kind->uarch),
                                       "in_order", in_order, "efficiency", kind->efficiency,
                                       "cores", number_json(kind->cores), "cpus",
                                       cpus_json(kind->cpus, kind->cpu_count)));
    }
    return array;
}

static json_t *caches_json(const struct hwpick_cpu *cpu)
{
    static const char *const types[] = {[HWPICK_CACHE_UNIFIED] = "unified",
                                        [HWPICK_CACHE_DATA] = "data",
                                        [HWPICK_CACHE_INSTRUCTION] = "instruction"};
    json_t *array = json_array();
    for (size_t i = 0; i < cpu->cache_count; i++) {
        const struct hwpick_cache *cache = cpu->caches[i];
        jsonl_append(&array,
                     json_pack("{so ss so so so so so}", "level", number_json(cache->level), "type",
                               types[cache->type], "bytes", number_json(cache->bytes), "line_bytes",
                               number_json(cache->line_bytes), "ways", number_json(cache->ways),
                               "shared_by", number_json(cache->shared_by), "count",
                               number_json(cache->count)));
    }
    return array;
}

static json_t *nodes_json(const struct hwpick_cpu *cpu)
{
    json_t *array = json_array();
    for (size_t i = 0; i < cpu->numa_node_count; i++) {
        const struct hwpick_numa_node *node = cpu->numa_nodes[i];
        jsonl_append(&array, json_pack("{so so so}", "id", json_integer(node->id), "memory_bytes",
                                       number_json(node->memory_bytes), "cpus",
                                       cpus_json(node->cpus, node->cpu_count)));
    }
    return array;
}

static json_t *cpu_json(const struct hwpick_cpu *cpu)
{
    /* clang-format off */
    return json_pack("{so so so so so so so so so so so so so so}",
                     "arch", jsonl_text(cpu->arch),
                     "vendor", jsonl_text(cpu->vendor),
                     "model", jsonl_text(cpu->model),
                     "uarch", jsonl_text(cpu->uarch),
                     "id", jsonl_text(cpu->id),
                     "logical", number_json(cpu->logical),
                     "cores", number_json(cpu->cores),
                     "packages", number_json(cpu->packages),
                     "threads", number_json(cpu->threads),
                     "fast_cores", number_json(cpu->fast_cores),
                     "features", jsonl_texts(cpu->features, cpu->feature_count),
                     "kinds", kinds_json(cpu),
                     "caches", caches_json(cpu),
                     "numa_nodes", nodes_json(cpu));
    /* clang-format on */
}

hwpick_status probe_print_json(const struct probe_result *result)
{
    const struct hwpick_cpu *cpu = result->cpu;
    return jsonl_print(json_pack("{so so s{so so} so so}", "key", jsonl_text(result->key), "cpu",
                                 cpu_json(cpu), "memory", "bytes", number_json(cpu->memory_bytes),
                                 "limit_bytes", number_json(cpu->memory_limit_bytes), "devices",
                                 probe_devices_json(result), "drivers",
                                 probe_drivers_json(result)));
}

hwpick_status probe_print_fact_json(const char *name, int64_t number, const char *text)
{
    return jsonl_print(
        json_pack("{ss so}", "name", name, "value", text ? jsonl_text(text) : number_json(number)));
}
