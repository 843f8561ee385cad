#include "checker.h"

#include "common/folder.h"
#include "common/message.h"

#include <string.h>

/* In place of an answer's hash. */
#define NO_FILE UINT64_C(0)

hwpick_status checker_open(struct checker *checker, const struct calibrate_settings *settings,
                           bool mentions_output)
{
    checker->settings = settings;
    checker->source = (struct answer_source){.options = &settings->answer,
                                             .ends_with_cost = settings->metric == METRIC_STDOUT};
    const char *asking = settings->check ? "check" : answer_option_given(&settings->answer);
    if (asking && settings->no_check)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "give --%s or --no-check, not both", asking);
    hwpick_status status = answer_source_open(&checker->source, mentions_output);
    checker->mode = settings->no_check ? CHECK_OFF : checker->source.file ? CHECK_ON : CHECK_IF_ANY;
    return status;
}

static void forget_answers(struct checker *checker)
{
    for (size_t i = 0; i < KEPT_ANSWERS; i++) {
        answer_release(&checker->kept[i].answer);
        checker->kept[i].used = 0;
    }
}

void checker_close(struct checker *checker)
{
    forget_answers(checker);
    answer_release(&checker->next);
    answer_source_close(&checker->source);
}

static bool wants_answer(const struct checker *checker, const struct hwpick_trial *trial)
{
    return checker->mode == CHECK_ON && trial->checking;
}

hwpick_status checker_before_run(struct checker *checker, const struct hwpick_trial *trial,
                                 struct process *process)
{
    const char *const kept[] = {checker->settings->profile, checker->settings->calls};
    for (size_t i = 0; i < HWPICK__COUNT(kept); i++)
        if (paths_are_same(checker->source.path, kept[i]))
            return HWPICK__FAIL(HWPICK_ERR_INVALID,
                                "cannot have %s as its --output-file, which each run writes",
                                kept[i]);
    answer_release(&checker->next);
    answer_await(&checker->source, process, wants_answer(checker, trial) ? &checker->next : NULL);
    return answer_source_clear(&checker->source);
}

static const struct answer *find_answer(struct checker *checker, uint64_t result)
{
    for (struct kept_answer *kept = checker->kept; kept < checker->kept + KEPT_ANSWERS; kept++) {
        if (kept->used && kept->result == result) {
            kept->used = ++checker->uses;
            return &kept->answer;
        }
    }
    return NULL;
}

static void keep_answer(struct checker *checker, const struct hwpick_trial *trial)
{
    if (memcmp(checker->kept_call, trial->sizes, sizeof trial->sizes) != 0)
        forget_answers(checker);
    memcpy(checker->kept_call, trial->sizes, sizeof trial->sizes);
    if (find_answer(checker, trial->result))
        return;
    struct kept_answer *oldest = checker->kept;
    for (struct kept_answer *kept = oldest; kept < checker->kept + KEPT_ANSWERS; kept++)
        oldest = kept->used < oldest->used ? kept : oldest;
    answer_release(&oldest->answer);
    *oldest = (struct kept_answer){checker->next, trial->result, ++checker->uses};
    checker->next = (struct answer){0};
}

hwpick_status checker_after_run(struct checker *checker, struct hwpick_trial *trial,
                                const struct process *process)
{
    trial->result = NO_FILE;
    if (!wants_answer(checker, trial)) {
        if (checker->mode == CHECK_IF_ANY &&
            process_output_bytes(process, checker->source.ends_with_cost))
            checker->mode = CHECK_ON;
        return HWPICK_OK;
    }
    hwpick_status status = answer_take(&checker->source, process, &checker->next);
    if (status == HWPICK_ERR_NOT_FOUND && trial->variant) {
        snprintf(checker->missing.text, sizeof checker->missing.text, "it %.280s",
                 hwpick_last_error());
        return HWPICK_OK;
    }
    if (status != HWPICK_OK)
        return status;
    checker->reference_answered |= !trial->variant && checker->next.bytes;
    trial->result = checker->next.hash + (checker->next.hash == NO_FILE);
    keep_answer(checker, trial);
    return HWPICK_OK;
}

/* What a command prints before its cost may be a log. It is taken for one if the reference does not
 * repeat it, or if a command has its own wording from the start. */
static bool shows_a_log(const struct checker *checker, unsigned variant)
{
    const struct calibrate_settings *settings = checker->settings;
    if (settings->metric != METRIC_STDOUT || settings->check || checker->source.file ||
        answer_option_given(&settings->answer))
        return false;
    return !variant || !(checker->has_agreed[variant] || checker->difference.is_in_numbers);
}

static bool disagree(struct checker *checker, const struct hwpick_trial *reference,
                     const struct hwpick_trial *actual)
{
    if (!reference->variant)
        checker->differences[actual->variant] = checker->difference;
    return false;
}

bool checker_agree(struct checker *checker, const struct hwpick_trial *reference,
                   const struct hwpick_trial *actual)
{
    if (checker->mode != CHECK_ON || checker->prints_a_log[actual->variant])
        return true;
    const struct answer *expected = find_answer(checker, reference->result);
    const struct answer *given = find_answer(checker, actual->result);
    if (!expected || !given) {
        checker->difference = checker->missing;
        return reference->result == actual->result || disagree(checker, reference, actual);
    }
    if (answers_agree(&checker->settings->answer, expected, given, &checker->difference)) {
        checker->has_agreed[actual->variant] |= expected->bytes > 0;
        return true;
    }
    if (!shows_a_log(checker, actual->variant)) {
        checker->has_differed = true;
        return disagree(checker, reference, actual);
    }
    report_warning("the output before the cost is taken for a log, as %s: give --check if that is "
                   "a wrong answer, or --no-check if it is a log",
                   checker->difference.text);
    /* One command's wording is no reason to trust the others. */
    if (actual->variant && checker->settings->variants.count > 2)
        checker->has_log = checker->prints_a_log[actual->variant] = true;
    else
        checker->mode = CHECK_OFF;
    return true;
}

hwpick_status checker_explain_rejections(struct checker *checker, hwpick_op *op)
{
    const struct hwpick_explanation *explanation = NULL;
    hwpick_status status = hwpick_explain(op, &explanation, NULL, 0);
    for (unsigned i = 1; status == HWPICK_OK && hwpick_op_variant_name(op, i); i++) {
        const char *where = explanation->candidates[i]->wrong_answer,
                   *how = checker->differences[i].text;
        if (!where || !*how)
            continue;
        /* A remark on the reference may follow the place. */
        const char *remark = where + strcspn(where, ";");
        char reason[HWPICK__MESSAGE_BYTES];
        snprintf(reason, sizeof reason, "%.*s: %s%s", (int)(remark - where), where, how, remark);
        status = hwpick_op_reject(op, i, reason);
    }
    hwpick_explanation_destroy(explanation);
    return status;
}

hwpick_status checker_conclude(const struct checker *checker)
{
    const struct calibrate_settings *settings = checker->settings;
    bool is_asked = checker->source.file || answer_option_given(&settings->answer);
    if (!checker->reference_answered && is_asked && !settings->no_check)
        return HWPICK__FAIL(HWPICK_ERR_WORKLOAD,
                            "the reference's output is always empty, so nothing can be compared: "
                            "have it print its answer or write it to {output}, or give --no-check");
    if (!checker->reference_answered && settings->check)
        report_warning("--check has nothing to compare: the reference prints no answer");
    return HWPICK_OK;
}
