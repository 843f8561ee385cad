/* scan: counts literal patterns in a directory tree, sending each file to the variant that is
 * fastest for its size and the number of patterns. */
#include "compare.h"
#include "find.h"
#include "number.h"
#include "output.h"
#include "patterns.h"
#include "routes.h"
#include "sweep.h"
#include "walk.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define FIRST_RUN_BUDGET_NS (200 * HWPICK_MS)
#define DRIVER_BUDGET_NS (2000 * HWPICK_MS)
#define MAX_JOB_MIB 1024
/* How many jobs there will be is not known. A GPU must win back its start-up within so many. */
#define EXPECTED_JOBS 1000

const char program_name[] = "scan";

enum exit_status { FINE = 0, COUNTS_DIFFER = 1, BAD_USAGE = 2, INCOMPLETE = 3, SYSTEM_FAILURE = 5 };

static const char usage[] =
    "Usage: scan [OPTION]... [PATH]...\n"
    "Counts literal patterns in the files at or under each PATH.\n"
    "\n"
    "  -e, --pattern TEXT  search for TEXT (default: a dozen risky words in C code)\n"
    "  -f, --file FILE     search for each line of FILE\n"
    "      --profile FILE  keep the measurements in FILE\n"
    "      --calibrate     measure now, thoroughly (default: briefly, on the first run)\n"
    "      --no-calibrate  never measure\n"
    "      --learn         calibrate nothing, learn from these files, and keep that\n"
    "      --routes        show which variant serves which sizes, for these patterns\n"
    "      --compare       time routing, learning and each fixed variant, and list no files\n"
    "      --sweep         time the calibrated choice and the rules beside the best variant\n"
    "      --budget MS     spend that long on --calibrate\n"
    "      --job-mib N     read files in jobs of N MiB (default: 4). GPUs need large ones\n"
    "      --drivers       ask the drivers for GPUs (default: those that the kernel shows)\n"
    "  -h, --help          show this\n";

struct options {
    struct pattern_list patterns;
    const char *profile;
    enum { IF_NEEDED, NOW, NEVER, LIVE } calibrate;
    bool routes;
    bool compare;
    bool sweep;
    bool drivers;
    unsigned budget_ms; /* 0: the default. */
    unsigned job_mib;   /* The same. */
    bool help;
    char **paths; /* Ends with NULL. */
};

static bool take_option(struct options *options, int letter)
{
    switch (letter) {
    case 'e':
        return patterns_add(&options->patterns, optarg);
    case 'f':
        return patterns_add_file(&options->patterns, optarg);
    case 'p':
        options->profile = optarg;
        return true;
    case 'c':
    case 'n':
        options->calibrate = letter == 'c' ? NOW : NEVER;
        return true;
    case 'l':
        options->calibrate = LIVE;
        return true;
    case 'r':
        return options->routes = true;
    case 'm':
        return options->compare = true;
    case 's':
        return options->sweep = true;
    case 'd':
        return options->drivers = true;
    case 'b':
        return parse_option_number("--budget", optarg, MAX_BUDGET_MS, &options->budget_ms);
    case 'j':
        return parse_option_number("--job-mib", optarg, MAX_JOB_MIB, &options->job_mib);
    case 'h':
        return options->help = true;
    default:
        fputs(usage, stderr);
        return false;
    }
}

static bool parse_options(struct options *options, int argc, char **argv)
{
    static const struct option names[] = {
        {"pattern", required_argument, NULL, 'e'}, {"file", required_argument, NULL, 'f'},
        {"profile", required_argument, NULL, 'p'}, {"calibrate", no_argument, NULL, 'c'},
        {"no-calibrate", no_argument, NULL, 'n'},  {"learn", no_argument, NULL, 'l'},
        {"routes", no_argument, NULL, 'r'},        {"compare", no_argument, NULL, 'm'},
        {"sweep", no_argument, NULL, 's'},         {"budget", required_argument, NULL, 'b'},
        {"job-mib", required_argument, NULL, 'j'}, {"drivers", no_argument, NULL, 'd'},
        {"help", no_argument, NULL, 'h'},          {0},
    };
    for (int letter; (letter = getopt_long(argc, argv, "e:f:h", names, NULL)) != -1;) {
        if (!take_option(options, letter))
            return false;
    }
    options->paths = argv + optind;
    bool has_task = options->routes || options->sweep || options->help || options->calibrate == NOW;
    if (!*options->paths && !has_task) {
        fputs(usage, stderr);
        return false;
    }
    if (options->calibrate == LIVE && (options->compare || options->sweep)) {
        fputs("scan: --learn goes with neither --compare nor --sweep\n", stderr);
        return false;
    }
    return options->patterns.count > 0 || patterns_add_defaults(&options->patterns);
}

