#include "profile/contents.h"

#include "profile/additions.h"

/* Every start parses the additions, so they are kept to a share of what it parses anyway. The file
 * is then written about five times over, whatever its size. */
enum { CURRENT_BYTES_PER_ADDED = 4, SUMMED_BYTES = 1024 };

/* Of the bytes before `end`. */
static uint64_t sum_last_bytes(const char *end)
{
    return hwpick__seal_checksum((struct hwpick__span){end - SUMMED_BYTES, SUMMED_BYTES}, "", 0);
}

static hwpick_status list_source(struct hwpick__contents *contents,
                                 const struct hwpick__profile_source *source,
                                 const struct hwpick__excerpt *excerpt)
{
    struct hwpick__request request = {.carries = true, .listing = &contents->listing};
    struct hwpick__profile profile;
    hwpick_status status = hwpick__profile_parse(&profile, source, &request, excerpt);
    hwpick__entries_destroy(profile.entries);
    contents->is_listed = status == HWPICK_OK && !contents->listing.lacks_some &&
                          source->bytes >= SUMMED_BYTES && source->text[source->bytes - 1] == '\n';
    contents->whole_bytes = contents->listing.offset + source->bytes;
    contents->last_bytes_sum =
        contents->is_listed ? sum_last_bytes(source->text + source->bytes) : 0;
    return status == HWPICK_ERR_NO_MEMORY ? status : HWPICK_OK;
}

/* Clears `is_listed` unless the file has only gained additions. */
static hwpick_status list_additions(struct hwpick__contents *contents,
                                    const struct hwpick__profile_source *file,
                                    struct hwpick__buffer *text)
{
    uint64_t from = contents->whole_bytes - SUMMED_BYTES;
    hwpick_status status = hwpick__profile_bytes(file, from, file->bytes, text);
    contents->is_listed = false;
    if (status != HWPICK_OK ||
        sum_last_bytes(text->text + SUMMED_BYTES) != contents->last_bytes_sum)
        return status;
    size_t whole = hwpick__additions_whole(
        (struct hwpick__span){text->text + SUMMED_BYTES, text->len - SUMMED_BYTES});
    struct hwpick__profile_source source = hwpick__profile_in_text(
        (struct hwpick__span){text->text, SUMMED_BYTES + whole}, file->origin);
    source.additions_at = SUMMED_BYTES;
    contents->listing.offset = from;
    return list_source(contents, &source, &(struct hwpick__excerpt){.is_only_additions = true});
}

static hwpick_status list_whole_file(struct hwpick__contents *contents,
                                     const struct hwpick__profile_source *file,
                                     struct hwpick__buffer *text)
{
    hwpick_status status = hwpick__profile_bytes(file, 0, file->bytes, text);
    struct hwpick__profile_source source =
        hwpick__profile_in_text(hwpick__text_of(text), file->origin);
    if (status == HWPICK_OK)
        status = hwpick__additions_find(&source);
    contents->sorted_bytes = source.additions_at ? source.additions_at : source.bytes;
    return status == HWPICK_OK ? list_source(contents, &source, NULL) : status;
}

hwpick_status hwpick__contents_update(struct hwpick__contents *contents,
                                      const struct hwpick__file *file, const char *machine)
{
    bool has_id = file->id == contents->id;
    if (has_id && file->bytes == contents->bytes && file->changed_ns == contents->changed_ns)
        return HWPICK_OK;
    struct hwpick__profile_source source = hwpick__profile_in_file(file);
    struct hwpick__buffer text = {0};
    bool is_worth_it =
        file->bytes > HWPICK__SMALL_PROFILE_BYTES && file->bytes <= HWPICK__MAX_PROFILE_BYTES;
    contents->is_listed &= is_worth_it && has_id && file->bytes > contents->bytes;
    hwpick_status status =
        contents->is_listed ? list_additions(contents, &source, &text) : HWPICK_OK;
    if (status == HWPICK_OK && !contents->is_listed) {
        hwpick__contents_release(contents);
        contents->listing.machine = machine;
        text.len = 0;
        status = is_worth_it ? list_whole_file(contents, &source, &text) : HWPICK_OK;
    }
    hwpick__buffer_release(&text);
    contents->id = file->id;
    contents->changed_ns = file->changed_ns;
    contents->bytes = file->bytes;
    if (status != HWPICK_OK)
        hwpick__contents_release(contents);
    return status;
}

void hwpick__contents_release(struct hwpick__contents *contents)
{
    hwpick__places_release(&contents->listing.places);
    *contents = (struct hwpick__contents){0};
}

bool hwpick__contents_have_room(const struct hwpick__contents *contents, size_t bytes,
                                size_t records)
{
    uint64_t added = contents->bytes - contents->sorted_bytes + bytes;
    return contents->is_listed && contents->whole_bytes == contents->bytes &&
           contents->sorted_bytes > HWPICK__SMALL_PROFILE_BYTES &&
           added <= contents->listing.current_bytes / CURRENT_BYTES_PER_ADDED &&
           contents->bytes + bytes <= HWPICK__MAX_PROFILE_BYTES &&
           contents->listing.records + records <= HWPICK__MAX_PROFILE_RECORDS;
}
