#include "base/update.h"

#if defined(_WIN32)

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/win32.h"

#include <string.h>

/* A file that is being deleted or replaced refuses to open, just as a forbidden one does. */
#define REFUSAL_PATIENCE_NS (250 * HWPICK_MS)
/* Virus scanners, indexers and editors hold files open in a way that stops their replacement. */
#define REPLACE_PATIENCE_NS (3000 * HWPICK_MS)

/* From <winbase.h>, which hides them when it targets older systems. */
enum { RENAME_INFO_EX = 22, RENAME_REPLACES = 1, RENAME_AS_POSIX_DOES = 2 };
enum { TRANSFER_MAX_BYTES = 1 << 30 };

/* Whether to try again, after a pause. */
static bool pause_for_others(uint64_t start_ns, uint64_t patience_ns)
{
    if (hwpick__now_ns() - start_ns >= patience_ns)
        return false;
    hwpick__sleep_ns(HWPICK_MS);
    return true;
}

static bool is_refusal(DWORD error)
{
    return error == ERROR_ACCESS_DENIED || error == ERROR_SHARING_VIOLATION;
}

/* These two return a GetLastError() value. */

/* Folders open too, so that a message can call them that. */
static DWORD open_to_read(const char *path, hwpick__descriptor *fd)
{
    *fd = -1;
    wchar_t *wide = hwpick__widen_path(path);
    if (!wide)
        return GetLastError();
    uint64_t start_ns = hwpick__now_ns();
    DWORD error;
    do
        error = hwpick__open_wide(wide, GENERIC_READ, HWPICK__SHARE_WITH_ALL, OPEN_EXISTING,
                                  FILE_FLAG_BACKUP_SEMANTICS, fd);
    while (is_refusal(error) && pause_for_others(start_ns, REFUSAL_PATIENCE_NS));
    free(wide);
    return error;
}

/* `place` may be NULL. The end of a file or a pipe is no error. */
static DWORD read_some(hwpick__descriptor fd, char *out, size_t len, OVERLAPPED *place, DWORD *got)
{
    DWORD wanted = len < TRANSFER_MAX_BYTES ? (DWORD)len : TRANSFER_MAX_BYTES;
    DWORD error = ReadFile(hwpick__handle_of(fd), out, wanted, got, place) ? 0 : GetLastError();
    return error == ERROR_HANDLE_EOF || error == ERROR_BROKEN_PIPE ? 0 : error;
}

static bool is_open_folder(hwpick__descriptor fd)
{
    FILE_STANDARD_INFO info;
    return GetFileInformationByHandleEx(hwpick__handle_of(fd), FileStandardInfo, &info,
                                        sizeof info) &&
           info.Directory;
}

static hwpick_status open_unless_folder(struct hwpick__file *file, const char *path)
{
    *file = (struct hwpick__file){.path = path};
    DWORD error = open_to_read(path, &file->fd);
    if (error)
        return hwpick__fail_win32(error, "open", path);
    if (!is_open_folder(file->fd))
        return HWPICK_OK;
    hwpick__file_close(file);
    return HWPICK__FAIL(HWPICK_ERR_IO, "cannot read %s: it is a folder", path);
}

hwpick_status hwpick__file_read(const char *path, size_t max_bytes, struct hwpick__buffer *out)
{
    struct hwpick__file file;
    hwpick_status status = open_unless_folder(&file, path);
    size_t start = out->len;
    for (DWORD got = 1; status == HWPICK_OK && got;) {
        char chunk[4096];
        DWORD error = read_some(file.fd, chunk, sizeof chunk, NULL, &got);
        status = error ? hwpick__fail_win32(error, "read", path)
                       : hwpick__file_took(out, start, max_bytes, path, chunk, got);
    }
    hwpick__file_close(&file);
    return status;
}

hwpick_status hwpick__file_open(struct hwpick__file *file, const char *path)
{
    hwpick_status status = open_unless_folder(file, path);
    if (status != HWPICK_OK || hwpick__span_is_nocase(hwpick__span_of(path), "nul"))
        return status;
    BY_HANDLE_FILE_INFORMATION info = {0};
    if (GetFileType(hwpick__handle_of(file->fd)) != FILE_TYPE_DISK)
        status = HWPICK__FAIL(HWPICK_ERR_IO, "cannot read %s: it is not a regular file", path);
    else if (!GetFileInformationByHandle(hwpick__handle_of(file->fd), &info))
        status = hwpick__fail_win32(GetLastError(), "read", path);
    const FILETIME *changed = &info.ftLastWriteTime;
    file->bytes = (uint64_t)info.nFileSizeHigh << 32 | info.nFileSizeLow;
    file->id = (uint64_t)info.nFileIndexHigh << 32 | info.nFileIndexLow;
    file->changed_ns = 100 * ((uint64_t)changed->dwHighDateTime << 32 | changed->dwLowDateTime);
    if (status != HWPICK_OK)
        hwpick__file_close(file);
    return status;
}

