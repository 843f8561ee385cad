/* Which of a profile's entries are drawn, and a list of the rest. */
#include "common/message.h"
#include "report/view.h"

#include <string.h>

enum { MOST_OPERATIONS = 32, MOST_ROWS = 300 };

struct selection {
    struct page *page;
    const struct report_settings *settings;
    struct stored stored;
    const struct hwpick_profile_entry **entries; /* This machine's first. */
    size_t count;
};

static const char *full_name(struct page *page, const char *app, const char *name)
{
    return app ? page_phrase(page, "%s.%s", app, name) : name;
}

static bool passes(const char *wanted, const char *given)
{
    return !wanted || hwpick__compare_strings(wanted, given) == 0;
}

/* What has no app serves any. */
static bool is_wanted(const struct selection *selection, const char *app, const char *name)
{
    const struct report_settings *settings = selection->settings;
    return (!app || passes(settings->app, app)) &&
           (passes(settings->op, name) ||
            passes(settings->op, full_name(selection->page, app ? app : settings->app, name)));
}

static bool is_here(const struct selection *selection, const struct hwpick_profile_entry *entry)
{
    return strcmp(entry->machine, selection->stored.machine) == 0;
}

static void select_entries(struct selection *selection, bool here)
{
    const struct report_settings *settings = selection->settings;
    for (size_t i = 0; i < selection->stored.index->entry_count; i++) {
        const struct hwpick_profile_entry *entry = selection->stored.index->entries[i];
        if (is_here(selection, entry) == here && passes(settings->machine, entry->machine) &&
            passes(settings->configuration, entry->params->configuration) &&
            is_wanted(selection, entry->app, entry->params->name))
            selection->entries[selection->count++] = entry;
    }
}

static hwpick_status fail_no_match(const struct selection *selection)
{
    const struct report_settings *settings = selection->settings;
    const struct hwpick_profile_index *index = selection->stored.index;
    struct hwpick__nearest op = {.typed = hwpick__span_of(settings->op)};
    struct hwpick__nearest machine = {.typed = hwpick__span_of(settings->machine)};
    for (size_t i = 0; i < index->entry_count; i++) {
        hwpick__nearest_offer(&op, index->entries[i]->params->name);
        hwpick__nearest_offer(&machine, index->entries[i]->machine);
    }
    const char *path = selection->stored.path;
    if (settings->machine && !passes(settings->machine, machine.name))
        return HWPICK__FAIL(HWPICK_ERR_NOT_FOUND, "%s has nothing from the machine '%s'%s", path,
                            settings->machine, suggest(&machine, "").text);
    if (settings->op && !passes(settings->op, op.name))
        return HWPICK__FAIL(HWPICK_ERR_NOT_FOUND, "%s has no operation '%s'%s", path, settings->op,
                            suggest(&op, "").text);
    return HWPICK__FAIL(HWPICK_ERR_NOT_FOUND,
                        "%s has no operation that fits these options; 'hwpick explain' lists them",
                        path);
}

static hwpick_status revive(struct selection *selection, const struct hwpick_profile_entry *entry)
{
    struct stored *stored = &selection->stored;
    const struct report_settings *settings = selection->settings;
    hwpick_status status = stored_select_entry(stored, entry);
    if (status == HWPICK_OK && settings->drivers)
        status = hwpick_gpu_ask_drivers(stored->context, NULL);
    if (status == HWPICK_OK && settings->calls.given)
        status = hwpick_op_expect_calls(stored->op, settings->calls.value);
    return status == HWPICK_OK ? status
                               : HWPICK__FAIL(status, "%s: %s", stored->path, hwpick_last_error());
}

/* A bit for each kind of core that has timings or, on this machine, routes. */
static hwpick_status find_cores(const struct selection *selection,
                                const struct hwpick_profile_entry *entry, unsigned *cores)
{
    *cores = 0;
    for (size_t i = 0; entry->params->flags & HWPICK_OP_BY_CORE && i < entry->series_count; i++)
        if (series_core(entry->series[i]))
            *cores |= 1u << series_core(entry->series[i]);
    for (size_t i = 0; entry->params->flags & HWPICK_OP_BY_CORE && i < entry->live_count; i++)
        if (series_core(entry->live[i]))
            *cores |= 1u << series_core(entry->live[i]);
    const struct hwpick_routes *routes = NULL;
    hwpick_status status =
        is_here(selection, entry) ? hwpick_routes_create(selection->stored.op, &routes) : HWPICK_OK;
    for (size_t i = 0; routes && i < routes->route_count; i++)
        *cores |= 1u << routes->routes[i]->core;
    hwpick_routes_destroy(routes);
    *cores = *cores ? *cores : 1u << HWPICK_CORE_AUTO;
    return status;
}

static void add_heading(const struct selection *selection, const struct view *view)
{
    struct page *page = view->page;
    const struct hwpick_profile_entry *entry = view->entry;
    const struct hwpick_op_params *params = entry->params;
    const char *title = full_name(page, entry->app, params->name);
    if (params->configuration)
        title = page_phrase(page, "%s (%s)", title, params->configuration);
    if (params->version)
        title = page_phrase(page, "%s, version %s", title, hwpick__size_text(params->version).text);
    if (view->core)
        title = page_phrase(page, "%s, %s cores", title, hwpick_core_order_name(view->core));
    if (!view->is_here)
        title = page_phrase(page, "%s on %s", title, entry->machine);
    page_start_section(page, "Operation", title);
    page_printf(page, "<p class=\"dim\">From %s. Measured on %s, %s.</p>\n",
                page_file_name(selection->stored.path),
                view->is_here ? "this CPU model" : entry->machine,
                page_date(page, entry->updated_unix_us));
    if (!view->is_here)
        page_printf(page, "<p class=\"note\">These timings are from another machine, and route "
                          "nothing on this one. The routes are those that they give there, as "
                          "far as its profile tells, and with no override.</p>\n");
}

