/* The ranking that loses least on some questions. A question gets the first variant in it that is
 * on offer, and pays for a miss if one before that is neither on offer nor barred. */
#include "model/parts.h"

#include <math.h>
#include <string.h>

/* Marks a question that has already paid for a miss. */
#define MISSED (UINT32_C(1) << 31)

struct rank_sums {
    double weight, loss; /* Where it is on offer. */
    double spared;       /* The misses that it would not pay for. */
};

static void spare_barred(const uint64_t *barred, size_t words, double miss, struct rank_sums *sums)
{
    for (size_t word = 0; word < words; word++)
        for (uint64_t bits = barred[word], at = 64 * word; bits; bits >>= 1, at++)
            sums[at].spared += bits & 1 ? miss : 0;
}

/* The variant with the least loss for each question that it would answer. */
static size_t next_in_rank(const struct hwpick__quiz *quiz, const uint32_t *open, size_t count)
{
    size_t variant_count = quiz->model->params.variant_count, words = quiz->model->set_words;
    struct rank_sums sums[HWPICK_MAX_VARIANTS];
    memset(sums, 0, variant_count * sizeof *sums);
    double misses = 0;
    for (size_t i = 0; i < count; i++) {
        size_t index = open[i] & ~MISSED;
        const struct hwpick__question *question = &quiz->questions[index];
        double miss = open[i] & MISSED ? 0 : question->weight * question->miss;
        misses += miss;
        for (size_t k = 0; k < question->offer_count; k++) {
            struct rank_sums *sum = &sums[question->variants[k]];
            sum->weight += question->weight;
            sum->loss += question->weight * question->losses[k];
            sum->spared += miss;
        }
        spare_barred(quiz->barred + index * words, words, miss, sums);
    }
    size_t best = 0;
    double least = INFINITY;
    for (size_t variant = 0; variant < variant_count; variant++) {
        const struct rank_sums *sum = &sums[variant];
        double rate =
            sum->weight > 0 ? (sum->loss + fmax(misses - sum->spared, 0)) / sum->weight : INFINITY;
        if (rate < least - 1e-9) {
            least = rate;
            best = variant;
        }
    }
    return best;
}

size_t hwpick__rank(const struct hwpick__answers *answers, uint32_t *open, uint8_t *ranking,
                    double *loss)
{
    const struct hwpick__quiz *quiz = answers->quiz;
    size_t count = answers->count, ranked = 0;
    memcpy(open, answers->questions, count * sizeof *open);
    *loss = 0;
    while (count) {
        size_t variant = next_in_rank(quiz, open, count), left = 0;
        ranking[ranked++] = (uint8_t)variant;
        for (size_t i = 0; i < count; i++) {
            uint32_t index = open[i] & ~MISSED;
            const struct hwpick__question *question = &quiz->questions[index];
            size_t k = 0;
            while (k < question->offer_count && question->variants[k] != variant)
                k++;
            if (k < question->offer_count) {
                answers->losses[index] =
                    question->losses[k] + (open[i] & MISSED ? question->miss : 0);
                *loss += question->weight * answers->losses[index];
            } else {
                bool barred =
                    hwpick__has_variant(quiz->barred + index * quiz->model->set_words, variant);
                open[left++] = open[i] | (barred ? 0 : MISSED);
            }
        }
        count = left;
    }
    return ranked;
}
