#include "profile/kernel.h"

#include "profile/declaration.h"

#include <string.h>

/* clang-format off */
#define KERNEL_TEXT(key, member) {key, offsetof(struct hwpick__kernel, member), false}
#define KERNEL_NUMBER(key, member) {key, offsetof(struct hwpick__kernel, member), true}
#define ROW_TEXT(key, member) {key, offsetof(struct hwpick_policy_row, member), false}
/* clang-format on */

static const struct hwpick__field kernel_fields[] = {
    KERNEL_TEXT("", table.name),
    KERNEL_TEXT("app", app),
    KERNEL_NUMBER("version", table.version),
    KERNEL_NUMBER("flags", table.flags),
    KERNEL_TEXT("defaults", table.defaults),
    KERNEL_TEXT("threads", table.threads),
    KERNEL_TEXT("shared_bytes", table.shared_bytes),
    KERNEL_TEXT("fits", table.fits),
    KERNEL_TEXT("scaled", table.scaled),
    KERNEL_NUMBER("updated_us", updated_us),
};
static const struct hwpick__field tuned_fields[] = {
    KERNEL_TEXT("", table.name),
    KERNEL_TEXT("app", app),
    KERNEL_NUMBER("version", table.version),
    KERNEL_NUMBER("flags", table.flags),
    KERNEL_TEXT("product", tuned.product),
    KERNEL_TEXT("vendor", tuned.vendor),
    KERNEL_NUMBER("arch", tuned.arch),
    KERNEL_TEXT("when", tuned.when),
    KERNEL_TEXT("values", tuned.values),
    KERNEL_TEXT("note", tuned.note),
    KERNEL_NUMBER("updated_us", updated_us),
};
static const struct hwpick__field row_fields[] = {
    ROW_TEXT("", values),       ROW_TEXT("product", product),
    ROW_TEXT("vendor", vendor), {"arch", offsetof(struct hwpick_policy_row, arch), true},
    ROW_TEXT("when", when),     ROW_TEXT("measured_on", measured_on),
    ROW_TEXT("note", note),
};

static const struct hwpick__record kernel_record = {"kernel", kernel_fields,
                                                    HWPICK__COUNT(kernel_fields)};
static const struct hwpick__record tuned_record = {"tuned", tuned_fields,
                                                   HWPICK__COUNT(tuned_fields)};
static const struct hwpick__record row_record = {"row", row_fields, HWPICK__COUNT(row_fields)};

static const struct hwpick__record *record_of_kernel(const struct hwpick__kernel *kernel)
{
    return kernel->tuned.product ? &tuned_record : &kernel_record;
}

/* Moves each string of a record into the arena. Blank ones become NULL. */
static void own_strings(struct hwpick__arena *arena, const struct hwpick__record *record,
                        void *target)
{
    for (size_t i = 0; i < record->field_count; i++) {
        if (record->fields[i].is_number)
            continue;
        const char **slot = (void *)((char *)target + record->fields[i].offset);
        struct hwpick__span text = hwpick__span_trim(hwpick__span_of(*slot));
        *slot = text.len ? hwpick__arena_strndup(arena, text.at, text.len) : NULL;
    }
}

static hwpick_status check_kernel_head(const struct hwpick_policy_params *table)
{
    hwpick_status status = hwpick__check_name("a kernel", table->name, "");
    if (status == HWPICK_OK)
        status = hwpick__check_flags(table->flags, HWPICK_POLICY_CPU | HWPICK_POLICY_SHARED_OPTIN,
                                     "hwpick_policy_params");
    if (status != HWPICK_OK)
        return status;
    if (table->row_count > (table->rows ? HWPICK_MAX_POLICY_ROWS : 0))
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "rows is NULL, or there are more than %d",
                            HWPICK_MAX_POLICY_ROWS);
    return HWPICK_OK;
}

