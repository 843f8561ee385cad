/* What a seal lets a reader do with the operation that follows, short of parsing it. */
#include "profile/kernel.h"
#include "profile/reader.h"

#include <string.h>

/* The file may be out of reach by the time that an older version or build is asked for, as in a
 * sandbox, so their text is held as far as a quick start allows. */
enum { MOST_HELD_BYTES = HWPICK__SMALL_PROFILE_BYTES };

/* Anything else may be a line that a person has added to the operation. */
static bool lands_between_entries(struct hwpick__span after, uint64_t bytes)
{
    (void)bytes;
    return hwpick__span_skip(&after, HWPICK__SEAL_HINT " ") ||
           hwpick__span_skip(&after, "\nmachine ") || hwpick__span_skip(&after, "\nend") ||
           hwpick__span_skip(&after, "\n" HWPICK__ADDITION_END);
}

/* What follows the keyword, if the next line is an operation's. */
static bool peek_op_line(struct hwpick__reader *reader, struct hwpick__span *rest)
{
    return hwpick__cursor_peek(&reader->cursor, rest) && hwpick__span_skip(rest, "op ");
}

static hwpick_status read_op_key(struct hwpick__span line, struct hwpick__entry *key)
{
    struct hwpick__extra *unknown = NULL;
    hwpick_status status =
        hwpick__record_read(&hwpick__op_record, line, &key->arena, key, &unknown);
    hwpick__extras_destroy(unknown);
    return status;
}

static struct hwpick__place *note_place(struct hwpick__places *places,
                                        const struct hwpick__entry *key, uint64_t offset,
                                        const struct hwpick__seal *seal)
{
    struct hwpick__place *place = hwpick__places_add(places, key);
    if (place) {
        place->offset = (uint32_t)offset;
        place->bytes = (uint32_t)seal->bytes;
        place->seal = seal->checksum;
    }
    return place;
}

/* Reads only the key, and leaves the rest as text. */
static hwpick_status carry_op(struct hwpick__reader *reader, const struct hwpick__seal *seal)
{
    struct hwpick__span text = {reader->cursor.rest.at, (size_t)seal->bytes}, rest;
    uint64_t offset = hwpick__cursor_offset(&reader->cursor);
    if (seal->bytes > reader->cursor.rest.len || seal->records > HWPICK__MAX_PROFILE_RECORDS ||
        !peek_op_line(reader, &rest) ||
        hwpick__seal_checksum(text, reader->machine, seal->records) != seal->checksum ||
        !hwpick__cursor_hop(&reader->cursor, seal->bytes, lands_between_entries))
        return HWPICK_OK;
    hwpick_status status = hwpick__reader_end_op(reader);
    if (status != HWPICK_OK)
        return status;
    struct hwpick__entry *entry = hwpick__entry_push(&reader->out->entries, reader->machine);
    if (!entry)
        return HWPICK_ERR_NO_MEMORY;
    entry->carried = text;
    entry->carried_records = (size_t)seal->records;
    entry->seal = seal->checksum;
    reader->records += entry->carried_records;
    status = read_op_key(rest, entry);
    struct hwpick__op_listing *listing = reader->request.listing;
    if (status != HWPICK_OK || !listing || strcmp(listing->machine, reader->machine) != 0)
        return status;
    listing->current_bytes += seal->is_old || reader->in_addition ? 0 : seal->bytes;
    return note_place(&listing->places, entry, listing->offset + offset, seal)
               ? HWPICK_OK
               : HWPICK_ERR_NO_MEMORY;
}

static hwpick_status hold_text(struct hwpick__reader *reader, struct hwpick__place *place)
{
    struct hwpick__buffer *held = &reader->request.older->held;
    if (held->len + place->bytes > MOST_HELD_BYTES)
        return HWPICK_OK;
    /* All at once, since copying to fresh pages is most of the cost. */
    uint64_t most = reader->cursor.end - place->offset;
    if (!held->len &&
        !hwpick__reserve(&held->text, &held->capacity,
                         1 + (most < MOST_HELD_BYTES ? (size_t)most : MOST_HELD_BYTES), 1))
        return HWPICK_ERR_NO_MEMORY;
    place->held_at = (uint32_t)held->len + 1;
    return hwpick__profile_bytes(reader->cursor.source, place->offset, place->offset + place->bytes,
                                 held);
}

