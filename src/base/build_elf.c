/* The modules of a process on Linux, Android and the BSDs, by their GNU build ids. */
#include "base/build.h"

#if !defined(_WIN32) && !defined(__APPLE__)

#include "base/hash.h"

#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#if defined(__linux__)
#include <sys/auxv.h>
#endif

/* A file with no id is read whole up to this size, so that a copy of it is the same build. */
enum { MOST_HASHED_FILE_BYTES = 256 * 1024, BUILD_ID_NOTE = 3 };

#if defined(__linux__)
#define PROGRAM_FILE "/proc/self/exe"
#else
#define PROGRAM_FILE "/proc/curproc/file"
#endif

static int read_epoch(struct dl_phdr_info *info, size_t size, void *epoch)
{
    /* Android's loader has counted only since version 11. */
    if (size >= offsetof(struct dl_phdr_info, dlpi_subs) + sizeof info->dlpi_subs)
        *(uint64_t *)epoch = 1 + info->dlpi_adds + info->dlpi_subs;
    return 1;
}

uint64_t hwpick__modules_epoch(void)
{
    uint64_t epoch = 0;
    dl_iterate_phdr(read_epoch, &epoch);
    return epoch;
}

static bool is_mapped(const struct dl_phdr_info *info, uint64_t address, uint64_t bytes)
{
    for (size_t i = 0; i < info->dlpi_phnum; i++)
        if (info->dlpi_phdr[i].p_type == PT_LOAD && info->dlpi_phdr[i].p_flags & PF_R &&
            address >= info->dlpi_phdr[i].p_vaddr &&
            address + bytes <= (uint64_t)info->dlpi_phdr[i].p_vaddr + info->dlpi_phdr[i].p_memsz)
            return true;
    return false;
}

/* Empty if the notes have none. `align` is 4 or 8. */
static struct hwpick__span find_build_id(const char *notes, uint64_t bytes, uint64_t align)
{
    struct {
        uint32_t name_bytes, body_bytes, type;
    } note;
    for (uint64_t at = 0; at + sizeof note <= bytes;) {
        memcpy(&note, notes + at, sizeof note);
        uint64_t body = (at + sizeof note + note.name_bytes + align - 1) & ~(align - 1);
        if (body + note.body_bytes > bytes)
            break;
        if (note.type == BUILD_ID_NOTE && note.name_bytes == 4 &&
            memcmp(notes + at + sizeof note, "GNU", 4) == 0)
            return (struct hwpick__span){notes + body, note.body_bytes};
        at = (body + note.body_bytes + align - 1) & ~(align - 1);
    }
    return (struct hwpick__span){"", 0};
}

static uint64_t hash_file_bytes(uint64_t hash, int fd)
{
    uint64_t words[512];
    for (size_t total = 0; total < MOST_HASHED_FILE_BYTES; total += sizeof words) {
        memset(words, 0, sizeof words);
        if (read(fd, words, sizeof words) <= 0)
            break;
        for (size_t i = 0; i < HWPICK__COUNT(words); i++) {
            hash = hwpick__hash_number(hash, words[i]);
            hash ^= hash >> 32;
        }
    }
    return hash;
}

/* For a module that was linked with no id. Its layout is all there is if its file is gone. */
static uint64_t identify_by_file(const struct dl_phdr_info *info, const char *path)
{
    uint64_t id = hwpick__hash_add(HWPICK__HASH_START, (const char *)info->dlpi_phdr,
                                   info->dlpi_phnum * sizeof *info->dlpi_phdr);
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return id;
    id = hwpick__hash_number(id, (uint64_t)file.st_size);
    int fd = file.st_size <= MOST_HASHED_FILE_BYTES ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd >= 0) {
        id = hash_file_bytes(id, fd);
        close(fd);
        return id;
    }
    /* Nix and OSTree give every file one date. */
    struct timespec date = file.st_mtim.tv_sec > 1 ? file.st_mtim : file.st_ctim;
    id = hwpick__hash_number(id, (uint64_t)date.tv_sec);
    return hwpick__hash_number(id, (uint64_t)date.tv_nsec);
}

/* "libz" of "/lib/libz.so.1.3", which an upgrade keeps. */
static struct hwpick__span library_stem(const char *path)
{
    const char *name = path, *at = path;
    const char *end = NULL;
    for (; *at; at++) {
        if (*at == '/') {
            name = at + 1;
            end = NULL;
        } else if (!end && at[0] == '.' && at[1] == 's' && at[2] == 'o' &&
                   (!at[3] || at[3] == '.')) {
            end = at;
        }
    }
    return (struct hwpick__span){name, (size_t)((end ? end : at) - name)};
}

struct module_walk {
    struct hwpick__modules *modules;
    const char *program; /* As it was started, or NULL. */
    uintptr_t vdso;      /* Which is the kernel's. */
    bool failed;
};

static int add_elf_module(struct dl_phdr_info *info, size_t size, void *user)
{
    (void)size;
    struct module_walk *walk = user;
    uintptr_t start = UINTPTR_MAX, end = 0;
    struct hwpick__span note = {"", 0};
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        uintptr_t at = (uintptr_t)(info->dlpi_addr + info->dlpi_phdr[i].p_vaddr);
        uintptr_t bytes = (uintptr_t)info->dlpi_phdr[i].p_memsz;
        if (info->dlpi_phdr[i].p_type == PT_LOAD) {
            start = at < start ? at : start;
            end = at + bytes > end ? at + bytes : end;
        } else if (info->dlpi_phdr[i].p_type == PT_NOTE && !note.len &&
                   is_mapped(info, info->dlpi_phdr[i].p_vaddr, bytes)) {
            /* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers. */
            note = find_build_id((const char *)at, bytes, info->dlpi_phdr[i].p_align == 8 ? 8 : 4);
        }
    }
    if (!end || (walk->vdso && walk->vdso >= start && walk->vdso < end))
        return 0;
    const char *path = info->dlpi_name ? info->dlpi_name : "";
    bool is_program = !walk->modules->count;
    const char *name = is_program && walk->program ? walk->program : path;
    if (is_program && !note.len)
        path = access(PROGRAM_FILE, F_OK) == 0 ? PROGRAM_FILE : name;
    uint64_t id = note.len ? hwpick__hash_add(HWPICK__HASH_START, note.at, note.len)
                           : identify_by_file(info, path);
    walk->failed = !hwpick__modules_add(walk->modules, library_stem(name), id, start, end);
    return walk->failed;
}

bool hwpick__modules_gather(struct hwpick__modules *modules)
{
    struct module_walk walk = {.modules = modules};
#if defined(__linux__)
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    walk.program = (const char *)getauxval(AT_EXECFN);
    walk.vdso = getauxval(AT_SYSINFO_EHDR);
#endif
    dl_iterate_phdr(add_elf_module, &walk);
    return !walk.failed;
}

#endif
