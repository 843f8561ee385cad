/* Stands in for macOS's header, with the layouts that Apple documents for Mach-O. */
#include <stdint.h>

#define MH_MAGIC_64 0xfeedfacfu
enum { MH_EXECUTE = 2, LC_SEGMENT_64 = 0x19, LC_UUID = 0x1b };

struct mach_header_64 {
    uint32_t magic;
    int32_t cputype, cpusubtype;
    uint32_t filetype, ncmds, sizeofcmds, flags, reserved;
};

struct load_command {
    uint32_t cmd, cmdsize;
};

struct segment_command_64 {
    uint32_t cmd, cmdsize;
    char segname[16];
    uint64_t vmaddr, vmsize, fileoff, filesize;
    int32_t maxprot, initprot;
    uint32_t nsects, flags;
};
