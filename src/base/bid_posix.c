#include "base/bid.h"

#if !defined(_WIN32)

#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define OUSTED_PREFIX "ousted-"
/* Whoever has time left waits at least this long, since a busy disk can take it for one fsync(). */
#define PATIENT_LEASE_NS (2000 * HWPICK_MS)
/* For a name that says nothing. */
#define UNSTATED_LEASE_NS (100 * HWPICK_MS)
/* mkdir() is atomic where listings lag, as on NFS, so the folder's maker gets a head start. */
enum { HEAD_START_POLLS = 8 };

/* What a bid's name says. */
struct bidder {
    struct hwpick__process process;
    uint64_t lease_ms, has_flock;
};

struct bid_attempt {
    struct hwpick__bid *bid;
    struct bidder self;
    char name[HWPICK__BID_NAME_BYTES - sizeof OUSTED_PREFIX];
    bool is_last;
    unsigned idle_polls; /* In a row, that found a folder with no bid in it. */
};

static void name_attempt(struct bid_attempt *attempt)
{
    const struct bidder *self = &attempt->self;
    uint64_t nonce = hwpick__hash_number(hwpick__now_ns(), (uintptr_t)attempt);
    snprintf(attempt->name, sizeof attempt->name, "%" PRIu64 "-%" PRIu64 "-%u-%u-%u-%" PRIx64,
             self->process.system, self->process.space, (unsigned)self->process.id,
             (unsigned)self->lease_ms, (unsigned)self->has_flock, nonce);
}

static bool read_bidder(const char *name, struct bidder *out)
{
    uint64_t *fields[] = {&out->process.system, &out->process.space, &out->process.id,
                          &out->lease_ms, &out->has_flock};
    struct hwpick__span rest = hwpick__span_of(name), word;
    for (size_t i = 0; i < HWPICK__COUNT(fields); i++)
        if (!hwpick__span_next(&rest, '-', &word) || !hwpick__parse_u64(word, fields[i]))
            return false;
    return out->lease_ms <= UINT32_MAX;
}

static bool is_out_of_action(const struct bidder *rival, const struct bidder *self)
{
    /* In another container only the lock tells. It comes second, as some file systems give one to
     * all who ask, and on another host it means nothing. */
    if (!hwpick__process_is_near(&self->process, &rival->process))
        return rival->process.system == self->process.system && rival->has_flock && self->has_flock;
    enum hwpick__vigour vigour = hwpick__process_vigour(&rival->process);
    /* One that a throttle stops again and again comes back with a longer lease. */
    return vigour == HWPICK__PROCESS_DEAD ||
           (vigour == HWPICK__PROCESS_STOPPED && rival->lease_ms * HWPICK_MS <= PATIENT_LEASE_NS);
}

static bool are_apart(uint64_t a_ns, uint64_t b_ns, uint64_t limit_ns)
{
    return (a_ns > b_ns ? a_ns - b_ns : b_ns - a_ns) > limit_ns;
}

static bool has_stood_still(const struct bid_attempt *attempt, const struct stat *rival,
                            uint64_t lease_ns)
{
    if (!attempt->is_last && lease_ns < PATIENT_LEASE_NS)
        lease_ns = PATIENT_LEASE_NS;
    uint64_t changed_ns = hwpick__changed_ns(rival);
    if (!are_apart(changed_ns, hwpick__unix_us() * 1000, lease_ns))
        return false;
    /* A server's clock may differ from ours. Touching the folder reads it. */
    struct stat now;
    int fd = attempt->bid->folder_fd;
    return fd < 0 || futimens(fd, NULL) != 0 || fstat(fd, &now) != 0 ||
           are_apart(changed_ns, hwpick__changed_ns(&now), lease_ns);
}

/* Whether the bid of this name is gone, by its owner's doing or by ours. */
static bool outlast_rival(struct bid_attempt *attempt, const char *name)
{
    int fd = attempt->bid->folder_fd;
    struct bidder rival = {0};
    bool is_stated = read_bidder(name, &rival);
    struct stat info;
    if (fstatat(fd, name, &info, AT_SYMLINK_NOFOLLOW) != 0)
        return false;
    if (!(is_stated && is_out_of_action(&rival, &attempt->self)) &&
        !has_stood_still(attempt, &info,
                         is_stated ? rival.lease_ms * HWPICK_MS : UNSTATED_LEASE_NS))
        return false;
    char ousted[HWPICK__BID_NAME_BYTES];
    snprintf(ousted, sizeof ousted, OUSTED_PREFIX "%s", attempt->name);
    attempt->idle_polls = HEAD_START_POLLS;
    return renameat(fd, name, fd, ousted) == 0;
}

