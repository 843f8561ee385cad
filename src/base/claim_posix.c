#include "base/claim.h"

#if !defined(_WIN32)

#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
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

/* What a claim's name says. */
struct claimant {
    uint64_t host, pid, lease_ms, has_flock;
};

struct claim_attempt {
    struct hwpick__claim *claim;
    struct claimant self;
    char name[HWPICK__CLAIM_NAME_BYTES - sizeof OUSTED_PREFIX];
    bool is_last;
    unsigned idle_polls; /* In a row, that found a folder with no claim in it. */
};

static uint64_t this_host(void)
{
    char name[256] = "";
    gethostname(name, sizeof name - 1);
    return hwpick__hash_add(HWPICK__HASH_START, name, strlen(name)) >> 32;
}

static void name_attempt(struct claim_attempt *attempt)
{
    const struct claimant *self = &attempt->self;
    uint64_t nonce = hwpick__hash_number(hwpick__now_ns(), (uintptr_t)attempt);
    snprintf(attempt->name, sizeof attempt->name, "%u-%u-%u-%u-%" PRIx64, (unsigned)self->host,
             (unsigned)self->pid, (unsigned)self->lease_ms, (unsigned)self->has_flock, nonce);
}

static bool read_claimant(const char *name, struct claimant *out)
{
    uint64_t *fields[] = {&out->host, &out->pid, &out->lease_ms, &out->has_flock};
    struct hwpick__span rest = hwpick__span_of(name), word;
    for (size_t i = 0; i < HWPICK__COUNT(fields); i++)
        if (!hwpick__span_next(&rest, '-', &word) || !hwpick__parse_u64(word, fields[i]))
            return false;
    return out->pid && out->pid <= INT32_MAX && out->lease_ms <= UINT32_MAX;
}

/* Neither a lock on a folder nor a process id means anything on another host. */
static bool has_died(const struct claimant *rival, const struct claimant *self)
{
    if (rival->host != self->host)
        return false;
    if (rival->has_flock)
        return self->has_flock;
    return kill((pid_t)rival->pid, 0) != 0 && errno == ESRCH;
}

static bool are_apart(uint64_t a_ns, uint64_t b_ns, uint64_t limit_ns)
{
    return (a_ns > b_ns ? a_ns - b_ns : b_ns - a_ns) > limit_ns;
}

static bool has_stood_still(const struct claim_attempt *attempt, const struct stat *rival,
                            uint64_t lease_ns)
{
    if (!attempt->is_last && lease_ns < PATIENT_LEASE_NS)
        lease_ns = PATIENT_LEASE_NS;
    uint64_t changed_ns = hwpick__changed_ns(rival);
    if (!are_apart(changed_ns, hwpick__unix_us() * 1000, lease_ns))
        return false;
    /* A server's clock may differ from ours. Touching the folder reads it. */
    struct stat now;
    int fd = attempt->claim->folder_fd;
    return fd < 0 || futimens(fd, NULL) != 0 || fstat(fd, &now) != 0 ||
           are_apart(changed_ns, hwpick__changed_ns(&now), lease_ns);
}

/* Whether the claim of this name is gone, by its owner's doing or by ours. */
static bool outlast_rival(struct claim_attempt *attempt, const char *name)
{
    int fd = attempt->claim->folder_fd;
    struct claimant rival;
    bool is_stated = read_claimant(name, &rival);
    struct stat info;
    if (fstatat(fd, name, &info, AT_SYMLINK_NOFOLLOW) != 0)
        return false;
    if (!(is_stated && has_died(&rival, &attempt->self)) &&
        !has_stood_still(attempt, &info,
                         is_stated ? rival.lease_ms * HWPICK_MS : UNSTATED_LEASE_NS))
        return false;
    char ousted[HWPICK__CLAIM_NAME_BYTES];
    snprintf(ousted, sizeof ousted, OUSTED_PREFIX "%s", attempt->name);
    attempt->idle_polls = HEAD_START_POLLS;
    return renameat(fd, name, fd, ousted) == 0;
}

/* One of them is enough to remember that there was any. */
static void note_ousted(struct hwpick__claim *claim, const char *name)
{
    if (!claim->ousted[0])
        snprintf(claim->ousted, sizeof claim->ousted, "%.*s", (int)sizeof claim->ousted - 1, name);
    else if (strcmp(claim->ousted, name) != 0)
        unlinkat(claim->folder_fd, name, 0);
}

/* The following return an errno value, which is EWOULDBLOCK for "try again". */

static int again_if_gone(int error)
{
    return error == ENOENT || error == ESTALE || error == EINTR ? EWOULDBLOCK : error;
}

/* Succeeds if the folder has no claim but this attempt's, if that has been made. Before that it
 * ousts the dead and the stuck. */
