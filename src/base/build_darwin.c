/* The modules of a process on macOS, by their UUIDs. */
#include "base/build.h"

#if defined(__APPLE__)

#include "base/hash.h"

#include <mach-o/dyld.h>
#include <mach-o/loader.h>
#include <string.h>

/* MH_DYLIB_IN_CACHE, which older SDKs lack. */
#define IN_SHARED_CACHE 0x80000000u

/* "libz" of "/usr/lib/libz.1.dylib", which an upgrade keeps. */
static struct hwpick__span image_stem(const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    return (struct hwpick__span){name, strcspn(name, ".")};
}

uint64_t hwpick__modules_epoch(void)
{
    uint64_t epoch = HWPICK__HASH_START;
    for (uint32_t i = 0, count = _dyld_image_count(); i < count; i++)
        epoch = hwpick__hash_number(epoch, (uintptr_t)_dyld_get_image_header(i));
    return epoch;
}

static bool add_image(struct hwpick__modules *modules, uint32_t index, bool programs)
{
    const struct mach_header_64 *header = (const void *)_dyld_get_image_header(index);
    const char *path = _dyld_get_image_name(index);
    if (!header || !path || header->magic != MH_MAGIC_64 ||
        (header->filetype == MH_EXECUTE) != programs)
        return true;
    /* The system's hundreds of libraries are upgraded together, so one stands for all. */
    bool cached = header->flags & IN_SHARED_CACHE;
    if (cached && !hwpick__span_is(image_stem(path), "libSystem"))
        return true;
    const char *commands = (const char *)(header + 1);
    uint64_t id = 0;
    uintptr_t start = (uintptr_t)header, end = start;
    uintptr_t slide = (uintptr_t)_dyld_get_image_vmaddr_slide(index);
    for (size_t i = 0, at = 0; i < header->ncmds; i++) {
        const struct load_command *command = (const void *)(commands + at);
        const struct segment_command_64 *segment = (const void *)command;
        if (command->cmd == LC_UUID)
            id = hwpick__hash_add(HWPICK__HASH_START, commands + at, command->cmdsize);
        /* A cached library's segments lie far apart, among those of others. */
        if (command->cmd == LC_SEGMENT_64 && !cached && segment->initprot &&
            segment->vmaddr + segment->vmsize + slide > end)
            end = (uintptr_t)(segment->vmaddr + segment->vmsize + slide);
        at += command->cmdsize;
    }
    if (!id)
        id = hwpick__hash_add(HWPICK__HASH_START, commands, header->sizeofcmds);
    return hwpick__modules_add(modules, image_stem(path), id, start, end);
}

bool hwpick__modules_gather(struct hwpick__modules *modules)
{
    /* Inserted libraries may be listed before the program. */
    uint32_t count = _dyld_image_count();
    bool added = true;
    for (uint32_t i = 0; added && !modules->count && i < count; i++)
        added = add_image(modules, i, true);
    for (uint32_t i = 0; added && i < count; i++)
        added = add_image(modules, i, false);
    return added;
}

#endif