/* Notes where it is, for an operation that may ask for it. */
static hwpick_status leave_older_op(struct hwpick__reader *reader, const struct hwpick__seal *seal)
{
    struct hwpick__span rest;
    if (!peek_op_line(reader, &rest))
        return HWPICK_OK;
    uint64_t offset = hwpick__cursor_offset(&reader->cursor);
    struct hwpick__entry key = {0};
    hwpick_status status = read_op_key(rest, &key);
    if (status == HWPICK_OK &&
        hwpick__cursor_hop(&reader->cursor, seal->bytes, lands_between_entries)) {
        struct hwpick__place *place = note_place(reader->request.older, &key, offset, seal);
        status = place ? hold_text(reader, place) : HWPICK_ERR_NO_MEMORY;
    }
    hwpick__arena_release(&key.arena);
    return status;
}

/* A name that needs quotes or escapes is not told from others here, and is read. */
static bool seals_unwanted_op(struct hwpick__reader *reader)
{
    struct hwpick__span rest, name;
    return reader->request.op && peek_op_line(reader, &rest) && hwpick__span_word(&rest, &name) &&
           name.at[0] != '"' && !memchr(name.at, '\\', name.len) &&
           !hwpick__span_is(name, reader->request.op);
}

hwpick_status hwpick__reader_heed_seal(struct hwpick__reader *reader,
                                       const struct hwpick__seal *seal)
{
    if (!reader->machine[0] || strcmp(reader->machine, HWPICK__ANY_MACHINE) == 0)
        return HWPICK_OK;
    if (reader->request.carries)
        return carry_op(reader, seal);
    if (reader->skips_machine || seals_unwanted_op(reader))
        hwpick__cursor_hop(&reader->cursor, seal->bytes, lands_between_entries);
    else if (seal->is_old && reader->request.older)
        return leave_older_op(reader, seal);
    return HWPICK_OK;
}

static int compare_entry_pointers(const void *a, const void *b)
{
    return hwpick__entry_compare_keys(*(const struct hwpick__entry *const *)a,
                                      *(const struct hwpick__entry *const *)b);
}

static bool are_carried_in_order(const struct hwpick__entry *reversed, size_t *op_count)
{
    bool carries = false, sorted = true;
    for (const struct hwpick__entry *entry = reversed, *last = NULL; entry; entry = entry->next) {
        if (!hwpick__entry_is_op(entry))
            continue;
        carries |= entry->carried.at != NULL;
        sorted &= !last || hwpick__entry_compare_keys(entry, last) < 0;
        last = entry;
        ++*op_count;
    }
    return sorted || !carries;
}

hwpick_status hwpick__entries_read_carried(struct hwpick__entry **list, const char *origin)
{
    struct hwpick__entry *wanted = NULL;
    hwpick_status status = HWPICK_OK;
    while (*list && status == HWPICK_OK) {
        struct hwpick__entry *entry = *list;
        if (!entry->carried.at || entry->seal) {
            list = &entry->next;
            continue;
        }
        status = hwpick__entry_parse(&wanted, entry->carried, entry->machine, origin);
        *list = entry->next;
        entry->next = NULL;
        hwpick__entries_destroy(entry);
        hwpick__entries_push_all(list, wanted);
    }
    return status;
}

hwpick_status hwpick__reader_read_twins(struct hwpick__reader *reader)
{
    size_t count = 0;
    if (are_carried_in_order(reader->out->entries, &count))
        return HWPICK_OK;
    struct hwpick__entry **ops = hwpick__alloc(count, sizeof(void *));
    if (!ops)
        return HWPICK_ERR_NO_MEMORY;
    count = 0;
    for (struct hwpick__entry *entry = reader->out->entries; entry; entry = entry->next)
        if (hwpick__entry_is_op(entry))
            ops[count++] = entry;
    qsort(ops, count, sizeof(void *), compare_entry_pointers);
    for (size_t i = 1; i < count; i++)
        if (hwpick__entry_compare_keys(ops[i - 1], ops[i]) == 0)
            ops[i - 1]->seal = ops[i]->seal = 0;
    free(ops);
    return hwpick__entries_read_carried(&reader->out->entries, reader->cursor.source->origin);
}
