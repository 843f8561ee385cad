#include "journal.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/saved.h"
#include "common/jsonl.h"
#include "common/message.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* A line has room for the most values, at their longest, with every byte escaped. */
enum { JOURNAL_VERSION = 1, JOURNAL_MAX_LINE_BYTES = 2 << 20 };

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

bool journal_is_one(struct hwpick__span text)
{
    hwpick__span_skip(&text, BYTE_ORDER_MARK);
    text = hwpick__span_trim(text);
    /* The key need not come first, since tools such as jq sort them. */
    static const char key[] = "\"hwpick_journal\"";
    struct hwpick__span header;
    return hwpick__span_skip(&text, "{") && hwpick__span_next(&text, '}', &header) &&
           memmem(header.at, header.len, key, strlen(key));
}

static hwpick_status parse_header(struct journal *journal, json_t *object)
{
    json_int_t version = json_integer_value(json_object_get(object, "hwpick_journal"));
    if (version > JOURNAL_VERSION)
        return hwpick__fail_newer(NULL, 0, "journal", (uint64_t)version, JOURNAL_VERSION);
    const char *hardware;
    const char *fingerprint;
    if (version < 1 ||
        json_unpack(object, "{s:s, s:s}", "hardware", &hardware, "commands", &fingerprint) != 0)
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "the journal's header is incomplete");
    journal->hardware = hwpick__arena_strdup(&journal->arena, hardware);
    journal->fingerprint = hwpick__arena_strdup(&journal->arena, fingerprint);
    const char *metric = json_string_value(json_object_get(object, "metric"));
    journal->is_wall_time = hwpick__compare_strings(metric, "wall") == 0;
    journal->maximizes = json_is_true(json_object_get(object, "maximize"));
    journal->is_unchecked = json_is_false(json_object_get(object, "checked"));
    return journal->arena.failed ? HWPICK_ERR_NO_MEMORY : HWPICK_OK;
}

struct hex {
    char text[17];
};

static struct hex hex(uint64_t number)
{
    struct hex out;
    snprintf(out.text, sizeof out.text, "%016" PRIx64, number);
    return out;
}

static struct hex config_key(const char **values, size_t width)
{
    uint64_t hash = HWPICK__HASH_START;
    for (size_t i = 0; i < width; i++)
        hash = hwpick__hash_add(hash, values[i], strlen(values[i]) + 1);
    return hex(hash);
}

/* A configuration that failed in the finals had worked before, and must not be trusted again. */
static hwpick_status retract(struct journal *journal, const char **values, size_t width)
{
    if (!journal->retracted)
        journal->retracted = json_object();
    if (json_object_set_new(journal->retracted, config_key(values, width).text,
                            json_integer((json_int_t)journal->count)) != 0)
        return HWPICK__FAIL(HWPICK_ERR_NO_MEMORY, "out of memory");
    return HWPICK_OK;
}

static void apply_retractions(struct journal *journal, size_t width)
{
    for (size_t i = 0; journal->retracted && i < journal->count; i++) {
        struct journal_entry *entry = &journal->entries[i];
        const json_t *before =
            json_object_get(journal->retracted, config_key(entry->values, width).text);
        if ((json_int_t)i < json_integer_value(before))
            entry->cost = NAN;
    }
}

static hwpick_status note_files(struct journal *journal, json_t *files)
{
    if (!json_is_object(files))
        return HWPICK_OK;
    if (!journal->files)
        journal->files = json_object();
    int failed = !journal->files;
    const char *name;
    json_t *digest;
    json_object_foreach(files, name, digest)
    {
        json_t *known = json_object_get(journal->files, name);
        if (!known || json_is_null(digest))
            failed |= json_object_set(journal->files, name, digest);
        else if (!json_is_null(known) && !json_equal(known, digest))
            failed |= json_object_set_new(journal->files, name, json_false());
    }
    return failed ? HWPICK__FAIL(HWPICK_ERR_NO_MEMORY, "out of memory") : HWPICK_OK;
}

static bool differs_from(const struct input *input, const json_t *known)
{
    return json_is_string(known) && strcmp(json_string_value(known), hex(input->digest).text) != 0;
}

/* One that is gone says nothing: it may have been a marker, or cleaned away. */
const char *journal_changed_file(const struct journal *journal)
{
    for (size_t i = 0; i < journal->inputs.count; i++) {
        const struct input *input = &journal->inputs.items[i];
        const json_t *known = json_object_get(journal->files, input->name);
        if (!input->is_output && (json_is_false(known) || differs_from(input, known)))
            return input->path;
    }
    return NULL;
}

