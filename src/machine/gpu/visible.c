/* The variables that hide devices. Their meaning is worked out here only until the vendor's own
 * API has answered, since it knows better. */
#include "machine/state.h"

#include <string.h>

/* One vendor's devices, in the order that its runtime numbers them. */
struct lineup {
    struct hwpick__survey *survey;
    struct hwpick__device *devices[HWPICK__MAX_DEVICES];
    size_t count;
    const char *variable; /* The last that was applied. */
};

typedef bool precedes_fn(const struct hwpick__device *a, const struct hwpick__device *b);

static void line_up(struct lineup *lineup, struct hwpick__device *device, precedes_fn *precedes)
{
    size_t at = lineup->count++;
    for (; at && precedes && precedes(device, lineup->devices[at - 1]); at--)
        lineup->devices[at] = lineup->devices[at - 1];
    lineup->devices[at] = device;
}

static bool read_variable(struct lineup *lineup, const char *name, struct hwpick__span *value)
{
    return hwpick__source_text(&lineup->survey->machine->source, value, "gpu/env/%s", name);
}

bool hwpick__uuid_starts_with(const struct hwpick__device *device, struct hwpick__span start)
{
    struct hwpick__span uuid = hwpick__span_of(device->seen.uuid);
    size_t same = 0;
    while (same < start.len && same < uuid.len &&
           hwpick__lower(start.at[same]) == hwpick__lower(uuid.at[same]))
        same++;
    return same == start.len && same > strlen("GPU-");
}

/* NULL if none has it, or several do. */
static struct hwpick__device *only_with_uuid(const struct hwpick__inventory *inventory,
                                             struct hwpick__span start)
{
    struct hwpick__device *found = NULL;
    for (size_t i = 0; i < inventory->count; i++) {
        if (!hwpick__uuid_starts_with(inventory->devices[i], start))
            continue;
        if (found)
            return NULL;
        found = inventory->devices[i];
    }
    return found;
}

/* Only NVML can tell which card a slice is on. Without it, a card that is split is the best guess,
 * and then any that the process can open. */
static struct hwpick__device *guess_sliced_card(const struct lineup *lineup)
{
    if (!lineup->count ||
        lineup->survey->inventory->drivers[HWPICK_API_NVML].status == HWPICK_DRIVER_OK)
        return NULL;
    for (size_t i = 0; i < lineup->count; i++)
        if (lineup->devices[i]->seen.split)
            return lineup->devices[i];
    return lineup->devices[0];
}

static struct hwpick__device *named_device(const struct lineup *lineup, struct hwpick__span entry)
{
    uint64_t index;
    if (hwpick__parse_u64(entry, &index))
        return index < lineup->count ? lineup->devices[index] : NULL;
    struct hwpick__device *device = only_with_uuid(lineup->survey->inventory, entry);
    struct hwpick__span card;
    if (device || !hwpick__span_skip(&entry, "MIG-"))
        return device;
    /* Before driver 470, a slice was MIG-GPU-UUID/INSTANCE/INSTANCE. */
    hwpick__span_next(&entry, '/', &card);
    device =
        entry.len ? only_with_uuid(lineup->survey->inventory, card) : guess_sliced_card(lineup);
    if (device)
        device->seen.split = true;
    return device;
}

static bool lineup_has(const struct lineup *lineup, const struct hwpick__device *device)
{
    for (size_t i = 0; i < lineup->count; i++)
        if (lineup->devices[i] == device)
            return true;
    return false;
}

static void narrow_to(struct lineup *lineup, const struct lineup *kept)
{
    for (size_t i = 0; i < lineup->count; i++)
        if (!lineup_has(kept, lineup->devices[i]))
            lineup->devices[i]->hidden_by = kept->variable;
    *lineup = *kept;
}

/* The list ends at the first entry that names no device. False if the variable is not set. */
static bool apply_list(struct lineup *lineup, const char *variable)
{
    struct hwpick__span list, entry;
    if (!read_variable(lineup, variable, &list))
        return false;
    struct lineup kept = {.survey = lineup->survey, .variable = variable};
    while (hwpick__span_next(&list, ',', &entry)) {
        struct hwpick__device *device = named_device(lineup, hwpick__span_trim(entry));
        if (!device)
            break;
        if (!lineup_has(&kept, device))
            line_up(&kept, device, NULL);
    }
    narrow_to(lineup, &kept);
    return true;
}