hwpick_status hwpick__kernel_copy_table(struct hwpick__arena *arena,
                                        struct hwpick_policy_params *out,
                                        const struct hwpick_policy_params *given)
{
    struct hwpick__kernel copy = {0};
    hwpick_status status =
        hwpick__params_copy(&copy.table, sizeof copy.table, given, "hwpick_policy_params");
    if (status == HWPICK_OK)
        status = check_kernel_head(&copy.table);
    if (status != HWPICK_OK)
        return status;
    own_strings(arena, &kernel_record, &copy);
    *out = copy.table;
    struct hwpick_policy_row *rows = hwpick__arena_alloc(arena, out->row_count, sizeof *rows);
    for (size_t i = 0; rows && status == HWPICK_OK && i < out->row_count; i++) {
        const char *row = (const char *)out->rows + i * out->row_size;
        status =
            hwpick__struct_copy(&rows[i], sizeof *rows, row, out->row_size, "hwpick_policy_row");
        own_strings(arena, &row_record, &rows[i]);
    }
    out->struct_size = sizeof *out;
    out->rows = rows;
    out->row_size = sizeof *rows;
    return arena->failed ? HWPICK_ERR_NO_MEMORY : status;
}

hwpick_status hwpick__kernel_entry_create(struct hwpick__entry **out,
                                          const struct hwpick__kernel *kernel)
{
    *out = NULL;
    struct hwpick__entry *entry = hwpick__alloc(1, sizeof *entry);
    if (!entry)
        return HWPICK_ERR_NO_MEMORY;
    struct hwpick__kernel copy = *kernel;
    copy.table.struct_size = sizeof copy.table;
    hwpick_status status = hwpick__kernel_copy_table(&entry->arena, &copy.table, &copy.table);
    own_strings(&entry->arena, &row_record, &copy.tuned);
    copy.app = hwpick__arena_strdup(&entry->arena, copy.app);
    entry->kernel = hwpick__arena_alloc(&entry->arena, 1, sizeof copy);
    if (status != HWPICK_OK || entry->arena.failed) {
        hwpick__entries_destroy(entry);
        return status != HWPICK_OK ? status : HWPICK_ERR_NO_MEMORY;
    }
    *entry->kernel = copy;
    entry->machine = HWPICK__ANY_MACHINE;
    entry->app = copy.app;
    entry->declaration.name = copy.table.name;
    entry->declaration.version = copy.table.version;
    entry->updated_us = copy.updated_us;
    *out = entry;
    return HWPICK_OK;
}

int hwpick__kernel_compare_keys(const struct hwpick__kernel *a, const struct hwpick__kernel *b)
{
    if (!a || !b)
        return (a != NULL) - (b != NULL);
    int order = hwpick__compare_strings(a->tuned.product, b->tuned.product);
    return order ? order : hwpick__compare_strings(a->tuned.when, b->tuned.when);
}

static int compare_records(const struct hwpick__record *record, const void *a, const void *b)
{
    int order = 0;
    for (size_t i = 0; !order && i < record->field_count; i++) {
        const void *x = (const char *)a + record->fields[i].offset;
        const void *y = (const char *)b + record->fields[i].offset;
        if (record->fields[i].is_number)
            order = (*(const uint64_t *)x > *(const uint64_t *)y) -
                    (*(const uint64_t *)x < *(const uint64_t *)y);
        else
            order = hwpick__compare_strings(*(const char *const *)x, *(const char *const *)y);
    }
    return order;
}

int hwpick__kernel_compare(const struct hwpick__kernel *a, const struct hwpick__kernel *b)
{
    if (!a || !b)
        return (a != NULL) - (b != NULL);
    if (a->table.row_count != b->table.row_count)
        return a->table.row_count < b->table.row_count ? -1 : 1;
    int order = compare_records(record_of_kernel(a), a, b);
    for (size_t i = 0; !order && i < a->table.row_count; i++)
        order = compare_records(&row_record, &a->table.rows[i], &b->table.rows[i]);
    return order;
}

