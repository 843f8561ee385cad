/* The recorded runs of one suite on one class of hardware. */
#ifndef HWPICK_CLI_REPORT_HISTORY_H
#define HWPICK_CLI_REPORT_HISTORY_H

#include "gate/comparison.h"
#include "gate/store.h"
#include "report/page.h"

enum { HISTORY_RUNS = 60, HISTORY_CHARTS = 24 };

struct history_run {
    const char *recorded;
    const char *commit;
    const char *hardware;
    const char *driver;
    size_t benchmark_count;
    bool is_reset;
};

struct history {
    /* The newest run, against the baseline that was there before it. */
    struct comparison comparison;
    struct result newest;
    const struct row **rows; /* The gravest verdict first, and then the largest change. */
    size_t row_count;

    struct history_run runs[HISTORY_RUNS]; /* The latest, oldest first. */
    size_t run_count;
    /* Of the first rows, in each run. No samples: it is not there, or is in another unit. */
    struct summary values[HISTORY_CHARTS][HISTORY_RUNS];
};

/* `paths` is not empty. `part` may be NULL, or else must be in a row's name. The strings last as
 * long as the page. Release the zeroed `history` after any result. */
hwpick_status history_read(struct history *history, struct page *page, const struct names *paths,
                           const char *part);
void history_release(struct history *history);

#endif
