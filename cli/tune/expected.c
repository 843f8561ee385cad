/* --expect: the result that every configuration must give. */
#include "base/file.h"
#include "base/hash.h"
#include "base/saved.h"
#include "common/folder.h"
#include "common/message.h"
#include "tune.h"

enum { MAX_EXPECTED_BYTES = 256 << 20 };

/* The file's bytes match, and so does its text from before git, PowerShell or an editor saved it:
 * as decoded, with no last newline, and with exactly one. */
static hwpick_status read_expected(struct tune *tune, const char *path)
{
    struct hwpick__buffer *text = &tune->expected.start;
    hwpick_status status = as_input(hwpick__file_read(path, MAX_EXPECTED_BYTES, text));
    if (status != HWPICK_OK)
        return status;
    uint64_t *hashes = tune->expected_hashes;
    for (size_t i = 0; i < EXPECTED_FORMS; i++)
        hashes[i] = i ? hashes[0] : hwpick__hash_add(HWPICK__HASH_START, text->text, text->len);
    hwpick_status decoded = tune->settings->answer.format == ANSWER_TEXT
                                ? hwpick__saved_decode(text, path)
                                : HWPICK_ERR_DAMAGED;
    if (decoded == HWPICK_OK) {
        size_t len = text->len;
        while (len && hwpick__is_space(text->text[len - 1]))
            len--;
        hashes[EXPECTED_BARE] = hwpick__hash_add(HWPICK__HASH_START, text->text, len);
        hashes[EXPECTED_ENDED] = hwpick__hash_add(hashes[EXPECTED_BARE], "\n", 1);
        hashes[EXPECTED_DECODED] =
            hwpick__hash_add(hashes[EXPECTED_BARE], text->text + len, text->len - len);
    }
    tune->expected.bytes = text->len;
    tune->expected.hash = hashes[EXPECTED_DECODED];
    return decoded == HWPICK_ERR_NO_MEMORY ? decoded : HWPICK_OK;
}

/* A parameter of that name keeps its placeholder. */
static bool mentions_output(const struct tune *tune)
{
    if (tune_find_param(tune, hwpick__span_of("output")) < tune->width)
        return false;
    for (size_t step = 0; step < STEP_COUNT; step++)
        if (words_mention_bare(tune->steps[step], "output"))
            return true;
    return false;
}

hwpick_status expected_open(struct tune *tune)
{
    const struct tune_settings *settings = tune->settings;
    tune->source = (struct answer_source){.options = &settings->answer,
                                          .ends_with_cost = settings->metric == TUNE_STDOUT};
    hwpick_status status = answer_source_open(&tune->source, mentions_output(tune));
    return status == HWPICK_OK && settings->expect ? read_expected(tune, settings->expect) : status;
}

void expected_close(struct tune *tune)
{
    answer_source_close(&tune->source);
    answer_release(&tune->expected);
    answer_release(&tune->answer);
}

hwpick_status expected_clear(struct tune *tune)
{
    const struct tune_settings *settings = tune->settings;
    const char *const kept[] = {settings->expect, settings->journal, settings->candidates,
                                settings->profile};
    for (size_t i = 0; i < HWPICK__COUNT(kept); i++)
        if (paths_are_same(tune->source.path, kept[i]))
            return HWPICK__FAIL(HWPICK_ERR_INVALID,
                                "cannot have %s as its --output-file, which each run writes",
                                kept[i]);
    return answer_source_clear(&tune->source);
}

hwpick_status expected_compare(struct tune *tune)
{
    hwpick_status status = answer_take(&tune->source, &tune->process, &tune->answer);
    if (status != HWPICK_OK)
        return status == HWPICK_ERR_NOT_FOUND ? HWPICK_ERR_WORKLOAD : status;
    for (size_t i = 0; i < EXPECTED_FORMS; i++)
        if (tune->answer.hash == tune->expected_hashes[i])
            return HWPICK_OK;
    struct difference difference;
    if (answers_agree(&tune->settings->answer, &tune->expected, &tune->answer, &difference))
        return HWPICK_OK;
    return HWPICK__FAIL(HWPICK_ERR_WORKLOAD, "gave a wrong result: its output differs from %s: %s",
                        tune->settings->expect, difference.text);
}
