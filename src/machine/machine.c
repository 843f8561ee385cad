#include "machine/gather/gather.h"
#include "machine/state.h"

#include <string.h>

/* Takes the next word of a list that is split by commas, semicolons or spaces. */
static bool next_disabled_word(const char **list, struct hwpick__span *word)
{
    static const char separators[] = ",; \t\r\n";
    *list += strspn(*list, separators);
    *word = (struct hwpick__span){*list, strcspn(*list, separators)};
    *list += word->len;
    return word->len > 0;
}

static bool came_earlier(const char *list, struct hwpick__span word)
{
    for (struct hwpick__span other; next_disabled_word(&list, &other) && other.at != word.at;)
        if (hwpick__span_equals(other, word))
            return true;
    return false;
}

static void disable_listed(struct hwpick__machine *machine, const char *place, const char *list)
{
    const char *rest = list;
    for (struct hwpick__span word; rest && next_disabled_word(&rest, &word);) {
        struct hwpick__nearest nearest = {.typed = word};
        if (!hwpick__feature_disable(machine, word, &nearest) &&
            !hwpick__gpu_disable(machine, word, &nearest) && !came_earlier(list, word))
            hwpick__log(machine->log, HWPICK_LOG_WARNING,
                        "%s: '%.*s' is not a feature (the nearest is %s); ignored", place,
                        HWPICK__SHOW(word), nearest.name);
    }
}

struct hwpick__machine *hwpick__machine_new(const struct hwpick__log *log)
{
    struct hwpick__machine *machine = hwpick__alloc(1, sizeof *machine);
    if (machine) {
        machine->log = log;
        machine->scope = hwpick__facts_scope(machine);
    }
    return machine;
}

static hwpick_status open_replay(struct hwpick__source *source, const struct hwpick_params *params,
                                 const struct hwpick__env *env)
{
    if (params->machine_text)
        return hwpick__source_open_text(source, hwpick__span_of(params->machine_text),
                                        "machine_text");
    if (params->machine_path)
        return hwpick__source_open(source, params->machine_path);
    const char *path = env->values[HWPICK__ENV_MACHINE];
    return path && *path ? hwpick__within(hwpick__source_open(source, path), "HWPICK_MACHINE")
                         : HWPICK_OK;
}

static bool may_differ_from_real(const struct hwpick__machine *machine,
                                 const struct hwpick_params *params)
{
    return hwpick__machine_is_replay(machine) ? !(params->flags & HWPICK_OPEN_DRY_RUN)
                                              : hwpick__catalog_is_extended(&machine->catalog);
}

hwpick_status hwpick__machine_create(struct hwpick__machine **out,
                                     const struct hwpick_params *params,
                                     const struct hwpick__env *env, const struct hwpick__log *log)
{
    *out = NULL;
    struct hwpick__machine *machine = hwpick__machine_new(log);
    if (!machine)
        return HWPICK_ERR_NO_MEMORY;
    hwpick_status status = open_replay(&machine->source, params, env);
    if (status == HWPICK_OK)
        status = hwpick__catalog_open(&machine->catalog, params->catalog_path, env, log);
    if (status == HWPICK_OK && may_differ_from_real(machine, params)) {
        machine->real = hwpick__machine_new(log);
        status = machine->real ? HWPICK_OK : HWPICK_ERR_NO_MEMORY;
    }
    if (status != HWPICK_OK) {
        hwpick__machine_destroy(machine);
        return status;
    }
    if (params->flags & HWPICK_OPEN_REQUEST_AMX)
        hwpick__request_amx();
    disable_listed(machine, "disable", params->disable);
    disable_listed(machine, "HWPICK_DISABLE", env->values[HWPICK__ENV_DISABLE]);
    hwpick__gpu_configure(machine, params, env);
    /* Nothing has been asked yet, so this carries over only what is disabled. */
    if (machine->real)
        memcpy(machine->real->features, machine->features, sizeof machine->features);
    *out = machine;
    return HWPICK_OK;
}