hwpick_status hwpick__file_read_at(const struct hwpick__file *file, uint64_t offset, char *out,
                                   size_t len)
{
    DWORD got = 0;
    for (size_t done = 0; done < len; done += got) {
        OVERLAPPED place = {0};
        place.Offset = (DWORD)(offset + done);
        place.OffsetHigh = (DWORD)((offset + done) >> 32);
        DWORD error = read_some(file->fd, out + done, len - done, &place, &got);
        if (error)
            return hwpick__fail_win32(error, "read", file->path);
        if (!got)
            return HWPICK__FAIL(HWPICK_ERR_IO, "%s shrank while it was read", file->path);
    }
    return HWPICK_OK;
}

static void close_descriptor(hwpick__descriptor *fd)
{
    if (*fd != -1)
        CloseHandle(hwpick__handle_of(*fd));
    *fd = -1;
}

void hwpick__file_close(struct hwpick__file *file)
{
    close_descriptor(&file->fd);
}

/* Works back from the end, which needs no knowledge of where a drive or a share's name stops. */
static DWORD make_folders_above(wchar_t *path)
{
    wchar_t *slash = wcsrchr(path, L'\\');
    if (!slash || slash == path || slash[-1] == L':')
        return 0;
    *slash = L'\0';
    DWORD error = 0;
    if (GetFileAttributesW(path) == INVALID_FILE_ATTRIBUTES) {
        make_folders_above(path);
        error = CreateDirectoryW(path, NULL) ? 0 : GetLastError();
    }
    *slash = L'\\';
    return error == ERROR_ALREADY_EXISTS ? 0 : error;
}

bool hwpick__working_folder(char out[HWPICK__FOLDER_BYTES])
{
    wchar_t wide[HWPICK__FOLDER_BYTES];
    DWORD chars = GetCurrentDirectoryW(HWPICK__FOLDER_BYTES, wide);
    return chars && chars < HWPICK__FOLDER_BYTES &&
           WideCharToMultiByte(CP_UTF8, 0, wide, -1, out, HWPICK__FOLDER_BYTES, NULL, NULL);
}

hwpick_status hwpick__file_make_parents(const char *path)
{
    wchar_t *wide = hwpick__widen_path(path);
    DWORD error = wide ? make_folders_above(wide) : GetLastError();
    free(wide);
    return error ? hwpick__fail_write(error, "create the folder of", path) : HWPICK_OK;
}

static DWORD add_link_target(const wchar_t *link, struct hwpick__buffer *out)
{
    hwpick__descriptor fd;
    DWORD error = hwpick__open_wide(link, 0, HWPICK__SHARE_WITH_ALL, OPEN_EXISTING, 0, &fd);
    if (error)
        return error;
    DWORD room = GetFinalPathNameByHandleW(hwpick__handle_of(fd), NULL, 0, 0) + 1;
    wchar_t *target = hwpick__alloc(room, sizeof *target);
    if (!target)
        error = ERROR_NOT_ENOUGH_MEMORY;
    else if (!GetFinalPathNameByHandleW(hwpick__handle_of(fd), target, room, 0))
        error = GetLastError();
    else
        hwpick__buffer_add_wide(out, target);
    free(target);
    close_descriptor(&fd);
    return error;
}