/* "0,1.1": devices, or tiles of them. Empty hides nothing, and a bad entry only counts for none. */
static void apply_affinity_mask(struct lineup *lineup)
{
    struct hwpick__span list, entry, root;
    struct lineup kept = {.survey = lineup->survey, .variable = "ZE_AFFINITY_MASK"};
    if (!read_variable(lineup, kept.variable, &list) || !list.len)
        return;
    for (uint64_t index; hwpick__span_next(&list, ',', &entry);)
        if (hwpick__span_next(&entry, '.', &root) &&
            hwpick__parse_u64(hwpick__span_trim(root), &index) && index < lineup->count &&
            !lineup_has(&kept, lineup->devices[index]))
            line_up(&kept, lineup->devices[index], NULL);
    narrow_to(lineup, &kept);
}

static bool is_in_family(const struct hwpick__device *device, hwpick_api api)
{
    uint64_t vendor = device->seen.vendor_id;
    if (api == HWPICK_API_HIP)
        return device->doors & HWPICK__DOOR_KFD;
    if (api == HWPICK_API_LEVEL_ZERO)
        return vendor == HWPICK__PCI_INTEL && device->doors & HWPICK__DOOR_DRM;
    return device->doors & HWPICK__DOOR_CUDA ||
           (vendor == HWPICK__PCI_NVIDIA && device->linked && !device->seen.closed);
}

static void gather_family(struct lineup *lineup, hwpick_api api, precedes_fn *precedes)
{
    const struct hwpick__inventory *inventory = lineup->survey->inventory;
    for (size_t i = 0; i < inventory->count; i++)
        if (is_in_family(inventory->devices[i], api) && !inventory->devices[i]->seen.slice)
            line_up(lineup, inventory->devices[i], precedes);
}

static void settle_family(const struct lineup *lineup, hwpick_api api)
{
    const struct hwpick__inventory *inventory = lineup->survey->inventory;
    hwpick_driver_status status = inventory->drivers[api].status;
    bool answered = status == HWPICK_DRIVER_OK || status == HWPICK_DRIVER_NO_DEVICES;
    for (size_t i = 0; i < lineup->count; i++)
        lineup->devices[i]->position = i;
    for (size_t i = 0; i < inventory->count; i++) {
        struct hwpick__device *device = inventory->devices[i];
        if (device->linked & HWPICK_API_BIT(api)) {
            device->hidden_by = NULL;
            device->position = (size_t)device->links[api].ordinal;
        } else if (is_in_family(device, api) && answered) {
            device->hidden_by = device->hidden_by ? device->hidden_by : lineup->variable;
        } else if (is_in_family(device, api) && device->seen.slice && !lineup_has(lineup, device) &&
                   !lineup_has(lineup, hwpick__device_at(lineup->survey, device->seen.pci))) {
            device->hidden_by = lineup->variable;
        }
    }
}

static void apply_cuda_variables(struct hwpick__survey *survey)
{
    struct lineup lineup = {.survey = survey};
    struct hwpick__span order;
    read_variable(&lineup, "CUDA_DEVICE_ORDER", &order);
    gather_family(&lineup, HWPICK_API_CUDA,
                  hwpick__span_is(order, "PCI_BUS_ID") ? NULL : hwpick__device_outranks);
    apply_list(&lineup, "CUDA_VISIBLE_DEVICES");
    settle_family(&lineup, HWPICK_API_CUDA);
}

static bool has_earlier_kfd_node(const struct hwpick__device *a, const struct hwpick__device *b)
{
    return a->kfd_node < b->kfd_node;
}

/* HIP numbers what ROCr leaves, and takes CUDA's variable in place of its own. */
static void apply_rocm_variables(struct hwpick__survey *survey)
{
    struct lineup lineup = {.survey = survey};
    gather_family(&lineup, HWPICK_API_HIP, has_earlier_kfd_node);
    apply_list(&lineup, "ROCR_VISIBLE_DEVICES");
    if (!apply_list(&lineup, "HIP_VISIBLE_DEVICES") && !apply_list(&lineup, "CUDA_VISIBLE_DEVICES"))
        apply_list(&lineup, "GPU_DEVICE_ORDINAL");
    settle_family(&lineup, HWPICK_API_HIP);
}

static bool is_card_before_integrated(const struct hwpick__device *a,
                                      const struct hwpick__device *b)
{
    return a->identity.kind != HWPICK_GPU_KIND_INTEGRATED &&
           b->identity.kind == HWPICK_GPU_KIND_INTEGRATED;
}

static void apply_level_zero_variables(struct hwpick__survey *survey)
{
    struct lineup lineup = {.survey = survey};
    gather_family(&lineup, HWPICK_API_LEVEL_ZERO, is_card_before_integrated);
    apply_affinity_mask(&lineup);
    settle_family(&lineup, HWPICK_API_LEVEL_ZERO);
}

void hwpick__survey_visibility(struct hwpick__survey *survey)
{
    if (!survey->inventory->count)
        return;
    apply_cuda_variables(survey);
    apply_rocm_variables(survey);
    apply_level_zero_variables(survey);
}