void hwpick__machine_destroy(struct hwpick__machine *machine)
{
    if (!machine)
        return;
    hwpick__machine_destroy(machine->real);
    hwpick__catalog_close(&machine->catalog);
    hwpick__cpuinfo_release(&machine->cpuinfo);
    hwpick__source_release(&machine->source);
    hwpick__arena_release(&machine->arena);
    free(machine);
}

bool hwpick__machine_is_replay(const struct hwpick__machine *machine)
{
    return machine->source.kind != HWPICK__LIVE;
}

hwpick_status hwpick__machine_check_measurable(const struct hwpick__machine *machine)
{
    if (!hwpick__machine_is_replay(machine))
        return HWPICK_OK;
    return HWPICK__FAIL(HWPICK_ERR_UNAVAILABLE,
                        "cannot calibrate while replaying another machine (see HWPICK_MACHINE)");
}

bool hwpick__machine_meets(struct hwpick__machine *machine, const struct hwpick__expr *needs)
{
    return hwpick__expr_holds(needs, &machine->scope) &&
           (!machine->real || hwpick__expr_holds(needs, &machine->real->scope));
}

const char *hwpick__machine_where(const struct hwpick__machine *machine)
{
    if (hwpick__machine_is_replay(machine))
        return machine->real ? "on both the replayed machine and this one"
                             : "on the replayed machine";
    return machine->real ? "here, where a catalogue extension does not count" : "here";
}

void *hwpick__machine_alloc(struct hwpick__machine *machine, size_t count, size_t size)
{
    void *block = hwpick__arena_alloc(&machine->arena, count, size);
    machine->source.failed |= !block;
    return block;
}

const struct hwpick__scope *hwpick__machine_facts(struct hwpick__machine *machine)
{
    return &machine->scope;
}

struct hwpick__catalog *hwpick__machine_catalog(struct hwpick__machine *machine)
{
    return &machine->catalog;
}

bool hwpick__machine_settle(struct hwpick__machine *machine)
{
    hwpick__tree_rest(&machine->source);
    bool failed = machine->source.failed;
    machine->source.failed = false;
    machine->ran_out |= failed;
    return !failed;
}

hwpick_status hwpick__machine_take_error(struct hwpick__machine *machine)
{
    bool ran_out = machine->ran_out;
    ran_out |= machine->real && hwpick__machine_take_error(machine->real) != HWPICK_OK;
    machine->ran_out = false;
    return ran_out ? HWPICK__FAIL(HWPICK_ERR_NO_MEMORY, "out of memory") : HWPICK_OK;
}

const char *hwpick__machine_id(struct hwpick__machine *machine)
{
    const char *id = hwpick__machine_numbers(machine);
    return hwpick__machine_settle(machine) ? id : "unknown";
}

const struct hwpick__cpuinfo *hwpick__machine_cpuinfo(struct hwpick__machine *machine)
{
    /* After a failure the caller may still hold the last records, so they stay until it is over. */
    if (!machine->known.cpuinfo && !machine->source.failed) {
        hwpick__cpuinfo_read(&machine->cpuinfo, &machine->source);
        machine->known.cpuinfo = !machine->source.failed;
    }
    return &machine->cpuinfo;
}

struct hwpick__cpuid hwpick__machine_cpuid(struct hwpick__machine *machine, uint32_t leaf,
                                           uint32_t subleaf)
{
    size_t i = 0;
    for (; i < machine->leaf_count; i++)
        if (machine->leaves[i].leaf == leaf && machine->leaves[i].subleaf == subleaf)
            return machine->leaves[i].answer;
    struct hwpick__cpuid answer =
        hwpick__source_cpuid(&machine->source, HWPICK__ANY_CPU, leaf, subleaf);
    if (i < HWPICK__KEPT_LEAVES && !machine->source.failed) {
        machine->leaves[i].leaf = leaf;
        machine->leaves[i].subleaf = subleaf;
        machine->leaves[i].answer = answer;
        machine->leaf_count++;
    }
    return answer;
}