/* One of them is enough to remember that there was any. */
static void note_ousted(struct hwpick__bid *bid, const char *name)
{
    if (!bid->ousted[0])
        snprintf(bid->ousted, sizeof bid->ousted, "%.*s", (int)sizeof bid->ousted - 1, name);
    else if (strcmp(bid->ousted, name) != 0)
        unlinkat(bid->folder_fd, name, 0);
}

/* The following return an errno value, which is EWOULDBLOCK for "try again". */

static int again_if_gone(int error)
{
    return error == ENOENT || error == ESTALE || error == EINTR ? EWOULDBLOCK : error;
}

/* Succeeds if the folder has no bid but this attempt's, if that has been made. Before that it
 * ousts the dead and the stuck. */
static int survey_bids(struct bid_attempt *attempt)
{
    struct hwpick__bid *bid = attempt->bid;
    int fd = openat(bid->folder_fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = fd >= 0 ? fdopendir(fd) : NULL;
    int error = listing ? 0 : errno;
    if (!listing && fd >= 0)
        close(fd);
    if (!listing)
        return again_if_gone(error);
    bool lacks_own = bid->path != NULL, has_rival = false;
    bid->ousted[0] = '\0';
    errno = 0;
    for (const struct dirent *item; (item = readdir(listing)); errno = 0) {
        const char *name = item->d_name;
        if (strcmp(name, attempt->name) == 0)
            lacks_own = false;
        else if (strncmp(name, OUSTED_PREFIX, strlen(OUSTED_PREFIX)) == 0)
            note_ousted(bid, name);
        else if (name[0] != '.') /* NFS keeps a removed file that is open under such a name. */
            has_rival |= bid->path || !outlast_rival(attempt, name);
    }
    error = errno;
    closedir(listing);
    return error ? again_if_gone(error) : has_rival || lacks_own ? EWOULDBLOCK : 0;
}

/* hwpick 0.1 locks a plain file of the folder's name, and leaves it there if it is killed. */
static int clear_plain_lock(struct bid_attempt *attempt)
{
    const char *path = attempt->bid->folder;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    struct stat info;
    if (fd < 0)
        return again_if_gone(errno);
    int error = fstat(fd, &info) == 0 ? 0 : errno;
    if (!error && !S_ISDIR(info.st_mode)) {
        if (flock(fd, LOCK_EX | LOCK_NB) != 0 &&
            !has_stood_still(attempt, &info, UNSTATED_LEASE_NS))
            error = EWOULDBLOCK;
        else if (unlink(path) != 0 && lstat(path, &info) == 0 && !S_ISDIR(info.st_mode))
            error = EPERM;
    }
    close(fd);
    return error;
}

/* Whoever may replace the target may oust a bid. But in a folder such as /tmp, the owner of ours
 * could swap the contents of a file that they may not replace. */
static int check_folder_rights(const struct hwpick__bid *bid, bool is_ours)
{
    struct stat folder, parent;
    if (fstat(bid->folder_fd, &folder) != 0 || fstatat(bid->folder_fd, "..", &parent, 0) != 0)
        return again_if_gone(errno);
    bool is_guarded = parent.st_mode & S_ISVTX;
    if (is_ours && !is_guarded && (parent.st_mode & ~folder.st_mode & 0777))
        fchmod(bid->folder_fd, (folder.st_mode & 07777) | (parent.st_mode & 0777));
    if (is_ours || !is_guarded || folder.st_uid == geteuid())
        return 0;
    return rmdir(bid->folder) == 0 || errno == ENOENT ? EWOULDBLOCK : EPERM;
}

static int open_bid_folder(struct bid_attempt *attempt, bool *made)
{
    struct hwpick__bid *bid = attempt->bid;
    for (bool cleared = false;; cleared = true) {
        *made = mkdir(bid->folder, 0777) == 0;
        if (!*made && errno != EEXIST)
            return errno == ENOENT ? errno : again_if_gone(errno);
        bid->folder_fd = open(bid->folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        if (bid->folder_fd >= 0)
            return 0;
        /* Another user's is closed to us until its maker has shared it. */
        if (errno == EACCES && !*made && !attempt->is_last)
            return EWOULDBLOCK;
        if (errno != ENOTDIR)
            return again_if_gone(errno);
        int error = cleared ? EWOULDBLOCK : clear_plain_lock(attempt);
        if (error)
            return error;
    }
}

static char *path_in_folder(const struct hwpick__bid *bid, const char *name)
{
    struct hwpick__buffer path = {0};
    hwpick__buffer_printf(&path, "%s/%s", bid->folder, name);
    if (path.failed)
        hwpick__buffer_release(&path);
    return path.text;
}

static int try_bid(struct bid_attempt *attempt, bool *uses_folder)
{
    struct hwpick__bid *bid = attempt->bid;
    int error = open_bid_folder(attempt, uses_folder);
    if (error)
        return error;
    /* It only shows at once that an owner has died, so any failure will do. */
    attempt->self.has_flock = flock(bid->folder_fd, LOCK_EX | LOCK_NB) == 0;
    name_attempt(attempt);
    bool made = *uses_folder;
    error = made ? 0 : survey_bids(attempt);
    attempt->idle_polls = error ? 0 : attempt->idle_polls + 1;
    if (error || (!made && !attempt->is_last && attempt->idle_polls <= HEAD_START_POLLS))
        return error ? error : EWOULDBLOCK;
    *uses_folder = true;
    attempt->idle_polls = 0;
    if ((error = check_folder_rights(bid, made)) != 0)
        return error;
    if (!(bid->path = path_in_folder(bid, attempt->name)))
        return ENOMEM;
    bid->fd = open(bid->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (bid->fd < 0)
        return errno == EACCES && !made && !attempt->is_last ? EWOULDBLOCK : again_if_gone(errno);
    return survey_bids(attempt);
}

static void withdraw_bid(struct hwpick__bid *bid, bool uses_folder)
{
    if (bid->fd >= 0)
        close(bid->fd);
    if (bid->path)
        unlink(bid->path);
    if (uses_folder)
        rmdir(bid->folder);
    if (bid->folder_fd >= 0) {
        /* Closing alone would leave the lock with any child forked in the meantime. */
        flock(bid->folder_fd, LOCK_UN);
        close(bid->folder_fd);
    }
    free(bid->path);
    *bid = (struct hwpick__bid){.folder = bid->folder, .folder_fd = -1, .fd = -1};
}

hwpick_status hwpick__bid_take(struct hwpick__bid *bid, char *folder, uint64_t wait_ns,
                               uint64_t lease_ns)
{
    *bid = (struct hwpick__bid){.folder = folder, .folder_fd = -1, .fd = -1};
    if (!folder)
        return HWPICK_ERR_NO_MEMORY;
    struct bid_attempt attempt = {.bid = bid,
                                  .self = {hwpick__process_self(), lease_ns / HWPICK_MS, 0}};
    for (uint64_t start_ns = hwpick__now_ns();;) {
        attempt.is_last = hwpick__now_ns() - start_ns >= wait_ns;
        bool uses_folder = false;
        int error = try_bid(&attempt, &uses_folder);
        if (!error)
            return HWPICK_OK;
        withdraw_bid(bid, uses_folder);
        if (error != EWOULDBLOCK)
            return hwpick__fail_write(error, "write", folder);
        if (attempt.is_last)
            return HWPICK_ERR_BUSY;
        /* Two that withdrew for each other must not come back together. */
        hwpick__sleep_ns(HWPICK_MS / 2 +
                         hwpick__hash_number(hwpick__now_ns(), attempt.self.process.id) %
                             HWPICK_MS);
    }
}

bool hwpick__bid_holds(const struct hwpick__bid *bid)
{
    /* Unlike stat(), this asks an NFS server. */
    int fd = open(bid->path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return errno != ENOENT && errno != ESTALE;
    close(fd);
    return true;
}

void hwpick__bid_release(struct hwpick__bid *bid, bool replaced)
{
    if (bid->path && replaced && bid->ousted[0])
        unlinkat(bid->folder_fd, bid->ousted, 0);
    if (bid->folder)
        withdraw_bid(bid, bid->path != NULL);
    free(bid->folder);
    *bid = (struct hwpick__bid){0};
}

#endif
