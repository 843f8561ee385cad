/* The gpu.* names that expressions can use. docs/gpu-discovery.md explains each. */
#include "machine/state.h"

#include <string.h>

enum gpu_fact_source {
    /* Numbers. The first three are 0, not unknown, with no device in use. */
    GPU_USABLE,
    GPU_COUNT,
    GPU_HAS_API,
    GPU_LIMIT,
    GPU_SLICE,
    GPU_MIN_BYTES,
    GPU_SOLO_BYTES,
    GPU_BREAKEVEN,
    GPU_COST,
    /* Texts. */
    GPU_NAME,
    GPU_VENDOR,
    GPU_KIND,
    GPU_ARCH,
    GPU_PRODUCT,
    GPU_CLASS,
    GPU_KEY,
    GPU_TIER,
    GPU_CARD,
    GPU_DRIVER
};

/* clang-format off */
#define COST_FACT(name) {"gpu." #name, GPU_COST, offsetof(struct hwpick_gpu_costs, name)},
/* clang-format on */

static const struct gpu_fact {
    char name[32];
    uint8_t source;
    uint8_t which; /* The API, the limit, or the cost's offset. */
} gpu_facts[] = {
    {"gpu.usable", GPU_USABLE, 0},
    {"gpu.count", GPU_COUNT, 0},
    {"gpu.cuda", GPU_HAS_API, HWPICK_API_CUDA},
    {"gpu.hip", GPU_HAS_API, HWPICK_API_HIP},
    {"gpu.level_zero", GPU_HAS_API, HWPICK_API_LEVEL_ZERO},
    {"gpu.opencl", GPU_HAS_API, HWPICK_API_OPENCL},
    {"gpu.vulkan", GPU_HAS_API, HWPICK_API_VULKAN},
    {"gpu.metal", GPU_HAS_API, HWPICK_API_METAL},
    {"gpu.dxgi", GPU_HAS_API, HWPICK_API_DXGI},
    {"gpu.name", GPU_NAME, 0},
    {"gpu.vendor", GPU_VENDOR, 0},
    {"gpu.kind", GPU_KIND, 0},
    {"gpu.arch", GPU_ARCH, 0},
    {"gpu.product", GPU_PRODUCT, 0},
    {"gpu.class", GPU_CLASS, 0},
    {"gpu.key", GPU_KEY, 0},
    {"gpu.slice", GPU_SLICE, 0},
    {HWPICK__GPU_CARD, GPU_CARD, 0},
    {HWPICK__GPU_DRIVER, GPU_DRIVER, 0},
    {"gpu.tier", GPU_TIER, 0},
    {"gpu.min_bytes", GPU_MIN_BYTES, 0},
    {"gpu.solo_bytes", GPU_SOLO_BYTES, 0},
    {"gpu.pattern_breakeven", GPU_BREAKEVEN, 0},
    {"gpu.version", GPU_LIMIT, HWPICK_LIMIT_VERSION},
    {"gpu.warp_size", GPU_LIMIT, HWPICK_LIMIT_WARP_SIZE},
    {"gpu.block_threads", GPU_LIMIT, HWPICK_LIMIT_BLOCK_THREADS},
    {"gpu.shared_bytes", GPU_LIMIT, HWPICK_LIMIT_SHARED_BYTES},
    {"gpu.shared_optin_bytes", GPU_LIMIT, HWPICK_LIMIT_SHARED_OPTIN_BYTES},
    {"gpu.thread_registers", GPU_LIMIT, HWPICK_LIMIT_THREAD_REGISTERS},
    {"gpu.l2_bytes", GPU_LIMIT, HWPICK_LIMIT_L2_BYTES},
    {"gpu.memory_bytes", GPU_LIMIT, HWPICK_LIMIT_MEMORY_BYTES},
    {"gpu.memory_bytes_per_s", GPU_LIMIT, HWPICK_LIMIT_MEMORY_BYTES_PER_S},
    {"gpu.compute_units", GPU_LIMIT, HWPICK_LIMIT_COMPUTE_UNITS},
    HWPICK__EACH_GPU_COST(COST_FACT) /* Each brings its own comma. */
};