/* What the journal does not have yet. NULL if memory ran out. */
static json_t *news_of_files(const struct journal *journal)
{
    json_t *news = json_object();
    int failed = 0;
    for (size_t i = 0; i < journal->inputs.count; i++) {
        const struct input *input = &journal->inputs.items[i];
        const json_t *known = json_object_get(journal->files, input->name);
        if (input->is_output && !json_is_null(known))
            failed |= json_object_set_new(news, input->name, json_null());
        else if (!known || differs_from(input, known))
            failed |= json_object_set_new(news, input->name, json_string(hex(input->digest).text));
    }
    if (failed)
        json_decref(news);
    return failed ? NULL : news;
}

static const char *const timeout_keys[STEP_COUNT] = {[STEP_BUILD] = "build_timeout_ns",
                                                     [STEP_RUN] = "timeout_ns",
                                                     [STEP_CHECK] = "check_timeout_ns"};

/* Whether it failed by a time limit that has been raised since. */
static bool has_more_time(const struct tune *tune, const json_t *entry)
{
    for (enum tune_step step = 0; step < STEP_COUNT; step++) {
        double limit_ns = json_number_value(json_object_get(entry, timeout_keys[step]));
        if (limit_ns > 0 && limit_ns < (double)steps_timeout_ns(tune, step))
            return true;
    }
    return false;
}

struct entry_reader {
    struct journal *journal;
    const struct tune *tune;
};

static hwpick_status take_entry(void *user, json_t *object, double cost)
{
    struct journal *journal = ((struct entry_reader *)user)->journal;
    const struct tune *tune = ((struct entry_reader *)user)->tune;
    const char **values = hwpick__arena_alloc(&journal->arena, tune->width, sizeof(const char *));
    for (size_t i = 0; values && i < tune->width; i++) {
        json_t *value = json_object_get(json_object_get(object, "config"), tune->names[i]);
        if (!json_is_string(value))
            return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "the entry has no value for '%s'",
                                tune->names[i]);
        values[i] = hwpick__arena_strdup(&journal->arena, json_string_value(value));
    }
    if (!values || journal->arena.failed ||
        !hwpick__reserve(&journal->entries, &journal->capacity, journal->count + 1,
                         sizeof *journal->entries))
        return HWPICK_ERR_NO_MEMORY;
    hwpick_status status = note_files(journal, json_object_get(object, "files"));
    if (status != HWPICK_OK || has_more_time(tune, object))
        return status;
    uint64_t built;
    if (!hwpick__parse_hex(hwpick__span_of(json_string_value(json_object_get(object, "built"))),
                           &built))
        built = 0;
    if (!json_is_true(json_object_get(object, "final")))
        journal->entries[journal->count++] = (struct journal_entry){values, cost, built};
    else if (isnan(cost))
        return retract(journal, values, tune->width);
    return HWPICK_OK;
}

static hwpick_status parse_line(struct journal *journal, struct hwpick__span line,
                                journal_line_fn *take, void *user)
{
    if (line.len > JOURNAL_MAX_LINE_BYTES)
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "the line is longer than the limit of %sB",
                            hwpick__size_text(JOURNAL_MAX_LINE_BYTES).text);
    json_error_t error;
    json_t *object = json_loadb(line.at, line.len, 0, &error);
    if (!object)
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "expected one JSON object a line: %s%s", error.text,
                            hwpick__saved_hint(line, 1));
    json_t *cost = json_object_get(object, "cost");
    hwpick_status status;
    if (!journal->hardware)
        status = parse_header(journal, object);
    else if (json_is_number(cost) || json_is_null(cost))
        status = take(user, object, json_is_null(cost) ? NAN : json_number_value(cost));
    else
        status = HWPICK__FAIL(HWPICK_ERR_DAMAGED, "the entry has no cost");
    json_decref(object);
    return status;
}

static size_t whole_lines_len(struct hwpick__span text)
{
    while (text.len && text.at[text.len - 1] != '\n')
        text.len--;
    return text.len;
}

hwpick_status journal_scan(struct journal *journal, const char *path, struct hwpick__span text,
                           journal_line_fn *take, void *user)
{
    size_t whole_len = whole_lines_len(text);
    /* What follows the last line feed may be about to be dropped, so it must be one line at most.
     */
    if (text.len - whole_len > 1 && memchr(text.at + whole_len, '\r', text.len - whole_len - 1))
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "%s: a journal's lines end with a line feed", path);
    journal->whole_bytes = text.len;
    hwpick__span_skip(&text, BYTE_ORDER_MARK);
    size_t number = 1;
    for (struct hwpick__span line; hwpick__span_next(&text, '\n', &line); number++) {
        hwpick_status status =
            hwpick__span_trim(line).len ? parse_line(journal, line, take, user) : HWPICK_OK;
        bool has_no_end = line.at + line.len == text.at;
        if (status == HWPICK_ERR_DAMAGED && has_no_end)
            journal->whole_bytes = whole_len;
        else if (status != HWPICK_OK)
            return HWPICK__FAIL(status, "%s:%zu: %s", path, number, hwpick_last_error());
    }
    return HWPICK_OK;
}