static void print_log(void *user, hwpick_log_level level, const char *message)
{
    (void)user;
    fprintf(stderr, "scan: %s%s\n", level == HWPICK_LOG_WARNING ? "warning: " : "", message);
}

static size_t job_bytes(const struct options *options)
{
    return options->job_mib ? (size_t)options->job_mib << 20 : DEFAULT_JOB_BYTES;
}

/* A driver can take longer to start than this whole budget, so the GPU is left out unless it could
 * get a job. Whatever hwpick_calibrate_if_needed() returns, picks work. */
static void calibrate_briefly(hwpick_op *op, const struct hwpick_workload *workload,
                              size_t pattern_count)
{
    uint64_t budget_ns = FIRST_RUN_BUDGET_NS * (1 + (workload->max[0] - 1) / DEFAULT_JOB_BYTES);
    if (scan_has_gpu(op) && hwpick_offload_possible(op, workload->max[0], pattern_count)) {
        hwpick_calibrate_if_needed(op, workload, budget_ns + DRIVER_BUDGET_NS);
        scan_retire_failed_gpu(op);
        return;
    }
    scan_allow_gpu(op, false);
    hwpick_calibrate_if_needed(op, workload, budget_ns);
    scan_allow_gpu(op, true);
}

static hwpick_status calibrate(hwpick_context *context, hwpick_op *op,
                               const struct options *options)
{
    struct hwpick_workload workload = scan_workload;
    workload.max[0] = job_bytes(options);
    if (options->calibrate == NOW) {
        uint64_t budget_ns = options->budget_ms * HWPICK_MS;
        hwpick_status status;
        do
            status = hwpick_calibrate(op, &workload, HWPICK_CALIBRATE(.budget_ns = budget_ns));
        while (status == HWPICK_ERR_CANCELLED && scan_retire_failed_gpu(op));
        return status == HWPICK_OK ? hwpick_profile_save(context, NULL) : status;
    }
    if (options->calibrate == IF_NEEDED)
        calibrate_briefly(op, &workload, options->patterns.count);
    return HWPICK_OK;
}

static hwpick_status start(hwpick_context **context, hwpick_op **op, const struct options *options)
{
    hwpick_status status =
        hwpick_open(context, HWPICK_PARAMS(.app = SCAN_APP, .profile_path = options->profile,
                                           .log = print_log));
    if (status == HWPICK_OK)
        status = scan_use_machine(*context);
    if (status == HWPICK_OK && options->drivers)
        status = device_ask_drivers(*context);
    if (status == HWPICK_OK)
        status = scan_create_op(*context, op);
    /* The two comparisons time steady calls, so there start-up does not count. */
    if (status == HWPICK_OK && !options->compare && !options->sweep && scan_has_gpu(*op))
        status = hwpick_op_expect_calls(*op, EXPECTED_JOBS);
    if (status == HWPICK_OK)
        status = calibrate(*context, *op, options);
    return status;
}

static uint64_t run_routed(void *op, const struct job *job)
{
    return scan_with_variant(op, scan_pick(op, job), job);
}

static uint64_t run_learning(void *op, const struct job *job)
{
    return scan_and_learn(op, job);
}

static enum exit_status give_up(const char *why)
{
    fprintf(stderr, "scan: %s\n", why);
    return SYSTEM_FAILURE;
}

