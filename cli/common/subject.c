#include "common/subject.h"

#include "common/message.h"

#include <string.h>

/* An override counts as unmatched until the context has seen its operation. */
static void introduce_other_operations(struct stored *stored)
{
    stored->silent = true;
    for (size_t i = 0; i < stored->index->entry_count; i++) {
        const struct hwpick_op_params *params = stored->index->entries[i]->params;
        hwpick_op *op;
        if (strcmp(params->name, stored->entry->params->name) != 0 &&
            hwpick_op_create(stored->context, &op, params) == HWPICK_OK)
            hwpick_op_destroy(op);
    }
    stored->silent = false;
}

static void note_other_app(const struct stored *stored)
{
    for (size_t i = 0; i < stored->index->entry_count; i++) {
        const struct hwpick_profile_entry *entry = stored->index->entries[i];
        if (entry->app && strcmp(entry->params->name, stored->entry->params->name) == 0 &&
            hwpick__compare_strings(entry->app, stored->app) != 0 &&
            strcmp(entry->machine, stored->machine) == 0)
            report_note("showing the newest '%s'; --app %s shows another", entry->params->name,
                        entry->app);
    }
}

static hwpick_status note_other_machine(const struct stored *stored, const char *name)
{
    const struct hwpick_explanation *any = NULL;
    hwpick_status status = stored->nearest ? hwpick_explain(stored->op, &any, NULL, 0) : HWPICK_OK;
    if (any && any->borrowed_from)
        report_note("the measurements are borrowed from %s", any->borrowed_from);
    else if (strcmp(stored->entry->machine, stored->machine) != 0)
        report_warning("%s has measurements of '%s' from %s, but none from this CPU, %s",
                       stored->path, name, stored->entry->machine, stored->machine);
    hwpick_explanation_destroy(any);
    return status;
}

hwpick_status subject_prepare(const struct subject *subject, hwpick_context *context, hwpick_op *op)
{
    hwpick_status status = subject->drivers ? hwpick_gpu_ask_drivers(context, NULL) : HWPICK_OK;
    if (status == HWPICK_OK && subject->expected_calls.given)
        status = hwpick_op_expect_calls(op, subject->expected_calls.value);
    return status;
}

hwpick_status subject_select(const struct subject *subject, struct stored *stored)
{
    stored->configuration = subject->configuration;
    stored->nearest = subject->nearest;
    hwpick_status status = stored_select(stored, subject->app, subject->op);
    if (status == HWPICK_OK)
        status = subject_prepare(subject, stored->context, stored->op);
    if (status != HWPICK_OK)
        return status;
    if (!subject->app && strcmp(subject->op, stored->entry->params->name) == 0)
        note_other_app(stored);
    if (!subject->configuration && stored->entry->params->configuration)
        report_note("showing the newest configuration, '%s'", stored->entry->params->configuration);
    status = note_other_machine(stored, subject->op);
    if (status == HWPICK_OK)
        introduce_other_operations(stored);
    return status;
}
