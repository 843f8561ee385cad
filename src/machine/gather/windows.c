/* What Windows says of its processors and of this process. docs/replay.md lists the facts. */
#include "machine/gather/gather.h"

#if defined(_WIN32)

#include "base/win32.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* SYSTEM_CPU_SET_INFORMATION, which mingw-w64 lacks before version 11. */
struct win_cpu_set {
    DWORD bytes;
    DWORD type; /* 0: what follows. */
    DWORD id;
    WORD group;
    BYTE number, core, last_cache, node, efficiency_class, flags;
};

enum {
    WIN_MAX_FEATURE = 128,
    WIN_NODES_ACROSS_GROUPS = 6, /* RelationNumaNodeEx */
    WIN_ANSWER_MAX_BYTES = 16 << 20
};

/* Wraps a call that sets `*bytes` to what it wrote, or to what it needs. */
typedef BOOL win_query_fn(int which, void *answer, DWORD *bytes);

/* NULL if there is no answer. A CPU that is added meanwhile makes it longer. */
static char *win_ask(win_query_fn *query, int which, DWORD *bytes, struct hwpick__buffer *out)
{
    for (DWORD room = 4096; room <= WIN_ANSWER_MAX_BYTES; room = *bytes) {
        char *answer = hwpick__alloc(room, 1);
        out->failed |= !answer;
        *bytes = room;
        if (!answer || query(which, answer, bytes))
            return answer;
        free(answer);
        if (*bytes <= room)
            break;
    }
    return NULL;
}

static BOOL query_cpu_sets(int which, void *answer, DWORD *bytes)
{
    typedef BOOL WINAPI get_fn(void *, ULONG, ULONG *, HANDLE, ULONG);
    get_fn *get = (get_fn *)hwpick__system_function("GetSystemCpuSetInformation");
    (void)which;
    return get && get(answer, *bytes, bytes, GetCurrentProcess(), 0);
}

static BOOL query_default_sets(int which, void *answer, DWORD *bytes)
{
    typedef BOOL WINAPI get_fn(HANDLE, ULONG *, ULONG, ULONG *);
    get_fn *get = (get_fn *)hwpick__system_function("GetProcessDefaultCpuSets");
    (void)which;
    ULONG count = 0;
    BOOL done = get && get(GetCurrentProcess(), answer, *bytes / sizeof count, &count);
    *bytes = count * (DWORD)sizeof count;
    return done;
}

static BOOL query_relation(int which, void *answer, DWORD *bytes)
{
    return GetLogicalProcessorInformationEx((LOGICAL_PROCESSOR_RELATIONSHIP)which, answer, bytes);
}

/* Gives each in turn, and NULL after the last. */
static const struct win_cpu_set *next_cpu_set(const char *sets, DWORD bytes, size_t *at)
{
    while (sets && *at + sizeof(struct win_cpu_set) <= bytes) {
        const struct win_cpu_set *set = (const void *)(sets + *at);
        *at += set->bytes ? set->bytes : bytes;
        if (set->type == 0)
            return set;
    }
    return NULL;
}

static unsigned cpu_of_set(const struct win_cpu_set *set)
{
    return set->group * HWPICK__GROUP_CPUS + set->number;
}

/* Whether a core is parked changes from moment to moment, and is left out. */
static void gather_cpu_sets(struct hwpick__buffer *out)
{
    enum { PARKED = 1 };
    DWORD bytes;
    char *sets = win_ask(query_cpu_sets, 0, &bytes, out);
    size_t at = 0;
    for (const struct win_cpu_set *set; (set = next_cpu_set(sets, bytes, &at)) != NULL;)
        if (cpu_of_set(set) < HWPICK__MAX_CPUS)
            hwpick__buffer_printf(out, "%d %d %u\n", set->efficiency_class, set->flags & ~PARKED,
                                  cpu_of_set(set));
    free(sets);
}

static void gather_default_sets(struct hwpick__buffer *out)
{
    DWORD id_bytes, bytes = 0;
    ULONG *ids = (void *)win_ask(query_default_sets, 0, &id_bytes, out);
    char *sets = ids && id_bytes ? win_ask(query_cpu_sets, 0, &bytes, out) : NULL;
    struct hwpick__cpuset cpus = {0};
    size_t at = 0;
    for (const struct win_cpu_set *set; (set = next_cpu_set(sets, bytes, &at)) != NULL;)
        for (size_t i = 0; i < id_bytes / sizeof *ids; i++)
            if (ids[i] == set->id)
                hwpick__cpuset_add(&cpus, cpu_of_set(set));
    hwpick__cpuset_write_list(&cpus, out);
    free(sets);
    free(ids);
}