const size_t hwpick__gpu_fact_count = HWPICK__COUNT(gpu_facts);

const char *hwpick__gpu_fact_name(size_t index, enum hwpick__type *type)
{
    *type = gpu_facts[index].source >= GPU_NAME ? HWPICK__STRING : HWPICK__NUMBER;
    return gpu_facts[index].name;
}

bool hwpick__is_gpu_fact(const char *name)
{
    return strncmp(name, "gpu.", strlen("gpu.")) == 0;
}

bool hwpick__gpu_fact_follows_card(const char *fact)
{
    for (size_t i = 0; i < HWPICK__COUNT(gpu_facts); i++)
        if (strcmp(gpu_facts[i].name, fact) == 0)
            return gpu_facts[i].source > GPU_HAS_API;
    return false;
}

static const char *gpu_text(const struct hwpick__device *device, enum gpu_fact_source source)
{
    const struct hwpick_identity *identity = &device->identity;
    const char *const texts[] = {
        [GPU_NAME] = device->shown.name,
        [GPU_VENDOR] = hwpick_vendor_name(identity->vendor),
        [GPU_KIND] = hwpick_gpu_kind_name(identity->kind),
        [GPU_ARCH] = identity->arch,
        [GPU_PRODUCT] = identity->product,
        [GPU_CLASS] = identity->class_id,
        [GPU_KEY] = device->seen.name ? identity->key : NULL,
        [GPU_TIER] = identity->tier->name,
        [GPU_CARD] = device->card,
        [GPU_DRIVER] = device->shown.driver,
    };
    return texts[source];
}

static int64_t usable_count(const struct hwpick__inventory *inventory)
{
    int64_t count = 0;
    for (size_t i = 0; inventory && i < inventory->count; i++)
        count += !inventory->devices[i]->shown.unusable;
    return count;
}

static int64_t gpu_number(const struct hwpick__device *device, const struct gpu_fact *fact)
{
    switch (fact->source) {
    case GPU_HAS_API:
        return (device->shown.apis & HWPICK_API_BIT(fact->which)) != 0;
    case GPU_LIMIT:
        return hwpick_capability_get(&device->capability, fact->which, NULL);
    case GPU_SLICE:
        return device->identity.is_slice;
    case GPU_MIN_BYTES:
        return (int64_t)device->identity.tier->min_bytes;
    case GPU_SOLO_BYTES:
        return (int64_t)device->identity.tier->solo_bytes;
    case GPU_BREAKEVEN:
        return (int64_t)device->identity.tier->pattern_breakeven;
    default:
        return 1;
    }
}

/* As with a CPU's features, a program may act on these directly. */
static bool real_gpu_lacks(struct hwpick__machine *machine, const struct gpu_fact *fact)
{
    if (!machine->real || fact->source > GPU_HAS_API)
        return false;
    const struct hwpick__device *device = hwpick__gpu_in_use(machine->real);
    machine->source.failed |= !hwpick__machine_settle(machine->real);
    return !device || !gpu_number(device, fact);
}

struct hwpick__value hwpick__gpu_fact_value(struct hwpick__machine *machine, size_t index)
{
    const struct gpu_fact *fact = &gpu_facts[index];
    const struct hwpick__device *device = hwpick__gpu_in_use(machine);
    if (fact->source == GPU_COUNT)
        return hwpick__number(usable_count(machine->gpu.inventory));
    if (!device || real_gpu_lacks(machine, fact))
        return fact->source <= GPU_HAS_API ? hwpick__number(0) : hwpick__unknown();
    if (fact->source >= GPU_NAME)
        return hwpick__string(gpu_text(device, fact->source));
    int64_t number = fact->source == GPU_COST
                         ? hwpick__gpu_cost(machine, &device->shown, fact->which)
                         : gpu_number(device, fact);
    return number == HWPICK_UNKNOWN ? hwpick__unknown() : hwpick__number(number);
}
