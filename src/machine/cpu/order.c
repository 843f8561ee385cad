/* What the table of designs says of in-order cores. Nothing here measures. */
#include "machine/state.h"

static hwpick_core_order order_of_kind(const struct hwpick_core_kind *kind)
{
    if (!kind || kind->in_order == HWPICK_UNKNOWN)
        return HWPICK_CORE_AUTO;
    return kind->in_order ? HWPICK_CORE_IN_ORDER : HWPICK_CORE_OUT_OF_ORDER;
}

hwpick_core_order hwpick__machine_order_of(struct hwpick__machine *machine, unsigned cpu)
{
    return order_of_kind(hwpick__machine_kind_of(machine, cpu, NULL));
}

/* A phone powers whole clusters down, and their design shows only while they are online. No x86
 * chip mixes the two orders. */
static bool may_hide_a_kind(struct hwpick__machine *machine)
{
    struct hwpick__cpuset present;
    return hwpick__machine_arch(machine)->family != HWPICK__X86 &&
           hwpick__source_list(&machine->source, &present, HWPICK__SYS_CPU "present") &&
           hwpick__cpuset_count(&present) > machine->topology.logical;
}

static hwpick_core_order order_of_all(struct hwpick__machine *machine)
{
    const struct hwpick__topology *topology = hwpick__machine_kinds(machine);
    if (machine->source.failed || !topology->kind_count || may_hide_a_kind(machine))
        return HWPICK_CORE_AUTO;
    hwpick_core_order order = order_of_kind(&topology->kinds[0].shown);
    for (size_t i = 1; i < topology->kind_count; i++)
        if (order_of_kind(&topology->kinds[i].shown) != order)
            return HWPICK_CORE_AUTO;
    return order;
}

hwpick_core_order hwpick__machine_common_order(struct hwpick__machine *machine)
{
    hwpick_core_order order = order_of_all(machine);
    return hwpick__machine_settle(machine) ? order : HWPICK_CORE_AUTO;
}

void hwpick__machine_set_order(struct hwpick__machine *machine, hwpick_core_order order)
{
    machine->order_setting = order;
    if (machine->real)
        machine->real->order_setting = order;
}

int64_t hwpick__machine_in_order(struct hwpick__machine *machine)
{
    hwpick_core_order order =
        machine->order_setting ? machine->order_setting : order_of_all(machine);
    return order ? order == HWPICK_CORE_IN_ORDER : HWPICK_UNKNOWN;
}
