#include "policy/winner.h"

#include "profile/declaration.h"

#include <string.h>

/* Settles whether the kernel runs on the CPU, if no table has. */
static hwpick_status find_winner_device(struct hwpick__machine *machine,
                                        const struct hwpick_policy_winner *winner,
                                        struct hwpick_policy_params *table,
                                        struct hwpick__arena *arena,
                                        struct hwpick__policy_device *device)
{
    bool names_cpu = !winner->gpu && winner->device && strcmp(winner->device, "cpu") == 0;
    bool names_gpu = !names_cpu && (winner->gpu || winner->device);
    bool is_cpu = table->defaults ? table->flags & HWPICK_POLICY_CPU : names_cpu;
    if (is_cpu ? names_gpu : names_cpu)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "its table is for a %s", is_cpu ? "CPU" : "GPU");
    if (!is_cpu) {
        hwpick_status status =
            hwpick__policy_gpu(machine, winner->gpu, winner->device, arena, device);
        if (status != HWPICK_OK || device->product)
            return status;
        if (table->defaults || names_gpu)
            return HWPICK__FAIL(HWPICK_ERR_UNAVAILABLE,
                                "no GPU with a name is in use; say which device it ran on");
    }
    table->flags |= HWPICK_POLICY_CPU;
    return hwpick__policy_cpu(machine, device);
}

static hwpick_status join_values(const struct hwpick_policy_winner *winner,
                                 struct hwpick__arena *arena, const char **out)
{
    if (!winner->count || !winner->names || !winner->values)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "the winner has no values");
    struct hwpick__buffer text = {0};
    hwpick_status status = HWPICK_OK;
    for (size_t i = 0; status == HWPICK_OK && i < winner->count; i++)
        status = hwpick__values_append(&text, winner->names[i], winner->values[i]);
    *out = hwpick__arena_strdup(arena, text.text);
    hwpick__buffer_release(&text);
    return arena->failed ? HWPICK_ERR_NO_MEMORY : status;
}

static hwpick_status record_winner(struct hwpick__machine *machine, struct hwpick__store *store,
                                   const struct hwpick_policy_winner *winner,
                                   struct hwpick__arena *arena)
{
    struct hwpick__stored_kernel stored;
    /* A row with no app serves every app, so it should suit whichever has the table. */
    hwpick_status status =
        hwpick__stored_kernel_find(store, winner->kernel, !store->app, arena, &stored);
    if (status != HWPICK_OK)
        return status;
    const struct hwpick__kernel *known = hwpick__stored_table(&stored, winner->version);
    struct hwpick_policy_params table = {.version = winner->version};
    if (known)
        table = known->table;

    struct hwpick_policy_row row = {.note = winner->note};
    if (!hwpick__is_blank(winner->when))
        row.when = winner->when;
    struct hwpick__policy_device device;
    status = join_values(winner, arena, &row.values);
    if (status == HWPICK_OK)
        status = find_winner_device(machine, winner, &table, arena, &device);
    if (status == HWPICK_OK)
        status = hwpick__plan_check_tuned(machine, &table, &row);
    if (status != HWPICK_OK || winner->flags & HWPICK_WINNER_CHECK_ONLY)
        return status;

    row.product = device.product;
    if (device.capability.vendor > HWPICK_VENDOR_OTHER && device.capability.version > 0) {
        row.vendor = hwpick_vendor_name(device.capability.vendor);
        row.arch = (uint64_t)device.capability.version;
    }
    struct hwpick_policy_params head = {
        .name = winner->kernel, .version = table.version, .flags = table.flags & HWPICK_POLICY_CPU};
    return hwpick__stored_kernel_add(store, (struct hwpick__kernel){.table = head, .tuned = row});
}

hwpick_status hwpick__policy_record(struct hwpick__machine *machine, struct hwpick__store *store,
                                    const struct hwpick_policy_winner *winner)
{
    hwpick_status status =
        hwpick__check_flags(winner->flags, HWPICK_WINNER_CHECK_ONLY, "hwpick_policy_winner");
    if (status == HWPICK_OK)
        status = hwpick__check_name("a kernel", winner->kernel, "");
    if (status == HWPICK_OK)
        status = hwpick__machine_check_measurable(machine);
    if (status != HWPICK_OK)
        return status;
    struct hwpick__arena arena = {0};
    status = record_winner(machine, store, winner, &arena);
    hwpick__arena_release(&arena);
    return hwpick__within(status, "kernel '%s'", winner->kernel);
}