static hwpick_status take_back(const struct journal *journal, size_t written, int error)
{
    off_t end = lseek(journal->fd, 0, SEEK_END);
    int failed = ftruncate(journal->fd, end - (off_t)written);
    (void)failed; /* Resuming drops a cut line too. */
    return hwpick__fail_errno(error, "write", journal->path);
}

/* All or nothing, so that a full disk leaves whole lines. */
static hwpick_status write_bytes(const struct journal *journal, const char *bytes, size_t len)
{
    for (size_t done = 0; done < len;) {
        ssize_t written = write(journal->fd, bytes + done, len - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            return take_back(journal, done, errno);
    }
    return HWPICK_OK;
}

hwpick_status journal_parse(struct journal *journal, const struct tune *tune, const char *path,
                            struct hwpick__span text)
{
    hwpick_status status =
        journal_scan(journal, path, text, take_entry, &(struct entry_reader){journal, tune});
    if (status == HWPICK_OK)
        apply_retractions(journal, tune->width);
    return status;
}

/* Takes the reference. */
static hwpick_status write_line(const struct journal *journal, json_t *object)
{
    char *line = object ? json_dumps(object, JSON_COMPACT) : NULL;
    json_decref(object);
    if (!line)
        return HWPICK__FAIL(HWPICK_ERR_NO_MEMORY, "out of memory");
    size_t len = strlen(line);
    line[len++] = '\n';
    hwpick_status status = write_bytes(journal, line, len);
    free(line);
    return status;
}

static hwpick_status claim(struct journal *journal)
{
    hwpick_status status = hwpick__file_make_parents(journal->path);
    if (status != HWPICK_OK)
        return status;
    journal->fd = open(journal->path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    journal->is_open = journal->fd >= 0;
    struct stat about;
    if (!journal->is_open || fstat(journal->fd, &about) != 0)
        return hwpick__fail_errno(errno, "open", journal->path);
    if (!S_ISREG(about.st_mode))
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "the journal %s must be a file", journal->path);
    /* Some clusters' file systems have no locks, and that is no reason to refuse. */
    if (flock(journal->fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return HWPICK__FAIL(HWPICK_ERR_BUSY, "another search is writing to %s", journal->path);
    return HWPICK_OK;
}

/* It is added to as it stands, so it is not decoded as other files are. */
static hwpick_status check_own(const char *path, struct hwpick__span text)
{
    if (!text.len || journal_is_one(text))
        return HWPICK_OK;
    if (hwpick__saved_check(text, path, HWPICK__A_JOURNAL) != HWPICK_OK)
        return HWPICK_ERR_DAMAGED;
    return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "%s is %s, and is left as it is", path,
                        hwpick__saved_is_utf16(text) ? "UTF-16, not a journal in UTF-8"
                                                     : "not a journal");
}

static hwpick_status resume(struct journal *journal, const struct tune *tune,
                            struct hwpick__span text)
{
    const char *path = journal->path;
    hwpick_status status = check_own(path, text);
    if (status == HWPICK_OK)
        status = journal_parse(journal, tune, path, text);
    if (status != HWPICK_OK)
        return status;
    struct hex fingerprint = hex(steps_fingerprint(tune));
    const char *advice = "name a new journal, and give this one as --warm";
    if (journal->hardware && strcmp(journal->hardware, tune->hardware) != 0)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "%s was measured on %.200s, and this is %.200s: %s",
                            path, journal->hardware, tune->hardware, advice);
    if (journal->hardware && strcmp(journal->fingerprint, fingerprint.text) != 0)
        return HWPICK__FAIL(HWPICK_ERR_INVALID,
                            "%s was measured with another command, metric or parameters: %s", path,
                            advice);
    if (ftruncate(journal->fd, (off_t)journal->whole_bytes) != 0)
        return hwpick__fail_errno(errno, "write", path);
    if (journal->hardware)
        return write_bytes(journal, "\n", text.at[journal->whole_bytes - 1] != '\n');
    const char *metric = tune->settings->metric == TUNE_WALL ? "wall" : "stdout";
    return write_line(journal,
                      json_pack("{s:i, s:o, s:s, s:s, s:b, s:b}", "hwpick_journal", JOURNAL_VERSION,
                                "hardware", jsonl_text(tune->hardware), "commands",
                                fingerprint.text, "metric", metric, "maximize",
                                tune->settings->maximize, "checked", tune_is_checked(tune)));
}

hwpick_status journal_open(struct journal *journal, const struct tune *tune, const char *path)
{
    journal->path = journal->inputs.journal_path = path;
    struct hwpick__buffer text = {0};
    hwpick_status status = claim(journal);
    if (status == HWPICK_OK)
        status = as_input(hwpick__file_read(path, JOURNAL_MAX_BYTES, &text));
    if (status == HWPICK_OK)
        status = resume(journal, tune, (struct hwpick__span){text.text, text.len});
    hwpick__buffer_release(&text);
    return status;
}

hwpick_status journal_start_afresh(struct journal *journal, const struct tune *tune,
                                   const char *why)
{
    const char *path = journal->path;
    char aside[PATH_MAX + 32];
    struct stat about;
    unsigned number = 0;
    do
        snprintf(aside, sizeof aside, "%s.old%u", path, ++number);
    while (lstat(aside, &about) == 0);
    if (rename(path, aside) != 0)
        return hwpick__fail_errno(errno, "rename", path);
    report_warning(
        "%s no longer holds, since %s: starting afresh. Its results are now in %s, which "
        "--warm can take",
        path, why, aside);
    journal_close(journal);
    *journal = (struct journal){0};
    return journal_open(journal, tune, path);
}

hwpick_status journal_before(struct journal *journal, const struct tune *tune,
                             const struct hwpick_config *config)
{
    return journal->is_open ? inputs_look_before(&journal->inputs, tune, config->values)
                            : HWPICK_OK;
}

hwpick_status journal_after(struct journal *journal, const struct tune *tune,
                            const struct hwpick_config *config)
{
    return journal->is_open ? inputs_look_after(&journal->inputs, tune, config->values) : HWPICK_OK;
}

/* NULL if memory ran out. */
static json_t *values_json(const struct hwpick_config *config)
{
    json_t *values = json_object();
    int failed = 0;
    for (size_t i = 0; i < config->count; i++)
        failed |= json_object_set_new(values, config->names[i], json_string(config->values[i]));
    if (failed)
        json_decref(values);
    return failed ? NULL : values;
}

hwpick_status journal_append(struct journal *journal, const struct hwpick_config *config,
                             const struct outcome *outcome, bool in_finals)
{
    if (!journal->is_open)
        return HWPICK_OK;
    int failed = 0;
    json_t *entry = json_pack("{s:o, s:o}", "config", values_json(config), "cost",
                              jsonl_number(outcome->cost, true));
    if (outcome->kind != OUTCOME_COST)
        failed |= json_object_set_new(entry, "error", jsonl_text(outcome->message));
    if (in_finals)
        failed |= json_object_set_new(entry, "final", json_true());
    for (enum tune_step step = 0; step < STEP_COUNT; step++)
        if (outcome->timeout_ns[step])
            failed |= json_object_set_new(entry, timeout_keys[step],
                                          json_real((double)outcome->timeout_ns[step]));
    if (outcome->built)
        failed |= json_object_set_new(entry, "built", json_string(hex(outcome->built).text));
    json_t *news = news_of_files(journal);
    if (json_object_size(news) || !journal->files)
        failed |= json_object_set(entry, "files", news);
    failed |= !news || note_files(journal, news) != HWPICK_OK;
    json_decref(news);
    if (failed)
        json_decref(entry);
    return write_line(journal, failed ? NULL : entry);
}

hwpick_status journal_conclude(struct journal *journal, const struct tune *tune)
{
    const struct hwpick_tuning *result;
    hwpick_status status = hwpick_tuner_result(tune->tuner, &result);
    if (status != HWPICK_OK || !journal->is_open || !result->best)
        return status;
    /* clang-format off */
    return write_line(journal, json_pack("{so so sb sb so so}",
        "config", values_json(result->best),
        "cost", jsonl_number(tune_signed(tune, result->cost), true),
        "final", true,
        "winner", true,
        "tied", result->tied ? values_json(result->tied) : json_null(),
        "default_cost", jsonl_number(tune_signed(tune, result->default_cost), true)));
    /* clang-format on */
}

void journal_close(struct journal *journal)
{
    if (journal->is_open)
        close(journal->fd);
    json_decref(journal->retracted);
    json_decref(journal->files);
    inputs_release(&journal->inputs);
    free(journal->entries);
    hwpick__arena_release(&journal->arena);
}
