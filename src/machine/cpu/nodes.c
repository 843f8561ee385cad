/* NUMA nodes. */
#include "machine/state.h"

#include <stdio.h>

static struct hwpick_numa_node read_node(struct hwpick__machine *machine, unsigned id)
{
    struct hwpick_numa_node node = {.id = id};
    char folder[64];
    struct hwpick__cpuset cpus;
    snprintf(folder, sizeof folder, HWPICK__SYS_NODE "node%u", id);
    hwpick__source_members(&machine->source, &cpus, folder, "cpulist", "cpumap");
    hwpick__cpuset_intersect(&cpus, &machine->topology.online);
    node.cpus = hwpick__machine_list(machine, &cpus, &node.cpu_count);
    node.memory_bytes = hwpick__source_amount(&machine->source, "%s/meminfo", folder);
    return node;
}

/* Windows tells only how much of a node's memory is free. */
static void read_windows_nodes(struct hwpick__machine *machine)
{
    struct hwpick__topology *topology = &machine->topology;
    struct hwpick__span lines;
    struct hwpick__windows_row row;
    topology->shows_nodes = hwpick__source_text(&machine->source, &lines, "windows/nodes");
    size_t count = 0;
    for (struct hwpick__span rest = lines;
         count < HWPICK__MAX_CPUS && hwpick__windows_row_next(&rest, 1, &row);)
        count++;
    topology->nodes = hwpick__machine_alloc(machine, count, sizeof *topology->nodes);
    while (topology->nodes && topology->node_count < count) {
        struct hwpick_numa_node *node = &topology->nodes[topology->node_count++];
        hwpick__windows_row_next(&lines, 1, &row);
        hwpick__cpuset_intersect(&row.cpus, &topology->online);
        node->id = (unsigned)row.numbers[0];
        node->cpus = hwpick__machine_list(machine, &row.cpus, &node->cpu_count);
        node->memory_bytes = HWPICK_UNKNOWN;
    }
}

const struct hwpick__topology *hwpick__machine_nodes(struct hwpick__machine *machine)
{
    struct hwpick__topology *topology = &machine->topology;
    struct hwpick__source *source = &machine->source;
    hwpick__machine_cores(machine);
    if (machine->known.nodes || source->failed)
        return topology;
    struct hwpick__cpuset ids;
    struct hwpick__cpuset cpus;
    topology->shows_nodes = hwpick__source_list(source, &ids, HWPICK__SYS_NODE "online") ||
                            hwpick__source_list(source, &ids, HWPICK__SYS_NODE "node*") ||
                            hwpick__source_list(source, &cpus, HWPICK__SYS_CPU "online");
    topology->nodes =
        hwpick__machine_alloc(machine, hwpick__cpuset_count(&ids), sizeof *topology->nodes);
    topology->node_count = 0;
    HWPICK__EACH_CPU (id, &ids)
        if (topology->nodes)
            topology->nodes[topology->node_count++] = read_node(machine, id);
    if (!topology->shows_nodes)
        read_windows_nodes(machine);
    machine->known.nodes = !source->failed;
    return topology;
}