static hwpick_status check_kernel_line(const struct hwpick__record *record,
                                       const struct hwpick__kernel *kernel)
{
    if (kernel->app && !hwpick__is_plain_name(kernel->app))
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "'%.200s' is not an app's name", kernel->app);
    if (record == &kernel_record && hwpick__is_blank(kernel->table.defaults))
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "'kernel' needs defaults");
    if (record == &tuned_record &&
        (hwpick__is_blank(kernel->tuned.product) || hwpick__is_blank(kernel->tuned.values)))
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "'tuned' needs a product and values");
    return HWPICK_OK;
}

static hwpick_status read_kernel_line(const struct hwpick__record *record,
                                      struct hwpick__entry **list, struct hwpick__span rest,
                                      struct hwpick__extra **unknown)
{
    struct hwpick__arena scratch = {0};
    struct hwpick__kernel draft = {0};
    struct hwpick__entry *entry = NULL;
    hwpick_status status = hwpick__record_read(record, rest, &scratch, &draft, unknown);
    if (status == HWPICK_OK)
        status = check_kernel_line(record, &draft);
    if (status == HWPICK_OK)
        status = hwpick__kernel_entry_create(&entry, &draft);
    hwpick__arena_release(&scratch);
    if (status != HWPICK_OK)
        return status == HWPICK_ERR_INVALID ? HWPICK_ERR_DAMAGED : status;
    entry->next = *list;
    *list = entry;
    return HWPICK_OK;
}

hwpick_status hwpick__kernel_read_table(struct hwpick__entry **list, struct hwpick__span rest,
                                        struct hwpick__extra **unknown)
{
    return read_kernel_line(&kernel_record, list, rest, unknown);
}

hwpick_status hwpick__kernel_read_tuned(struct hwpick__entry **list, struct hwpick__span rest,
                                        struct hwpick__extra **unknown)
{
    return read_kernel_line(&tuned_record, list, rest, unknown);
}

/* With its values, what a row is known by when others come and go around it. */
static uint64_t row_conditions(const struct hwpick_policy_row *row)
{
    uint64_t digest = hwpick__mix_string(hwpick__mix_string(row->arch, row->product), row->vendor);
    return hwpick__mix_string(digest, row->when);
}

hwpick_status hwpick__kernel_read_row(struct hwpick__entry *entry, struct hwpick__span rest,
                                      struct hwpick__extra **unknown, uint64_t *place)
{
    if (!entry || !entry->kernel || entry->kernel->tuned.product)
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "'row' must follow a 'kernel' line");
    struct hwpick_policy_params *table = &entry->kernel->table;
    size_t count = table->row_count;
    if (count == HWPICK_MAX_POLICY_ROWS)
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "more than %d rows", HWPICK_MAX_POLICY_ROWS);

    /* The array is full whenever its count is a power of two. */
    struct hwpick_policy_row *rows = (struct hwpick_policy_row *)table->rows;
    if (!(count & (count - 1))) {
        rows = hwpick__arena_alloc(&entry->arena, count ? 2 * count : 1, sizeof *rows);
        if (!rows)
            return HWPICK_ERR_NO_MEMORY;
        table->rows = memcpy(rows, table->rows, count * sizeof *rows);
    }
    table->row_count++;
    hwpick_status status =
        hwpick__record_read(&row_record, rest, &entry->arena, &rows[count], unknown);
    *place = hwpick__record_place(&row_record, &rows[count], row_conditions(&rows[count]));
    return status;
}

uint64_t hwpick__kernel_place(const struct hwpick__kernel *kernel)
{
    return hwpick__record_place(record_of_kernel(kernel), kernel, 0);
}

void hwpick__kernel_write(const struct hwpick__kernel *kernel, struct hwpick__pen *pen)
{
    hwpick__record_write(record_of_kernel(kernel), kernel, 0, 0, pen);
    for (size_t i = 0; i < kernel->table.row_count; i++) {
        struct hwpick_policy_row row = kernel->table.rows[i];
        row.values = row.values ? row.values : "";
        hwpick__record_write(&row_record, &row, 1, row_conditions(&row), pen);
    }
}
