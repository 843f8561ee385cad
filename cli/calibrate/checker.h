/* Comparing the answers of commands, and finding out whether they give any. */
#ifndef HWPICK_CLI_CALIBRATE_CHECKER_H
#define HWPICK_CLI_CALIBRATE_CHECKER_H

#include "calibrate.h"

/* The library must be told beforehand whether there is anything to check, so a change of this
 * starts the calibration again. */
enum check_mode {
    CHECK_IF_ANY, /* No command has given an answer so far. */
    CHECK_ON,
    CHECK_OFF
};

/* More than the library compares at one call. */
enum { KEPT_ANSWERS = 6 };

struct kept_answer {
    struct answer answer;
    uint64_t result; /* What the library knows it by. */
    uint64_t used;   /* When last, by the checker's count. 0: the place is free. */
};

struct checker {
    const struct calibrate_settings *settings;
    struct answer_source source;
    enum check_mode mode;
    bool reference_answered;
    bool has_agreed[HWPICK_MAX_VARIANTS]; /* On an answer that was not empty. */
    bool prints_a_log[HWPICK_MAX_VARIANTS];
    bool has_log; /* Some variant does. */
    bool has_differed;

    struct answer next;
    struct kept_answer kept[KEPT_ANSWERS];
    uint64_t kept_call[HWPICK_MAX_DIMS];
    uint64_t uses;
    struct difference differences[HWPICK_MAX_VARIANTS]; /* Each one's latest from the reference. */
    struct difference difference;                       /* The latest of all. */
    struct difference missing;                          /* That of a file that was not written. */
};

/* Call checker_close() after any result. */
hwpick_status checker_open(struct checker *checker, const struct calibrate_settings *settings,
                           bool mentions_output);
void checker_close(struct checker *checker);

/* These go around each process_run(), the second only if it worked. That one sets the trial's
 * result, and its message reads on from "the command ". */
hwpick_status checker_before_run(struct checker *checker, const struct hwpick_trial *trial,
                                 struct process *process);
hwpick_status checker_after_run(struct checker *checker, struct hwpick_trial *trial,
                                const struct process *process);

bool checker_agree(struct checker *checker, const struct hwpick_trial *reference,
                   const struct hwpick_trial *actual);
/* The library's reason for a rejection says where an answer was wrong. This adds how. */
hwpick_status checker_explain_rejections(struct checker *checker, hwpick_op *op);
/* After the calibration: advice, and an error if what was to be compared never came. */
hwpick_status checker_conclude(const struct checker *checker);

#endif
