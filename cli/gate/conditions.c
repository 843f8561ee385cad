#include "gate/conditions.h"

#include "base/file.h"
#include "common/process.h"

#include <math.h>
#include <string.h>

enum { MAX_FILE_BYTES = 4 << 20, STEAL_COLUMN = 8 };

/* The words that follow `key` on its line. Empty if there is no such file or line. */
static struct hwpick__span find_line(const struct hwpick__buffer *file, const char *key)
{
    struct hwpick__span rest = hwpick__span_of(file->text), line;
    while (hwpick__span_next(&rest, '\n', &line))
        if (hwpick__span_skip(&line, key))
            return line;
    return rest;
}

static double take_number(struct hwpick__span *line)
{
    struct hwpick__span word;
    double number;
    return hwpick__span_word(line, &word) && number_parse(word, &number) ? number : (double)NAN;
}

static struct hwpick__buffer read_or_empty(const char *path)
{
    struct hwpick__buffer file = {0};
    if (hwpick__file_read(path, MAX_FILE_BYTES, &file) != HWPICK_OK)
        hwpick__buffer_release(&file);
    return file;
}

static double share(double part, double whole)
{
    return whole > 0 && part >= 0 && part <= whole ? round(part / whole * 1e4) / 1e4 : (double)NAN;
}

static double read_steal(void)
{
    struct hwpick__buffer file = read_or_empty("/proc/stat");
    struct hwpick__span line = find_line(&file, "cpu ");
    double total = 0, ticks = 0;
    for (int column = 0; column < STEAL_COLUMN; column++) {
        ticks = take_number(&line);
        total += ticks;
    }
    hwpick__buffer_release(&file);
    return share(ticks, total);
}

/* Inside a container, which is where quotas are met, the root is the container's own group. */
static double read_throttled(const char *path)
{
    struct hwpick__buffer file = read_or_empty(path);
    struct hwpick__span periods = find_line(&file, "nr_periods ");
    struct hwpick__span throttled = find_line(&file, "nr_throttled ");
    double result = share(take_number(&throttled), take_number(&periods));
    hwpick__buffer_release(&file);
    return result;
}

void conditions_read(struct fingerprint *fingerprint)
{
    double load;
    if (isnan(fingerprint->load) && getloadavg(&load, 1) == 1)
        fingerprint->load = round(load * 100) / 100;
    if (isnan(fingerprint->steal))
        fingerprint->steal = read_steal();
    if (isnan(fingerprint->throttled))
        fingerprint->throttled = read_throttled("/sys/fs/cgroup/cpu.stat");
    if (isnan(fingerprint->throttled))
        fingerprint->throttled = read_throttled("/sys/fs/cgroup/cpu/cpu.stat");
}

hwpick_status conditions_commit(struct hwpick__arena *arena, const char **out)
{
    *out = NULL;
    struct process *git = hwpick__arena_alloc(arena, 1, sizeof *git);
    if (!git)
        return HWPICK_ERR_NO_MEMORY;
    git->argv = (const char *const[]){"git", "rev-parse", "--verify", "HEAD", NULL};
    git->timeout_ns = 5000 * HWPICK_MS;
    hwpick_status status = process_run(git);
    if (status == HWPICK_ERR_WORKLOAD)
        return HWPICK_OK;
    if (status != HWPICK_OK)
        return HWPICK__FAIL(status, "git %s", hwpick_last_error());
    struct hwpick__span id = hwpick__span_trim((struct hwpick__span){git->out.tail, git->out.len});
    *out = hwpick__arena_strndup(arena, id.at, id.len);
    return *out ? HWPICK_OK : HWPICK_ERR_NO_MEMORY;
}