static enum exit_status walk_paths(struct walk *walk, const struct options *options)
{
    walk->job_bytes = job_bytes(options);
    walk->buffer = malloc(walk->job_bytes + MAX_PATTERN_BYTES);
    if (!walk->buffer)
        return give_up("out of memory");
    for (char **path = options->paths; *path; path++)
        walk_tree(walk, *path);
    free(walk->buffer);
    printf("%" PRIu64 " matches of %zu patterns in %" PRIu64 " files, %" PRIu64 " bytes\n",
           walk->matches, walk->matcher->pattern_count, walk->files, walk->bytes);
    if (walk->failures == 0)
        return FINE;
    return walk->files > 0 ? INCOMPLETE : BAD_USAGE;
}

static enum exit_status scan(hwpick_op *op, const struct matcher *matcher,
                             const struct options *options)
{
    struct walk walk = {.matcher = matcher, .run_job = run_routed, .user = op, .list_files = true};
    return walk_paths(&walk, options);
}

/* The counts stand even if what was learnt cannot be kept. */
static enum exit_status learn(hwpick_context *context, hwpick_op *op, const struct matcher *matcher,
                              const struct options *options)
{
    struct walk walk = {
        .matcher = matcher, .run_job = run_learning, .user = op, .list_files = true};
    enum exit_status result = *options->paths ? walk_paths(&walk, options) : FINE;
    if (walk.bytes > 0 && hwpick_profile_save(context, NULL) != HWPICK_OK)
        print_log(NULL, HWPICK_LOG_WARNING, hwpick_last_error());
    if (!options->routes)
        return result;
    struct hwpick_live_totals totals = {.struct_size = sizeof totals};
    if (routes_print(op, matcher->pattern_count, job_bytes(options)) ||
        hwpick_op_live_totals(op, &totals))
        return give_up(hwpick_last_error());
    printf("timed %" PRIu64 " jobs, of which %" PRIu64 " were trials\n", totals.timed_calls,
           totals.trials);
    return result;
}

static enum exit_status compare(hwpick_op *op, const struct matcher *matcher,
                                const struct options *options)
{
    struct comparison *comparison = comparison_create(op, job_bytes(options));
    if (!comparison)
        return give_up("out of memory");
    struct walk walk = {.matcher = matcher, .run_job = comparison_add, .user = comparison};
    enum exit_status result = walk_paths(&walk, options);
    if (!comparison_finish(comparison)) {
        fputs("scan: the variants' counts differ\n", stderr);
        result = COUNTS_DIFFER;
    }
    comparison_destroy(comparison);
    return result;
}

static enum exit_status sweep(hwpick_op *op, const struct options *options)
{
    const char *error = NULL;
    if (sweep_print(op, job_bytes(options), options->drivers, &error))
        return FINE;
    return error ? give_up(error) : COUNTS_DIFFER;
}

static enum exit_status route(hwpick_op *op, const struct matcher *matcher,
                              const struct options *options)
{
    if (options->routes && routes_print(op, matcher->pattern_count, job_bytes(options)))
        return give_up(hwpick_last_error());
    enum exit_status result = options->sweep ? sweep(op, options) : FINE;
    if (result != FINE || !*options->paths)
        return result;
    return (options->compare ? compare : scan)(op, matcher, options);
}

static enum exit_status run(const struct options *options)
{
    if (options->help) {
        fputs(usage, stdout);
        return FINE;
    }
    struct matcher *matcher = matcher_create(options->patterns.patterns, options->patterns.count);
    if (!matcher)
        return give_up("out of memory");
    hwpick_context *context;
    hwpick_op *op;
    enum exit_status result;
    if (start(&context, &op, options) != HWPICK_OK)
        result = give_up(hwpick_last_error());
    else if (options->calibrate == LIVE)
        result = learn(context, op, matcher, options);
    else
        result = route(op, matcher, options);
    hwpick_close(context);
    matcher_destroy(matcher);
    return result;
}

int main(int argc, char **argv)
{
    struct options options = {0};
    enum exit_status result = parse_options(&options, argc, argv) ? run(&options) : BAD_USAGE;
    patterns_release(&options.patterns);
    if (fflush(stdout) != 0 || ferror(stdout))
        result = give_up("cannot write the results");
    return (int)result;
}