/* Each kind of record ends with its masks, after their count. Older systems leave that 0, for 1. */
static void add_record_cpus(const SYSTEM_LOGICAL_PROCESSOR_INFORMATION_EX *record,
                            const GROUP_AFFINITY *masks, struct hwpick__buffer *out)
{
    WORD count;
    memcpy(&count, (const char *)masks - sizeof count, sizeof count);
    size_t room = (size_t)((const char *)record + record->Size - (const char *)masks);
    struct hwpick__cpuset cpus = {0};
    for (size_t i = 0; i < (count ? count : 1u) && i < room / sizeof *masks; i++)
        if (masks[i].Group < HWPICK__COUNT(cpus.words))
            cpus.words[masks[i].Group] |= masks[i].Mask;
    hwpick__cpuset_write_list(&cpus, out);
    hwpick__buffer_puts(out, "\n");
}

static void gather_relation(int relation, struct hwpick__buffer *out)
{
    DWORD bytes;
    char *records = win_ask(query_relation, relation, &bytes, out);
    for (size_t at = 0; records && at < bytes;) {
        const SYSTEM_LOGICAL_PROCESSOR_INFORMATION_EX *record = (const void *)(records + at);
        const GROUP_AFFINITY *masks = record->Processor.GroupMask;
        if (relation == RelationCache) {
            const CACHE_RELATIONSHIP *cache = &record->Cache;
            hwpick__buffer_printf(out, "%d %d %lu %d %d ", cache->Level, (int)cache->Type,
                                  cache->CacheSize, cache->LineSize, cache->Associativity);
            masks = &cache->GroupMask;
        } else if (relation == RelationNumaNode || relation == WIN_NODES_ACROSS_GROUPS) {
            hwpick__buffer_printf(out, "%lu ", record->NumaNode.NodeNumber);
            masks = &record->NumaNode.GroupMask;
        }
        add_record_cpus(record, masks, out);
        at += record->Size ? record->Size : bytes;
    }
    free(records);
}

static void gather_win_cores(struct hwpick__buffer *out)
{
    gather_relation(RelationProcessorCore, out);
}

static void gather_win_packages(struct hwpick__buffer *out)
{
    gather_relation(RelationProcessorPackage, out);
}

static void gather_win_caches(struct hwpick__buffer *out)
{
    gather_relation(RelationCache, out);
}

/* The older question gives only the first group of a node that spans several. */
static void gather_win_nodes(struct hwpick__buffer *out)
{
    gather_relation(WIN_NODES_ACROSS_GROUPS, out);
    if (!out->len)
        gather_relation(RelationNumaNode, out);
}

static void gather_job_rate(struct hwpick__buffer *out)
{
    JOBOBJECT_CPU_RATE_CONTROL_INFORMATION rate = {0};
    if (QueryInformationJobObject(NULL, JobObjectCpuRateControlInformation, &rate, sizeof rate,
                                  NULL) &&
        rate.ControlFlags)
        hwpick__buffer_printf(out, "%lu %lu", rate.ControlFlags, rate.CpuRate);
}

static void gather_job_memory(struct hwpick__buffer *out)
{
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION job = {0};
    if (!QueryInformationJobObject(NULL, JobObjectExtendedLimitInformation, &job, sizeof job, NULL))
        return;
    if (job.BasicLimitInformation.LimitFlags & JOB_OBJECT_LIMIT_PROCESS_MEMORY)
        hwpick__buffer_printf(out, "%zu\n", (size_t)job.ProcessMemoryLimit);
    if (job.BasicLimitInformation.LimitFlags & JOB_OBJECT_LIMIT_JOB_MEMORY)
        hwpick__buffer_printf(out, "%zu\n", (size_t)job.JobMemoryLimit);
}

static void gather_win_features(struct hwpick__buffer *out)
{
    struct hwpick__cpuset present = {0};
    for (DWORD feature = 0; feature < WIN_MAX_FEATURE; feature++)
        if (IsProcessorFeaturePresent(feature))
            hwpick__cpuset_add(&present, feature);
    hwpick__cpuset_write_list(&present, out);
}

