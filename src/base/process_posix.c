#include "base/process.h"

#if !defined(_WIN32)

#include "base/hash.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

uint32_t hwpick__process_id(void)
{
    return (uint32_t)getpid();
}

uintptr_t hwpick__thread_id(void)
{
    return (uintptr_t)pthread_self();
}

static uint64_t hash_host_name(void)
{
    char name[256] = "";
    gethostname(name, sizeof name - 1);
    return hwpick__hash_add(HWPICK__HASH_START, name, strlen(name));
}

static bool is_gone(const struct hwpick__process *other)
{
    return kill((pid_t)other->id, 0) != 0 && errno == ESRCH;
}

#if defined(__linux__)

enum { PROC_TEXT_BYTES = 512, PID_BITS = 22, MOST_GENERATIONS = 64 };

static struct hwpick__span read_proc(const char *path, char text[PROC_TEXT_BYTES])
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = fd >= 0 ? read(fd, text, PROC_TEXT_BYTES - 1) : 0;
    if (fd >= 0)
        close(fd);
    text[got > 0 ? got : 0] = '\0';
    return hwpick__span_of(text);
}

/* Counts from 1, and gives 0 if there is none. */
static uint64_t nth_number(struct hwpick__span text, int nth)
{
    struct hwpick__span word = {0};
    while (nth > 0 && hwpick__span_word(&text, &word))
        nth--;
    uint64_t number;
    return !nth && hwpick__parse_u64(word, &number) ? number : 0;
}

/* Birth is dated in ticks of 10 ms. Within one, process ids give the order. */
static uint64_t birth_moment(uint64_t tick, uint64_t id)
{
    return tick << PID_BITS | id;
}

struct proc_stat {
    char state; /* 0: it cannot be read. */
    uint64_t parent, threads, birth;
};

/* The fields are numbered as in proc_pid_stat(5). The second is a name, which may hold anything. */
static struct proc_stat read_proc_stat(uint64_t id)
{
    char path[32], text[PROC_TEXT_BYTES];
    snprintf(path, sizeof path, "/proc/%u/stat", (unsigned)id);
    const char *name_end = strrchr(read_proc(path, text).at, ')');
    if (!name_end || !name_end[1])
        return (struct proc_stat){0};
    struct hwpick__span rest = hwpick__span_of(name_end + 1);
    return (struct proc_stat){name_end[2], nth_number(rest, 4 - 2), nth_number(rest, 20 - 2),
                              birth_moment(nth_number(rest, 22 - 2), id)};
}

static uint64_t moment_now(void)
{
    char text[PROC_TEXT_BYTES];
    struct timespec now;
    if (clock_gettime(CLOCK_BOOTTIME, &now) != 0)
        return 0;
    uint64_t hertz = (uint64_t)sysconf(_SC_CLK_TCK);
    uint64_t tick = (uint64_t)now.tv_sec * hertz + (uint64_t)now.tv_nsec * hertz / 1000000000;
    /* The last field is the id that was last given out. */
    return birth_moment(tick, nth_number(read_proc("/proc/loadavg", text), 5));
}

struct hwpick__process hwpick__process_self(void)
{
    char text[PROC_TEXT_BYTES];
    struct hwpick__span boot = read_proc("/proc/sys/kernel/random/boot_id", text);
    struct hwpick__process self = {
        .system =
            boot.len ? hwpick__hash_add(HWPICK__HASH_START, boot.at, boot.len) : hash_host_name(),
        .id = hwpick__process_id(),
        .moment = moment_now(),
    };
    /* A /proc that was mounted outside this namespace has other processes under our ids. */
    struct stat space;
    ssize_t len = readlink("/proc/self", text, sizeof text);
    if (len > 0 && nth_number((struct hwpick__span){text, (size_t)len}, 1) == self.id)
        self.space = stat("/proc/self/ns/pid", &space) == 0 ? (uint64_t)space.st_ino : 1;
    return self;
}

enum hwpick__vigour hwpick__process_vigour(const struct hwpick__process *other)
{
    struct proc_stat found = read_proc_stat(other->id);
    if (!found.state)
        return is_gone(other) ? HWPICK__PROCESS_DEAD : HWPICK__PROCESS_RUNNING;
    /* A process whose first thread has ended shows as a zombie while the others run. */
    if (found.state == 'Z' && found.threads <= 1)
        return HWPICK__PROCESS_DEAD;
    return found.state == 'T'   ? HWPICK__PROCESS_STOPPED
           : found.state == 't' ? HWPICK__PROCESS_TRACED
                                : HWPICK__PROCESS_RUNNING;
}

enum hwpick__kinship hwpick__process_kinship(const struct hwpick__process *other)
{
    uint64_t id = hwpick__process_id();
    if (id == other->id)
        return HWPICK__KIN_SELF;
    for (int i = 0; id && i < MOST_GENERATIONS; i++) {
        struct proc_stat line = read_proc_stat(id);
        if (line.parent == other->id)
            return line.birth > other->moment ? HWPICK__KIN_STARTED_US : HWPICK__KIN_ANCESTOR;
        id = line.parent;
    }
    return HWPICK__KIN_NONE;
}

#else

struct hwpick__process hwpick__process_self(void)
{
    return (struct hwpick__process){
        .system = hash_host_name(), .space = 1, .id = hwpick__process_id()};
}

enum hwpick__vigour hwpick__process_vigour(const struct hwpick__process *other)
{
    return is_gone(other) ? HWPICK__PROCESS_DEAD : HWPICK__PROCESS_RUNNING;
}

enum hwpick__kinship hwpick__process_kinship(const struct hwpick__process *other)
{
    if (other->id == hwpick__process_id())
        return HWPICK__KIN_SELF;
    return other->id == (uint64_t)getppid() ? HWPICK__KIN_ANCESTOR : HWPICK__KIN_NONE;
}

#endif

#endif
