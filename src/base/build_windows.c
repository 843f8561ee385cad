/* The modules of a process on Windows, by what the linker wrote in their headers. */
#include "base/build.h"

#if defined(_WIN32)

#include "base/hash.h"
#include "base/win32.h"

typedef BOOL WINAPI list_modules_fn(HANDLE process, HMODULE *list, DWORD bytes, DWORD *needed);
typedef DWORD WINAPI module_name_fn(HANDLE process, HMODULE module, wchar_t *name, DWORD chars);

/* A CodeView record starts with a signature, a GUID and an age. A path follows. */
enum { CODEVIEW_ID_BYTES = 24, MOST_DEBUG_RECORDS = 16 };

/* Neither this nor peek_module() waits for the loader's lock, which DllMain() holds. */
static size_t list_module_handles(HMODULE *list)
{
    list_modules_fn *enumerate =
        (list_modules_fn *)hwpick__system_function("K32EnumProcessModules");
    DWORD bytes = 0;
    if (!enumerate ||
        !enumerate(GetCurrentProcess(), list, HWPICK__MAX_MODULES * sizeof(HMODULE), &bytes)) {
        list[0] = GetModuleHandleW(NULL);
        return 1;
    }
    size_t count = bytes / sizeof(HMODULE);
    return count < HWPICK__MAX_MODULES ? count : HWPICK__MAX_MODULES;
}

/* Fails, where a plain read would crash, if another thread has just unloaded the module. */
static bool peek_module(HMODULE module, size_t offset, void *out, size_t bytes)
{
    return ReadProcessMemory(GetCurrentProcess(), (const char *)module + offset, out, bytes, NULL);
}

uint64_t hwpick__modules_epoch(void)
{
    HMODULE list[HWPICK__MAX_MODULES];
    uint64_t epoch = HWPICK__HASH_START;
    for (size_t i = 0, count = list_module_handles(list); i < count; i++)
        epoch = hwpick__hash_number(epoch, (uintptr_t)list[i]);
    return epoch;
}

static uint64_t identify_image(HMODULE module, const IMAGE_NT_HEADERS *headers)
{
    uint64_t id = hwpick__hash_number(HWPICK__HASH_START, headers->FileHeader.TimeDateStamp);
    id = hwpick__hash_number(id, headers->OptionalHeader.CheckSum);
    id = hwpick__hash_number(id, headers->OptionalHeader.SizeOfImage);
    IMAGE_DATA_DIRECTORY debug = headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_DEBUG];
    IMAGE_DEBUG_DIRECTORY record;
    for (size_t i = 0; i < debug.Size / sizeof record && i < MOST_DEBUG_RECORDS; i++) {
        char codeview[CODEVIEW_ID_BYTES];
        if (peek_module(module, debug.VirtualAddress + i * sizeof record, &record, sizeof record) &&
            record.Type == IMAGE_DEBUG_TYPE_CODEVIEW && record.AddressOfRawData &&
            record.SizeOfData >= sizeof codeview &&
            peek_module(module, record.AddressOfRawData, codeview, sizeof codeview))
            return hwpick__hash_add(id, codeview, sizeof codeview);
    }
    return id;
}

static bool add_pe_module(struct hwpick__modules *modules, HMODULE module, module_name_fn *name_of)
{
    IMAGE_DOS_HEADER stub;
    IMAGE_NT_HEADERS headers;
    if (!peek_module(module, 0, &stub, sizeof stub) ||
        !peek_module(module, (size_t)stub.e_lfanew, &headers, sizeof headers) ||
        headers.Signature != IMAGE_NT_SIGNATURE)
        return true;
    wchar_t name[MAX_PATH];
    size_t chars = name_of ? name_of(GetCurrentProcess(), module, name, MAX_PATH) : 0;
    /* The case is that of whoever loaded it. */
    for (size_t i = 0; i < chars; i++)
        name[i] = name[i] >= L'A' && name[i] <= L'Z' ? (wchar_t)(name[i] + 32) : name[i];
    uintptr_t start = (uintptr_t)module;
    return hwpick__modules_add(
        modules, (struct hwpick__span){(const char *)name, chars * sizeof *name},
        identify_image(module, &headers), start, start + headers.OptionalHeader.SizeOfImage);
}

bool hwpick__modules_gather(struct hwpick__modules *modules)
{
    module_name_fn *name_of = (module_name_fn *)hwpick__system_function("K32GetModuleBaseNameW");
    HMODULE list[HWPICK__MAX_MODULES];
    bool added = true;
    for (size_t i = 0, count = list_module_handles(list); added && i < count; i++)
        added = add_pe_module(modules, list[i], name_of);
    return added;
}

#endif