/* The registry counts processors straight through the groups. */
static bool read_processor_value(unsigned cpu, const wchar_t *name, DWORD type, void *value,
                                 DWORD bytes)
{
    typedef LONG WINAPI get_fn(HKEY, LPCWSTR, LPCWSTR, DWORD, DWORD *, void *, DWORD *);
    get_fn *get = (get_fn *)hwpick__system_function("RegGetValueW");
    unsigned index = cpu % HWPICK__GROUP_CPUS;
    for (unsigned group = 0; group < cpu / HWPICK__GROUP_CPUS; group++)
        index += GetActiveProcessorCount((WORD)group);
    char key[64];
    wchar_t wide_key[sizeof key];
    snprintf(key, sizeof key, "HARDWARE\\DESCRIPTION\\System\\CentralProcessor\\%u", index);
    MultiByteToWideChar(CP_UTF8, 0, key, -1, wide_key, sizeof key);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return get && get(HKEY_LOCAL_MACHINE, wide_key, name, type, NULL, value, &bytes) == 0;
}

static void gather_win_name(struct hwpick__buffer *out)
{
    wchar_t name[128];
    if (read_processor_value(0, L"ProcessorNameString", RRF_RT_REG_SZ, name, sizeof name))
        hwpick__buffer_add_wide(out, name);
    if (out->len)
        hwpick__make_printable(out->text);
}

/* "4000/3": the copy that Windows keeps of an Arm system register, by its encoding and CPU. */
static void gather_arm_register(struct hwpick__span name, struct hwpick__buffer *out)
{
    wchar_t value_name[] = L"CP 0000";
    struct hwpick__span encoding;
    uint64_t cpu, value;
    if (!hwpick__span_next(&name, '/', &encoding) || encoding.len != 4 ||
        !hwpick__parse_u64(name, &cpu))
        return;
    MultiByteToWideChar(CP_UTF8, 0, encoding.at, 4, value_name + 3, 4);
    if (read_processor_value((unsigned)cpu, value_name, RRF_RT_REG_QWORD, &value, sizeof value))
        hwpick__buffer_printf(out, "0x%" PRIx64, value);
}

bool hwpick__gather_windows(struct hwpick__source *source, const char *name,
                            struct hwpick__buffer *out)
{
    static const struct {
        const char *name;
        void (*gather)(struct hwpick__buffer *out);
    } facts[] = {
        {"cpu_sets", gather_cpu_sets},     {"default_cpu_sets", gather_default_sets},
        {"cores", gather_win_cores},       {"packages", gather_win_packages},
        {"caches", gather_win_caches},     {"nodes", gather_win_nodes},
        {"job_cpu_rate", gather_job_rate}, {"job_memory", gather_job_memory},
        {"features", gather_win_features}, {"name", gather_win_name},
    };
    struct hwpick__span rest = hwpick__span_of(name);
    if (source->kind != HWPICK__LIVE)
        return false;
    if (hwpick__span_skip(&rest, "register/"))
        gather_arm_register(rest, out);
    for (size_t i = 0; i < HWPICK__COUNT(facts); i++)
        if (strcmp(name, facts[i].name) == 0)
            facts[i].gather(out);
    return out->len > 0;
}

/* The mask describes one group. A process that spans several, as each does from Windows 11 on until
 * it is given a mask, has the whole of them. */
bool hwpick__windows_affinity(struct hwpick__buffer *out)
{
    struct hwpick__cpuset cpus = {0};
    USHORT groups[HWPICK__COUNT(cpus.words)];
    USHORT count = HWPICK__COUNT(groups);
    if (!GetProcessGroupAffinity(GetCurrentProcess(), &count, groups)) {
        groups[0] = 0;
        count = 1;
    }
    DWORD_PTR mask = 0, all = 0;
    GetProcessAffinityMask(GetCurrentProcess(), &mask, &all);
    for (size_t i = 0; i < count && groups[i] < HWPICK__COUNT(cpus.words); i++) {
        DWORD active = GetActiveProcessorCount(groups[i]);
        cpus.words[groups[i]] = count == 1 && mask ? mask
                                : active < 64      ? (UINT64_C(1) << active) - 1
                                                   : UINT64_MAX;
    }
    hwpick__cpuset_write_list(&cpus, out);
    return out->len > 0;
}

#else

bool hwpick__gather_windows(struct hwpick__source *source, const char *name,
                            struct hwpick__buffer *out)
{
    (void)source, (void)name, (void)out;
    return false;
}

#endif
