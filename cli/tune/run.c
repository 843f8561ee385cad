#include "run.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/mutex.h"
#include "common/interrupt.h"
#include "common/message.h"
#include "common/progress.h"
#include "journal.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    SHOWN_FAILURES = 5,
    /* A command that prints no number this often, and never one, is at fault itself. */
    SILENT_RUNS = 3,
    USUAL_FINAL_RUNS = 15
};

const char run_interrupted[] = "interrupted";
static const char run_timed_out[] = "time";

struct held_outcome {
    const struct hwpick_config *config;
    struct outcome outcome;
};

struct run {
    struct tune *tune;
    struct hwpick__mutex mutex; /* Other ranks are served from a thread. It guards the rest. */
    struct journal journal;
    uint64_t limit; /* The budget, or the size of the space if that is less. */
    uint64_t start_ns;
    uint64_t measuring_ns;

    size_t handed_out;
    size_t resumed;
    size_t measured; /* The finals too. */
    size_t failures;
    size_t silent_runs;
    struct held_outcome held[SILENT_RUNS]; /* The outcomes of those runs. */
    double best;                           /* The tuner's cost. Infinite until one works. */
    bool in_finals;
    bool search_ended;
    const char *ending; /* NULL unless something cut the run short. */

    hwpick_status status;
    char error[HWPICK__MESSAGE_BYTES];
};

/* Keeps the first failure, which may come from either thread, and so ends the run. */
static void note_status(struct run *run, hwpick_status status)
{
    if (status == HWPICK_OK || run->status != HWPICK_OK)
        return;
    run->status = status;
    snprintf(run->error, sizeof run->error, "%s", hwpick_last_error());
}

static hwpick_status replay_journal(struct run *run)
{
    for (size_t i = 0; i < run->journal.count && !interrupted(); i++) {
        const struct journal_entry *entry = &run->journal.entries[i];
        double cost = tune_signed(run->tune, entry->cost);
        const struct hwpick_config *config;
        hwpick_status status = hwpick_tuner_propose(run->tune->tuner, entry->values, &config);
        /* The space or the budget may have shrunk since. */
        if (status == HWPICK_ERR_NOT_FOUND || status == HWPICK_ERR_UNAVAILABLE)
            continue;
        if (status == HWPICK_OK)
            status = hwpick_tuner_tell(run->tune->tuner, config, cost);
        if (status != HWPICK_OK)
            return status;
        run->best = fmin(run->best, cost);
        run->handed_out = ++run->resumed;
    }
    if (run->resumed && !run->tune->settings->quiet)
        report_note("%s has %zu of the evaluations already", run->journal.path, run->resumed);
    return HWPICK_OK;
}

static hwpick_status resume_if_it_holds(struct run *run)
{
    char why[DOUBT_BYTES];
    hwpick_status status = journal_doubt(&run->journal, run->tune, why);
    hwpick_tuner_destroy(run->tune->scout);
    run->tune->scout = NULL;
    if (status != HWPICK_OK)
        return status;
    return *why ? journal_start_afresh(&run->journal, run->tune, why) : replay_journal(run);
}

static hwpick_status start_run(struct run *run, const struct ranks *ranks)
{
    struct tune *tune = run->tune;
    const struct hwpick_tuning *result;
    hwpick_status status = hwpick_tuner_result(tune->tuner, &result);
    if (status != HWPICK_OK)
        return status;
    run->limit =
        result->space_size && result->space_size < tune->budget ? result->space_size : tune->budget;
    status = save_winner(tune, NULL);
    const char *path = tune->settings->journal;
    if (status != HWPICK_OK || !path)
        return status;
    if (ranks->is_mixed)
        path = hwpick__arena_printf(
            &tune->arena, "%s.%08" PRIx64, path,
            hwpick__hash_add(HWPICK__HASH_START, tune->hardware, strlen(tune->hardware)) >> 32);
    status = path ? journal_open(&run->journal, tune, path) : HWPICK_ERR_NO_MEMORY;
    return status == HWPICK_OK ? resume_if_it_holds(run) : status;
}

static double time_used(const struct run *run)
{
    uint64_t time_ns = run->tune->settings->time_ns;
    return time_ns ? (double)(hwpick__now_ns() - run->start_ns) / (double)time_ns : 0;
}

/* The search leaves the finals what they are likely to need, up to a quarter of the time. */
static double time_kept_for_finals(const struct run *run)
{
    const struct tune_settings *settings = run->tune->settings;
    if (!settings->time_ns || !run->measured ||
        (settings->finalists.given && !settings->finalists.value))
        return 0;
    double each_ns = (double)run->measuring_ns / (double)run->measured;
    return fmin(USUAL_FINAL_RUNS * each_ns / (double)settings->time_ns, 0.25);
}

static bool may_ask(struct run *run)
{
    if (interrupted())
        run->ending = run_interrupted;
    if (run->status != HWPICK_OK || run->ending == run_interrupted)
        return false;
    if (run->in_finals)
        return time_used(run) < 1;
    run->search_ended |= run->handed_out >= run->limit;
    if (!run->search_ended && run->handed_out && time_used(run) + time_kept_for_finals(run) >= 1) {
        run->search_ended = true;
        run->ending = run_timed_out;
    }
    return !run->search_ended;
}