static int survey_claims(struct claim_attempt *attempt)
{
    struct hwpick__claim *claim = attempt->claim;
    int fd = openat(claim->folder_fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = fd >= 0 ? fdopendir(fd) : NULL;
    int error = listing ? 0 : errno;
    if (!listing && fd >= 0)
        close(fd);
    if (!listing)
        return again_if_gone(error);
    bool lacks_own = claim->path != NULL, has_rival = false;
    claim->ousted[0] = '\0';
    errno = 0;
    for (const struct dirent *item; (item = readdir(listing)); errno = 0) {
        const char *name = item->d_name;
        if (strcmp(name, attempt->name) == 0)
            lacks_own = false;
        else if (strncmp(name, OUSTED_PREFIX, strlen(OUSTED_PREFIX)) == 0)
            note_ousted(claim, name);
        else if (name[0] != '.') /* NFS keeps a removed file that is open under such a name. */
            has_rival |= claim->path || !outlast_rival(attempt, name);
    }
    error = errno;
    closedir(listing);
    return error ? again_if_gone(error) : has_rival || lacks_own ? EWOULDBLOCK : 0;
}

/* hwpick 0.1 locks a plain file of the folder's name, and leaves it there if it is killed. */
static int clear_plain_lock(struct claim_attempt *attempt)
{
    const char *path = attempt->claim->folder;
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

/* Whoever may replace the target may oust a claim. But in a folder such as /tmp, the owner of ours
 * could swap the contents of a file that they may not replace. */
static int check_folder_rights(const struct hwpick__claim *claim, bool is_ours)
{
    struct stat folder, parent;
    if (fstat(claim->folder_fd, &folder) != 0 || fstatat(claim->folder_fd, "..", &parent, 0) != 0)
        return again_if_gone(errno);
    bool is_guarded = parent.st_mode & S_ISVTX;
    if (is_ours && !is_guarded && (parent.st_mode & ~folder.st_mode & 0777))
        fchmod(claim->folder_fd, (folder.st_mode & 07777) | (parent.st_mode & 0777));
    if (is_ours || !is_guarded || folder.st_uid == geteuid())
        return 0;
    return rmdir(claim->folder) == 0 || errno == ENOENT ? EWOULDBLOCK : EPERM;
}

static int open_claim_folder(struct claim_attempt *attempt, bool *made)
{
    struct hwpick__claim *claim = attempt->claim;
    for (bool cleared = false;; cleared = true) {
        *made = mkdir(claim->folder, 0777) == 0;
        if (!*made && errno != EEXIST)
            return errno == ENOENT ? errno : again_if_gone(errno);
        claim->folder_fd = open(claim->folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        if (claim->folder_fd >= 0)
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

static char *path_in_folder(const struct hwpick__claim *claim, const char *name)
{
    struct hwpick__buffer path = {0};
    hwpick__buffer_printf(&path, "%s/%s", claim->folder, name);
    if (path.failed)
        hwpick__buffer_release(&path);
    return path.text;
}

static int try_claim(struct claim_attempt *attempt, bool *uses_folder)
{
    struct hwpick__claim *claim = attempt->claim;
    int error = open_claim_folder(attempt, uses_folder);
    if (error)
        return error;
    /* It only shows at once that an owner has died, so any failure will do. */
    attempt->self.has_flock = flock(claim->folder_fd, LOCK_EX | LOCK_NB) == 0;
    name_attempt(attempt);
    bool made = *uses_folder;
    error = made ? 0 : survey_claims(attempt);
    attempt->idle_polls = error ? 0 : attempt->idle_polls + 1;
    if (error || (!made && !attempt->is_last && attempt->idle_polls <= HEAD_START_POLLS))
        return error ? error : EWOULDBLOCK;
    *uses_folder = true;
    attempt->idle_polls = 0;
    if ((error = check_folder_rights(claim, made)) != 0)
        return error;
    if (!(claim->path = path_in_folder(claim, attempt->name)))
        return ENOMEM;
    claim->fd = open(claim->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (claim->fd < 0)
        return errno == EACCES && !made && !attempt->is_last ? EWOULDBLOCK : again_if_gone(errno);
    return survey_claims(attempt);
}

static void withdraw_claim(struct hwpick__claim *claim, bool uses_folder)
{
    if (claim->fd >= 0)
        close(claim->fd);
    if (claim->path)
        unlink(claim->path);
    if (uses_folder)
        rmdir(claim->folder);
    if (claim->folder_fd >= 0) {
        /* Closing alone would leave the lock with any child forked in the meantime. */
        flock(claim->folder_fd, LOCK_UN);
        close(claim->folder_fd);
    }
    free(claim->path);
    *claim = (struct hwpick__claim){.folder = claim->folder, .folder_fd = -1, .fd = -1};
}

hwpick_status hwpick__claim_take(struct hwpick__claim *claim, char *folder, uint64_t wait_ns,
                                 uint64_t lease_ns)
{
    *claim = (struct hwpick__claim){.folder = folder, .folder_fd = -1, .fd = -1};
    if (!folder)
        return HWPICK_ERR_NO_MEMORY;
    struct claim_attempt attempt = {
        .claim = claim, .self = {this_host(), (uint64_t)getpid(), lease_ns / HWPICK_MS, 0}};
    for (uint64_t start_ns = hwpick__now_ns();;) {
        attempt.is_last = hwpick__now_ns() - start_ns >= wait_ns;
        bool uses_folder = false;
        int error = try_claim(&attempt, &uses_folder);
        if (!error)
            return HWPICK_OK;
        withdraw_claim(claim, uses_folder);
        if (error != EWOULDBLOCK)
            return hwpick__fail_write(error, "write", folder);
        if (attempt.is_last)
            return HWPICK_ERR_BUSY;
        /* Two that withdrew for each other must not come back together. */
        hwpick__sleep_ns(HWPICK_MS / 2 + hwpick__hash_number(hwpick__now_ns(), attempt.self.pid) %
                                             HWPICK_MS);
    }
}

bool hwpick__claim_holds(const struct hwpick__claim *claim)
{
    /* Unlike stat(), this asks an NFS server. */
    int fd = open(claim->path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return errno != ENOENT && errno != ESTALE;
    close(fd);
    return true;
}

void hwpick__claim_release(struct hwpick__claim *claim, bool replaced)
{
    if (claim->path && replaced && claim->ousted[0])
        unlinkat(claim->folder_fd, claim->ousted, 0);
    if (claim->folder)
        withdraw_claim(claim, claim->path != NULL);
    free(claim->folder);
    *claim = (struct hwpick__claim){0};
}

#endif
