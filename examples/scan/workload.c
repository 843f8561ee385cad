/* What calibration scans: made-up source code, searched for some of its rarer words. How often the
 * filters are fooled decides the winner, so random bytes would not do. */
#include "operation.h"

#include <stdlib.h>
#include <string.h>

#define WORDS 2048
#define PATTERNS 1024 /* The rarer half of the words. */
#define MAX_WORD_BYTES 12
/* Fits in cache, as a file that was just read does, yet is too long for a branch predictor to
 * learn by heart. */
#define PERIOD_BYTES ((size_t)128 << 10)

static struct sample {
    uint8_t letters[WORDS][MAX_WORD_BYTES];
    struct pattern words[WORDS];
    uint8_t *text;
    size_t text_bytes; /* It is written only as far as it is needed. */
    struct matcher *matcher;
    size_t pattern_count;
} the_sample;

static uint32_t random_below(uint64_t *state, size_t limit)
{
    *state = *state * UINT64_C(6364136223846793005) + 1;
    return (uint32_t)((*state >> 32) * limit >> 32);
}

static void make_words(struct sample *sample, uint64_t *state)
{
    static const char by_frequency[] = "eeeeeeetttttaaaaiiiinnnnoooorrrrsssscccdddllmmppuufghbvxy_";
    for (size_t i = 0; i < WORDS; i++) {
        size_t bytes = 5 + random_below(state, MAX_WORD_BYTES - 4);
        int to_upper = random_below(state, 4) == 0 ? 'A' - 'a' : 0;
        for (size_t at = 0; at < bytes; at++) {
            char letter = by_frequency[random_below(state, sizeof by_frequency - 1)];
            sample->letters[i][at] = (uint8_t)(letter == '_' ? letter : letter + to_upper);
        }
        sample->words[i] = (struct pattern){sample->letters[i], bytes};
    }
}

static void make_period(struct sample *sample, uint64_t *state)
{
    static const char *const gaps[] = {" ", " ", " ", ", ", "(", ");\n    ", " = ", " *", "\n * "};
    while (sample->text_bytes < PERIOD_BYTES) {
        size_t choices = random_below(state, 8) == 0 ? WORDS : WORDS - PATTERNS;
        const struct pattern *word = &sample->words[WORDS - 1 - random_below(state, choices)];
        memcpy(sample->text + sample->text_bytes, word->text, word->bytes);
        sample->text_bytes += word->bytes;
        for (const char *gap = gaps[random_below(state, sizeof gaps / sizeof *gaps)]; *gap; gap++)
            sample->text[sample->text_bytes++] = (uint8_t)*gap;
    }
    sample->text_bytes = PERIOD_BYTES;
}

static bool extend_text(struct sample *sample, size_t bytes)
{
    if (bytes <= sample->text_bytes)
        return true;
    uint8_t *text = realloc(sample->text, bytes + PERIOD_BYTES);
    if (!text)
        return false;
    sample->text = text;
    if (sample->text_bytes == 0) {
        uint64_t state = 1;
        make_words(sample, &state);
        make_period(sample, &state);
    }
    for (; sample->text_bytes < bytes; sample->text_bytes += PERIOD_BYTES)
        memcpy(sample->text + sample->text_bytes, sample->text, PERIOD_BYTES);
    return true;
}

static int prepare(struct hwpick_trial *trial)
{
    struct sample *sample = trial->user;
    bool has_text = extend_text(sample, PERIOD_BYTES + trial->sizes[0]);
    if (has_text && (!sample->matcher || sample->pattern_count != trial->sizes[1])) {
        matcher_destroy(sample->matcher);
        sample->pattern_count = trial->sizes[1];
        sample->matcher = matcher_create(sample->words, sample->pattern_count);
    }
    trial->error = has_text && sample->matcher ? NULL : "out of memory";
    return trial->error != NULL;
}

/* What a driver takes to start is stored as its variant's set-up cost. */
static int setup(struct hwpick_trial *trial)
{
    trial->error = scan_start_variant(trial->variant);
    return trial->error != NULL;
}

static int run(struct hwpick_trial *trial)
{
    struct sample *sample = trial->user;
    size_t bytes = trial->sizes[0];
    struct job job = {sample->matcher, sample->text + trial->input % PERIOD_BYTES, bytes, bytes};
    trial->error = scan_try_variant(trial->variant, &job, &trial->result);
    /* A lost device is no fault of the variant's, which would otherwise be rejected for good. */
    trial->cancelled = trial->error != NULL;
    return trial->cancelled;
}

const struct hwpick_workload scan_workload = {
    .struct_size = sizeof scan_workload,
    .user = &the_sample,
    .min = {1, 1},
    .max = {DEFAULT_JOB_BYTES, PATTERNS},
    .prepare = prepare,
    .setup = setup,
    .run = run,
};