static void show_progress(const struct run *run)
{
    if (run->tune->settings->quiet || !progress_is_due())
        return;
    progress_show(fmin(fmax((double)run->handed_out / (double)run->limit, time_used(run)), 1),
                  "%s, %zu tried, %zu failed, best %s", run->in_finals ? "finals" : "searching",
                  run->handed_out, run->failures,
                  cost_text(run->tune, tune_signed(run->tune, run->best)).text);
}

static const struct hwpick_config *next_config(void *user)
{
    struct run *run = user;
    const struct hwpick_config *config = NULL;
    hwpick__mutex_lock(&run->mutex);
    if (may_ask(run))
        note_status(run, hwpick_tuner_ask(run->tune->tuner, &config));
    if (config)
        note_status(run, journal_before(&run->journal, run->tune, config));
    config = run->status == HWPICK_OK ? config : NULL;
    if (config && config->index == run->handed_out)
        run->handed_out++;
    else
        run->search_ended = true;
    show_progress(run);
    hwpick__mutex_unlock(&run->mutex);
    return config;
}

static void show_outcome(struct run *run, const struct hwpick_config *config,
                         const struct outcome *outcome)
{
    const struct tune_settings *settings = run->tune->settings;
    if (outcome->kind == OUTCOME_COST) {
        if (settings->verbose)
            report_note("%s: %s", config_text(config).text,
                        cost_text(run->tune, outcome->cost).text);
        return;
    }
    run->failures++;
    if (settings->verbose || (!settings->quiet && run->failures <= SHOWN_FAILURES))
        report_note("%s: %s", config_text(config).text, outcome->message);
    else if (!settings->quiet && run->failures == SHOWN_FAILURES + 1)
        report_note("more configurations fail; --verbose shows them all");
}

static void record_locked(struct run *run, const struct hwpick_config *config,
                          const struct outcome *outcome)
{
    double cost = tune_signed(run->tune, outcome->cost);
    run->measured++;
    run->measuring_ns += outcome->spent_ns;
    run->best = fmin(run->best, cost);
    show_outcome(run, config, outcome);
    hwpick_status looking = journal_after(&run->journal, run->tune, config);
    note_status(run, looking);
    note_status(run, hwpick_tuner_tell(run->tune->tuner, config, cost));
    /* An entry with a wrong list of files would cost the next run the whole journal. */
    if (looking != HWPICK_OK)
        return;
    for (size_t i = 0; isfinite(run->best) && i < run->silent_runs; i++)
        note_status(
            run, journal_append(&run->journal, run->held[i].config, &run->held[i].outcome, false));
    if (isfinite(run->best))
        run->silent_runs = 0;
    if (outcome->kind != OUTCOME_NO_NUMBER || isfinite(run->best)) {
        note_status(run, journal_append(&run->journal, config, outcome, run->in_finals));
        return;
    }
    /* These stay out of the journal until a run prints a number, so that they are tried again if
     * the program has to be mended. */
    if (run->silent_runs < SILENT_RUNS)
        run->held[run->silent_runs++] = (struct held_outcome){config, *outcome};
    if (run->silent_runs == SILENT_RUNS || run->silent_runs == run->limit)
        note_status(run, HWPICK__FAIL(HWPICK_ERR_WORKLOAD,
                                      "%s; with --metric stdout its last line must be the cost",
                                      outcome->message));
}

static void record_outcome(void *user, const struct hwpick_config *config,
                           const struct outcome *outcome)
{
    struct run *run = user;
    hwpick__mutex_lock(&run->mutex);
    if (outcome->kind == OUTCOME_CANCELLED)
        run->ending = run_interrupted;
    else if (outcome->kind == OUTCOME_FATAL)
        note_status(run, HWPICK__FAIL(outcome->status, "%s", outcome->message));
    else
        record_locked(run, config, outcome);
    hwpick__mutex_unlock(&run->mutex);
}

static void measure_here(struct run *run)
{
    for (const struct hwpick_config *config; (config = next_config(run));) {
        struct outcome outcome = steps_run(run->tune, config->values);
        record_outcome(run, config, &outcome);
    }
}

hwpick_status run_search(struct tune *tune, struct ranks *ranks, struct tune_summary *summary)
{
    struct run run = {.tune = tune, .best = INFINITY, .start_ns = hwpick__now_ns()};
    hwpick__mutex_init(&run.mutex);
    interrupt_defer();
    /* Even after a failure the other ranks are served, to learn that there is nothing to do. */
    note_status(&run, start_run(&run, ranks));
    struct rank_service service = {next_config, record_outcome, &run};
    ranks_start_serving(ranks, &service);
    measure_here(&run);
    ranks_finish_serving(ranks);

    /* The finals stay on this rank, since two devices of one model still differ a little. */
    hwpick_tuner_end_search(tune->tuner);
    run.in_finals = true;
    measure_here(&run);
    progress_clear();
    const char *changed = run.status == HWPICK_OK ? journal_changed_file(&run.journal) : NULL;
    if (changed)
        report_warning("%s changed during the search, so its costs may be those of two programs",
                       changed);
    if (run.status == HWPICK_OK && run.ending != run_interrupted)
        note_status(&run, journal_conclude(&run.journal, tune));

    const char *natural_ending = run.handed_out < tune->budget ? "exhausted" : "budget";
    *summary =
        (struct tune_summary){run.ending ? run.ending : natural_ending, run.resumed, ranks->count};
    journal_close(&run.journal);
    hwpick__mutex_destroy(&run.mutex);
    return run.status == HWPICK_OK ? HWPICK_OK : HWPICK__FAIL(run.status, "%s", run.error);
}
