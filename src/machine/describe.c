/* Answers that take in the whole machine: its description, its key and its capture. */
#include "machine/state.h"

static hwpick_status finish_question(struct hwpick__machine *machine)
{
    hwpick__machine_settle(machine);
    return hwpick__machine_take_error(machine);
}

static void describe_features(struct hwpick__machine *machine, struct hwpick_cpu *cpu)
{
    const char **names = hwpick__machine_alloc(machine, hwpick__feature_count, sizeof *names);
    for (size_t i = 0; names && i < hwpick__feature_count; i++)
        if (hwpick__machine_feature(machine, i) == HWPICK__YES)
            names[cpu->feature_count++] = hwpick__feature_name(i);
    cpu->features = names;
}

/* The public arrays hold pointers, so that their elements can grow. */
static void describe_topology(struct hwpick__machine *machine, struct hwpick_cpu *cpu)
{
    const struct hwpick__topology *topology = hwpick__machine_caches(machine);
    hwpick__machine_kinds(machine);
    hwpick__machine_nodes(machine);
    const struct hwpick_core_kind **kinds =
        hwpick__machine_alloc(machine, topology->kind_count, sizeof(void *));
    const struct hwpick_cache **caches =
        hwpick__machine_alloc(machine, topology->cache_count, sizeof(void *));
    const struct hwpick_numa_node **nodes =
        hwpick__machine_alloc(machine, topology->node_count, sizeof(void *));
    if (!kinds || !caches || !nodes)
        return;
    for (; cpu->kind_count < topology->kind_count; cpu->kind_count++)
        kinds[cpu->kind_count] = &topology->kinds[cpu->kind_count].shown;
    for (; cpu->cache_count < topology->cache_count; cpu->cache_count++)
        caches[cpu->cache_count] = &topology->caches[cpu->cache_count];
    for (; cpu->numa_node_count < topology->node_count; cpu->numa_node_count++)
        nodes[cpu->numa_node_count] = &topology->nodes[cpu->numa_node_count];
    cpu->kinds = kinds;
    cpu->caches = caches;
    cpu->numa_nodes = nodes;
    cpu->logical = topology->logical ? (int64_t)topology->logical : HWPICK_UNKNOWN;
    cpu->cores = topology->cores;
}

static const char *key_of_cpu(struct hwpick__machine *machine)
{
    if (!machine->key) {
        const char *id = hwpick__machine_numbers(machine);
        unsigned threads = hwpick__machine_limits(machine)->threads;
        if (!machine->source.failed)
            machine->key = hwpick__arena_printf(&machine->arena, "cpu-%s-%ut", id, threads);
        machine->source.failed = !machine->key;
    }
    return machine->key;
}

hwpick_status hwpick__machine_describe(struct hwpick__machine *machine,
                                       const struct hwpick_cpu **out)
{
    struct hwpick_cpu *cpu = &machine->description;
    if (!machine->known.description) {
        *cpu = (struct hwpick_cpu){0};
        cpu->arch = hwpick__machine_arch(machine)->name;
        cpu->vendor = hwpick__machine_vendor(machine);
        cpu->model = hwpick__machine_model(machine);
        cpu->uarch = hwpick__machine_uarch(machine);
        cpu->id = hwpick__machine_numbers(machine);
        cpu->packages = hwpick__machine_packages(machine);
        cpu->threads = hwpick__machine_limits(machine)->threads;
        cpu->fast_cores = hwpick__machine_fast_cores(machine);
        cpu->memory_bytes = hwpick__machine_memory(machine)->bytes;
        cpu->memory_limit_bytes = hwpick__machine_memory(machine)->limit_bytes;
        cpu->key = key_of_cpu(machine);
        describe_features(machine, cpu);
        describe_topology(machine, cpu);
        machine->known.description = !machine->source.failed;
    }
    hwpick_status status = finish_question(machine);
    *out = status == HWPICK_OK ? cpu : NULL;
    return status;
}

hwpick_status hwpick__machine_key(struct hwpick__machine *machine, const char **out)
{
    const char *cpu_key = key_of_cpu(machine);
    const struct hwpick__device *gpu = hwpick__gpu_in_use(machine);
    bool by_gpu = gpu && gpu->seen.name && gpu->identity.kind != HWPICK_GPU_KIND_SOFTWARE;
    hwpick_status status = finish_question(machine);
    *out = status != HWPICK_OK ? NULL : by_gpu ? gpu->identity.key : cpu_key;
    return status;
}

const struct hwpick_core_kind *hwpick__machine_kind_of(struct hwpick__machine *machine,
                                                       unsigned cpu, size_t *index)
{
    const struct hwpick__topology *topology = hwpick__machine_kinds(machine);
    if (!hwpick__machine_settle(machine) || !hwpick__cpuset_has(&topology->online, cpu))
        return NULL;
    if (index)
        *index = topology->cpus[cpu].kind;
    return &topology->kinds[topology->cpus[cpu].kind].shown;
}

/* A twin that has been asked nothing, and has nothing disabled, is asked everything while its reads
 * are recorded. So a new fact is captured with no more work. */
hwpick_status hwpick__machine_capture(struct hwpick__machine *machine, struct hwpick__buffer *out)
{
    struct hwpick__machine *twin = hwpick__machine_new(machine->log);
    if (!twin)
        return HWPICK_ERR_NO_MEMORY;
    struct hwpick__capture record = {0};
    twin->source = machine->source;
    twin->source.record = &record;
    twin->gpu.given = machine->gpu.given;

    enum hwpick__type type;
    for (size_t i = 0; twin->scope.name(twin, i, &type); i++)
        twin->scope.value(twin, i);
    const struct hwpick_cpu *description;
    hwpick_status status = hwpick__machine_describe(twin, &description);
    hwpick__gpu_anonymise(&record);
    if (status == HWPICK_OK)
        status = hwpick__capture_write(&record, out);

    /* The source was only lent. */
    machine->source.value = twin->source.value;
    twin->source = (struct hwpick__source){0};
    hwpick__machine_destroy(twin);
    hwpick__capture_release(&record);
    return status;
}
