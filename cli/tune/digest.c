#include "digest.h"

#include "base/file.h"
#include "base/hash.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#if defined(__APPLE__)
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#endif

enum { MOST_READ_BYTES = 256 << 20 };

static uint64_t mix(uint64_t hash, uint64_t number)
{
    hash = (hash ^ number) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

static _Thread_local struct {
    int error;
    char path[NAME_BYTES];
} trouble;

bool digest_probed(bool worked, const char *path)
{
    if (!worked && !trouble.error &&
        (errno == EIO || errno == ENOMEM || errno == ESTALE || errno == ETIMEDOUT)) {
        trouble.error = errno;
        snprintf(trouble.path, sizeof trouble.path, "%s", path);
    }
    return worked;
}

hwpick_status digest_trouble(void)
{
    int error = trouble.error;
    trouble.error = 0;
    return error ? hwpick__fail_errno(error, "examine", trouble.path) : HWPICK_OK;
}

bool digest_examine(const char *path, struct stat *about)
{
    return digest_probed(stat(path, about) == 0, path) && S_ISREG(about->st_mode);
}

static uint64_t size_and_date(const struct stat *about)
{
    uint64_t hash = mix(HWPICK__HASH_START, (uint64_t)about->st_size);
    return mix(mix(hash, (uint64_t)about->st_mtim.tv_sec), (uint64_t)about->st_mtim.tv_nsec);
}

uint64_t digest_stamp(const struct stat *about)
{
    uint64_t hash = mix(size_and_date(about), (uint64_t)about->st_ino);
    return mix(mix(hash, (uint64_t)about->st_ctim.tv_sec), (uint64_t)about->st_ctim.tv_nsec);
}

static hwpick_status digest_contents(const struct hwpick__file *file, uint64_t *out)
{
    uint64_t chunk[4096];
    *out = mix(HWPICK__HASH_START, file->bytes);
    for (uint64_t at = 0; at < file->bytes; at += sizeof chunk) {
        size_t len = file->bytes - at < sizeof chunk ? (size_t)(file->bytes - at) : sizeof chunk;
        size_t count = (len + sizeof *chunk - 1) / sizeof *chunk;
        chunk[count - 1] = 0;
        hwpick_status status = hwpick__file_read_at(file, at, (char *)chunk, len);
        if (status != HWPICK_OK)
            return status;
        for (size_t i = 0; i < count; i++)
            *out = mix(*out, chunk[i]);
    }
    return HWPICK_OK;
}

hwpick_status digest_file(const char *path, const struct stat *about, uint64_t *out)
{
    *out = size_and_date(about);
    if (about->st_size > MOST_READ_BYTES || !digest_probed(access(path, R_OK) == 0, path))
        return HWPICK_OK;
    struct hwpick__file file;
    hwpick_status status = hwpick__file_open(&file, path);
    if (status == HWPICK_OK) {
        status = digest_contents(&file, out);
        hwpick__file_close(&file);
    }
    /* One that is being rewritten has changed, whatever it holds. */
    struct stat now;
    bool is_steady = digest_examine(path, &now) && digest_stamp(&now) == digest_stamp(about);
    return is_steady ? status : HWPICK_OK;
}

hwpick_status digest_programs(struct words command, uint64_t *out)
{
    *out = 0;
    for (size_t i = 0; i < command.count; i++) {
        struct hwpick__span rest = hwpick__span_of(command.items[i]);
        for (char name[NAME_BYTES]; next_name(&rest, name);) {
            struct stat about;
            uint64_t digest;
            if (!digest_examine(name, &about) || !(about.st_mode & S_IXUSR))
                continue;
            hwpick_status status = digest_file(name, &about, &digest);
            if (status != HWPICK_OK)
                return status;
            *out = mix(*out, digest);
        }
    }
    return digest_trouble();
}

static bool is_in_file_name(char c)
{
    return hwpick__is_alphanumeric(c) || (unsigned char)c >= 0x80 || (c && strchr("./_-+@", c));
}

bool next_name(struct hwpick__span *rest, char name[NAME_BYTES])
{
    while (rest->len) {
        size_t start = 0;
        bool is_written = false;
        for (; start < rest->len && !is_in_file_name(rest->at[start]); start++)
            is_written =
                rest->at[start] == '>' || (is_written && strchr(" \"'", rest->at[start]) != NULL);
        size_t end = start;
        while (end < rest->len && is_in_file_name(rest->at[end]))
            end++;
        struct hwpick__span found = {rest->at + start, end - start};
        *rest = (struct hwpick__span){rest->at + end, rest->len - end};
        if (found.len && found.len < NAME_BYTES && !is_written) {
            snprintf(name, NAME_BYTES, "%.*s", (int)found.len, found.at);
            return true;
        }
    }
    return false;
}