/* Gives the whole path, so that a change of folder cannot part the lock from its file. */
static hwpick_status resolve_writable(const char *path, struct hwpick__buffer *out)
{
    wchar_t *wide = hwpick__widen_path(path);
    if (!wide)
        return hwpick__fail_write(GetLastError(), "write", path);
    DWORD attributes = GetFileAttributesW(wide);
    attributes = attributes == INVALID_FILE_ATTRIBUTES ? 0 : attributes;
    bool is_device = wcsncmp(wide, L"\\\\.\\", 4) == 0 && !wcsstr(wide, L":\\");
    bool regular =
        !(attributes & FILE_ATTRIBUTE_DIRECTORY) && !is_device && wide[wcslen(wide) - 1] != L'\\';
    DWORD error = attributes & FILE_ATTRIBUTE_READONLY ? ERROR_ACCESS_DENIED : 0;
    if (regular && !error && attributes & FILE_ATTRIBUTE_REPARSE_POINT)
        error = add_link_target(wide, out);
    else
        hwpick__buffer_add_wide(out, wide);
    free(wide);
    if (!regular)
        return HWPICK__FAIL(HWPICK_ERR_IO, "cannot write %s: it is not a regular file", path);
    return error ? hwpick__fail_write(error, "write", path) : HWPICK_OK;
}

/* The temporary file doubles as the lock: Windows lets only one writer have it open, and it stays
 * open until it has taken the file's place. A killed update leaves only what the next reuses. */
static hwpick_status update_take_turn(struct hwpick__update *update, const char *path,
                                      uint64_t wait_ns)
{
    wchar_t *temp = hwpick__widen_path(update->temp_path);
    if (!temp)
        return hwpick__fail_write(GetLastError(), "write", path);
    uint64_t start_ns = hwpick__now_ns();
    uint64_t held_ns = start_ns; /* When another writer was last seen to hold it. */
    DWORD error;
    do {
        error = hwpick__open_wide(temp, GENERIC_WRITE | DELETE, FILE_SHARE_READ, OPEN_ALWAYS,
                                  FILE_FLAG_OPEN_REPARSE_POINT, &update->fd);
        held_ns = error == ERROR_SHARING_VIOLATION ? hwpick__now_ns() : held_ns;
    } while (error == ERROR_SHARING_VIOLATION
                 ? pause_for_others(start_ns, wait_ns)
                 : is_refusal(error) && pause_for_others(held_ns, REFUSAL_PATIENCE_NS));
    free(temp);
    if (error == ERROR_SHARING_VIOLATION)
        return HWPICK__FAIL(HWPICK_ERR_BUSY, "another process is writing %s", path);
    return error ? hwpick__fail_write(error, "write", update->temp_path) : HWPICK_OK;
}

hwpick_status hwpick__update_lease(struct hwpick__update *update, const char *path,
                                   uint64_t wait_ns, uint64_t lease_ns)
{
    (void)lease_ns;
    struct hwpick__buffer name = {0};
    hwpick_status status = resolve_writable(path, &name);
    *update =
        (struct hwpick__update){.path = hwpick__strdup(name.text), .may_append = true, .fd = -1};
    hwpick__buffer_puts(&name, HWPICK__UPDATE_SUFFIX);
    update->temp_path = name.text;
    if (status == HWPICK_OK && (name.failed || !update->path))
        status = HWPICK_ERR_NO_MEMORY;
    if (status == HWPICK_OK)
        status = hwpick__file_make_parents(update->path);
    return status == HWPICK_OK ? update_take_turn(update, path, wait_ns) : status;
}

static DWORD write_through(HANDLE file, const char *text, size_t len)
{
    DWORD put = 0;
    for (size_t done = 0; done < len; done += put) {
        size_t wanted = len - done < TRANSFER_MAX_BYTES ? len - done : TRANSFER_MAX_BYTES;
        if (!WriteFile(file, text + done, (DWORD)wanted, &put, NULL))
            return GetLastError();
    }
    return SetEndOfFile(file) && FlushFileBuffers(file) ? 0 : GetLastError();
}

/* Where that fails, as it does on FAT, the new file has its folder's permissions. */
static void keep_access_list(const wchar_t *old, const wchar_t *fresh)
{
    typedef BOOL WINAPI get_fn(LPCWSTR, SECURITY_INFORMATION, void *, DWORD, DWORD *);
    typedef BOOL WINAPI set_fn(LPCWSTR, SECURITY_INFORMATION, void *);
    get_fn *get = (get_fn *)hwpick__system_function("GetFileSecurityW");
    set_fn *set = (set_fn *)hwpick__system_function("SetFileSecurityW");
    uint64_t descriptor[1024];
    DWORD bytes;
    if (get && set && get(old, DACL_SECURITY_INFORMATION, descriptor, sizeof descriptor, &bytes))
        set(fresh, DACL_SECURITY_INFORMATION, descriptor);
}

