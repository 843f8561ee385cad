/* The libraries that a program links, read from its file. ldd would have to run a process, and
 * perhaps while another is being timed. */
#include "digest.h"

#include "base/file.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#if defined(__linux__)
#include <link.h>

enum { MOST_SEGMENTS = 64, MOST_TAGS = 512, MOST_STRING_BYTES = 4096, MOST_CACHE_BYTES = 64 << 20 };

struct elf {
    struct hwpick__file file;
    hwpick_status status;
    ElfW(Phdr) segments[MOST_SEGMENTS];
    size_t segment_count;
    ElfW(Dyn) tags[MOST_TAGS];
    size_t tag_count;
};

/* Returns how many bytes there were, up to `len`. */
static size_t read_part(struct elf *elf, uint64_t offset, void *out, size_t len)
{
    if (elf->status != HWPICK_OK || offset >= elf->file.bytes)
        return 0;
    len = elf->file.bytes - offset < len ? (size_t)(elf->file.bytes - offset) : len;
    elf->status = hwpick__file_read_at(&elf->file, offset, out, len);
    return elf->status == HWPICK_OK ? len : 0;
}

static void read_tags(struct elf *elf)
{
    ElfW(Ehdr) header;
    if (read_part(elf, 0, &header, sizeof header) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
        header.e_ident[EI_CLASS] != (sizeof(void *) == 8 ? ELFCLASS64 : ELFCLASS32) ||
        header.e_phentsize != sizeof *elf->segments || header.e_phnum > MOST_SEGMENTS)
        return;
    elf->segment_count =
        read_part(elf, header.e_phoff, elf->segments, header.e_phnum * sizeof *elf->segments) /
        sizeof *elf->segments;
    for (size_t i = 0; i < elf->segment_count; i++)
        if (elf->segments[i].p_type == PT_DYNAMIC)
            elf->tag_count =
                read_part(elf, elf->segments[i].p_offset, elf->tags, sizeof elf->tags) /
                sizeof *elf->tags;
    for (size_t i = 0; i < elf->tag_count; i++)
        if (elf->tags[i].d_tag == DT_NULL)
            elf->tag_count = i;
}

/* In the file, or beyond its end if there is none. */
static uint64_t strings_offset(const struct elf *elf)
{
    for (size_t i = 0; i < elf->tag_count; i++) {
        for (size_t k = 0; elf->tags[i].d_tag == DT_STRTAB && k < elf->segment_count; k++) {
            const ElfW(Phdr) *segment = &elf->segments[k];
            uint64_t into = elf->tags[i].d_un.d_ptr - segment->p_vaddr;
            if (segment->p_type == PT_LOAD && into < segment->p_filesz)
                return segment->p_offset + into;
        }
    }
    return elf->file.bytes;
}

static void add_folders(struct hwpick__arena *arena, const char *list, const char *path,
                        struct names *folders)
{
    const char *slash = strrchr(path, '/');
    struct hwpick__span origin = {slash ? path : ".", slash ? (size_t)(slash - path) : 1};
    struct hwpick__span rest = hwpick__span_of(list);
    for (struct hwpick__span item; hwpick__span_next(&rest, ':', &item);) {
        bool is_near = hwpick__span_skip(&item, "$ORIGIN") || hwpick__span_skip(&item, "${ORIGIN}");
        names_add(arena, folders,
                  hwpick__arena_printf(arena, "%.*s%.*s", is_near ? (int)origin.len : 0, origin.at,
                                       (int)item.len, item.at));
    }
}

static void add_strings(struct hwpick__arena *arena, struct elf *elf, int64_t tag, const char *path,
                        struct libraries *out)
{
    uint64_t strings = strings_offset(elf);
    for (size_t i = 0; i < elf->tag_count; i++) {
        if (elf->tags[i].d_tag != tag)
            continue;
        char text[MOST_STRING_BYTES];
        text[read_part(elf, strings + elf->tags[i].d_un.d_val, text, sizeof text - 1)] = '\0';
        if (tag != DT_NEEDED)
            add_folders(arena, text, path, &out->folders);
        else if (*text)
            names_add(arena, &out->names, hwpick__arena_strdup(arena, text));
    }
}

hwpick_status libraries_read(struct hwpick__arena *arena, const char *path, struct libraries *out)
{
    *out = (struct libraries){0};
    char real[PATH_MAX];
    if (!digest_probed(access(path, R_OK) == 0 && realpath(path, real), path))
        return HWPICK_OK;
    struct elf elf = {0};
    elf.status = hwpick__file_open(&elf.file, path);
    if (elf.status != HWPICK_OK)
        return elf.status;
    read_tags(&elf);
    add_strings(arena, &elf, DT_NEEDED, real, out);
    /* In the order of ld.so(8). */
    add_strings(arena, &elf, DT_RPATH, real, out);
    add_folders(arena, getenv("LD_LIBRARY_PATH"), real, &out->folders);
    add_strings(arena, &elf, DT_RUNPATH, real, out);
    hwpick__file_close(&elf.file);
    return arena->failed ? HWPICK_ERR_NO_MEMORY : elf.status;
}

/* Whatever its version, glibc's cache has each path as a string. Other C libraries have none. */
hwpick_status libraries_of_system(struct hwpick__arena *arena, struct hwpick__buffer *cache,
                                  const char *name, struct names *paths)
{
    static const char cache_path[] = "/etc/ld.so.cache";
    static const char *const folders[] = {"/lib", "/usr/local/lib", "/usr/lib"};
    if (!cache->text && digest_probed(access(cache_path, R_OK) == 0, cache_path)) {
        hwpick_status status = hwpick__file_read(cache_path, MOST_CACHE_BYTES, cache);
        if (status != HWPICK_OK)
            return status;
    }
    size_t before = paths->count;
    for (size_t at = 0; cache->text && at < cache->len; at += strlen(cache->text + at) + 1)
        if (cache->text[at] == '/' && strcmp(strrchr(cache->text + at, '/') + 1, name) == 0)
            names_add(arena, paths, cache->text + at);
    for (size_t i = 0, found = paths->count - before; !found && i < HWPICK__COUNT(folders); i++)
        names_add(arena, paths, path_join(arena, folders[i], name));
    return arena->failed ? HWPICK_ERR_NO_MEMORY : HWPICK_OK;
}

#else

hwpick_status libraries_read(struct hwpick__arena *arena, const char *path, struct libraries *out)
{
    (void)arena;
    (void)path;
    *out = (struct libraries){0};
    return HWPICK_OK;
}

hwpick_status libraries_of_system(struct hwpick__arena *arena, struct hwpick__buffer *cache,
                                  const char *name, struct names *paths)
{
    (void)arena;
    (void)cache;
    (void)name;
    (void)paths;
    return HWPICK_OK;
}

#endif