static hwpick_status add_operation(struct selection *selection,
                                   const struct hwpick_profile_entry *entry)
{
    unsigned cores = 0;
    hwpick_status status = is_here(selection, entry) ? revive(selection, entry) : HWPICK_OK;
    if (status == HWPICK_OK)
        status = find_cores(selection, entry, &cores);
    for (hwpick_core_order core = 0; status == HWPICK_OK && core <= HWPICK_CORE_IN_ORDER; core++) {
        if (!(cores >> core & 1))
            continue;
        struct view view = {.page = selection->page,
                            .entry = entry,
                            .core = core,
                            .is_here = is_here(selection, entry)};
        status = view_open(&view, &selection->stored, selection->settings);
        if (status == HWPICK_OK) {
            add_heading(selection, &view);
            draw_operation(&view);
            page_end_section(selection->page);
        }
        view_close(&view);
    }
    return status;
}

static void list_rest(const struct selection *selection, size_t drawn)
{
    struct page *page = selection->page;
    size_t end = at_most(selection->count, drawn + MOST_ROWS);
    page_start_section(page, "Not drawn", page_count(page, selection->count - drawn, "operation"));
    page_note_left_out(page, drawn, selection->count, "operations",
                       "--op NAME and --machine ID choose among them.");
    page_start_table(page, page_phrase(page, "The first %zu of them", end - drawn),
                     "machine|operation|measured|");
    for (size_t i = drawn; i < end; i++) {
        const struct hwpick_profile_entry *entry = selection->entries[i];
        page_printf(page, "\n<tr><td>%s<td>%s<td>%s", entry->machine,
                    full_name(page, entry->app, entry->params->name),
                    page_date(page, entry->updated_unix_us));
    }
    page_end_table(page, true);
    page_end_section(page);
}

static void add_tuned_row(struct page *page, const struct hwpick_profile_kernel *kernel,
                          const struct hwpick_policy_row *row)
{
    page_printf(page, "\n<tr><td>%s<td class=\"n\">%s<td>%s<td>%s<td>%s<td>%s",
                full_name(page, kernel->app, kernel->name), hwpick__size_text(kernel->version).text,
                row->product, row->when ? row->when : "always", row->values ? row->values : "",
                row->note ? row->note : "");
}

/* Returns how many there are. With no `page`, it only counts. */
static size_t add_tuned_rows(const struct selection *selection, struct page *page)
{
    size_t count = 0;
    for (size_t i = 0; i < selection->stored.index->kernel_count; i++) {
        const struct hwpick_profile_kernel *kernel = selection->stored.index->kernels[i];
        if (!is_wanted(selection, kernel->app, kernel->name))
            continue;
        for (size_t at = 0; at < kernel->tuned_count; at++)
            if (count++ < MOST_ROWS && page)
                add_tuned_row(page, kernel, kernel->tuned[at]);
    }
    return count;
}

static void add_tuned(const struct selection *selection)
{
    struct page *page = selection->page;
    page_start_section(page, "Tuned kernels", page_file_name(selection->stored.path));
    page_start_table(page, NULL, "kernel|#version|device|when|winner|note|");
    size_t count = add_tuned_rows(selection, page);
    page_end_table(page, false);
    page_note_left_out(page, MOST_ROWS, count, "rows", "--op KERNEL chooses among them.");
    page_printf(page, "<p class=\"dim\">A profile keeps only a search's winner. Its course is in "
                      "the file that <code>hwpick tune --journal</code> writes.</p>\n");
    page_end_section(page);
}

static hwpick_status add_selection(struct selection *selection)
{
    const struct report_settings *settings = selection->settings;
    struct page *page = selection->page;
    selection->entries =
        hwpick__arena_alloc(&page->arena, selection->stored.index->entry_count, sizeof(void *));
    if (!selection->entries)
        return HWPICK_ERR_NO_MEMORY;
    select_entries(selection, true);
    select_entries(selection, false);
    bool has_tuned =
        !settings->machine && !settings->configuration && add_tuned_rows(selection, NULL);
    if (!selection->count && !has_tuned &&
        (settings->op || settings->machine || settings->configuration ||
         (settings->app && selection->stored.index->entry_count)))
        return fail_no_match(selection);
    if (!selection->count && !has_tuned)
        page_printf(page, "<p class=\"note\">%s holds no operations.</p>\n",
                    page_file_name(selection->stored.path));

    hwpick_status status = HWPICK_OK;
    size_t drawn = 0;
    while (status == HWPICK_OK && drawn < at_most(selection->count, MOST_OPERATIONS) &&
           page->html.len < PART_BYTES)
        status = add_operation(selection, selection->entries[drawn++]);
    if (drawn < selection->count)
        list_rest(selection, drawn);
    if (has_tuned)
        add_tuned(selection);
    return status;
}

hwpick_status sections_of_profile(struct page *page, const struct report_settings *settings,
                                  const char *path)
{
    struct selection selection = {.page = page, .settings = settings};
    hwpick_status status = stored_open_with_points(&selection.stored, path);
    /* The page has the notes, and an override may be for another of the operations. */
    selection.stored.silent = true;
    if (status == HWPICK_OK)
        status = add_selection(&selection);
    stored_close(&selection.stored);
    return status;
}