/* NTFS can replace a file that is open for reading. Elsewhere its readers must finish first. */
static DWORD rename_over(HANDLE file, const wchar_t *path)
{
    struct rename_info {
        DWORD flags; /* To older systems its low byte is a BOOLEAN: whether to replace. */
        HANDLE folder;
        DWORD name_bytes;
        wchar_t name[1];
    };
    size_t name_bytes = wcslen(path) * sizeof *path;
    DWORD bytes = (DWORD)(sizeof(struct rename_info) + name_bytes);
    struct rename_info *info = hwpick__alloc(1, bytes);
    if (!info)
        return ERROR_NOT_ENOUGH_MEMORY;
    info->name_bytes = (DWORD)name_bytes;
    memcpy((char *)info + offsetof(struct rename_info, name), path, name_bytes);
    uint64_t start_ns = hwpick__now_ns();
    DWORD error;
    do {
        info->flags = RENAME_REPLACES | RENAME_AS_POSIX_DOES;
        bool done = SetFileInformationByHandle(file, (FILE_INFO_BY_HANDLE_CLASS)RENAME_INFO_EX,
                                               info, bytes);
        info->flags = RENAME_REPLACES;
        done = done || SetFileInformationByHandle(file, FileRenameInfo, info, bytes);
        error = done ? 0 : GetLastError();
    } while (is_refusal(error) && pause_for_others(start_ns, REPLACE_PATIENCE_NS));
    free(info);
    return error;
}

hwpick_status hwpick__update_commit(struct hwpick__update *update, const char *text, size_t len)
{
    wchar_t *path = hwpick__widen_path(update->path);
    wchar_t *temp = path ? hwpick__widen_path(update->temp_path) : NULL;
    DWORD error = temp ? 0 : GetLastError();
    const char *verb = "write";
    if (temp) {
        keep_access_list(path, temp);
        error = write_through(hwpick__handle_of(update->fd), text, len);
    }
    if (temp && !error) {
        verb = "replace";
        error = rename_over(hwpick__handle_of(update->fd), path);
    }
    free(temp);
    free(path);
    if (error)
        return hwpick__fail_write(error, verb, update->path);
    close_descriptor(&update->fd);
    return HWPICK_OK;
}

hwpick_status hwpick__update_append(struct hwpick__update *update, uint64_t offset,
                                    const char *text, size_t len)
{
    wchar_t *path = hwpick__widen_path(update->path);
    if (!path)
        return hwpick__fail_write(GetLastError(), "write", update->path);
    hwpick__descriptor fd;
    uint64_t start_ns = hwpick__now_ns();
    DWORD error;
    do
        error =
            hwpick__open_wide(path, GENERIC_WRITE, HWPICK__SHARE_WITH_ALL, OPEN_EXISTING, 0, &fd);
    while (is_refusal(error) && pause_for_others(start_ns, REPLACE_PATIENCE_NS));
    free(path);
    LARGE_INTEGER end = {.QuadPart = 0};
    if (!error && !SetFilePointerEx(hwpick__handle_of(fd), end, &end, FILE_END))
        error = GetLastError();
    bool has_changed = !error && (uint64_t)end.QuadPart != offset;
    if (!error && !has_changed)
        error = write_through(hwpick__handle_of(fd), text, len);
    close_descriptor(&fd);
    if (has_changed)
        return HWPICK__FAIL(HWPICK_ERR_BUSY, "another process is writing %s", update->path);
    return error ? hwpick__fail_write(error, "write", update->path) : HWPICK_OK;
}

hwpick_status hwpick__update_move_aside(struct hwpick__update *update, const char *aside)
{
    wchar_t *from = hwpick__widen_path(update->path);
    wchar_t *to = from ? hwpick__widen_path(aside) : NULL;
    DWORD error = to && MoveFileExW(from, to, MOVEFILE_REPLACE_EXISTING) ? 0 : GetLastError();
    free(from);
    free(to);
    return error ? hwpick__fail_write(error, "move", update->path) : HWPICK_OK;
}

void hwpick__update_end(struct hwpick__update *update)
{
    FILE_DISPOSITION_INFO doomed = {TRUE};
    if (update->fd != -1)
        SetFileInformationByHandle(hwpick__handle_of(update->fd), FileDispositionInfo, &doomed,
                                   sizeof doomed);
    close_descriptor(&update->fd);
    free(update->path);
    free(update->temp_path);
    *update = (struct hwpick__update){.fd = -1};
}

#endif
