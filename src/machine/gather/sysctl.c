/* macOS's sysctl values: the system's, or those of `sysctl -a >sysctl.txt` in a copied tree. */
#include "machine/gather/gather.h"

#include <inttypes.h>
#include <string.h>

#if defined(__APPLE__)

#include <sys/sysctl.h>

/* Values are untyped bytes, so the name must tell. */
static bool sysctl_is_text(const char *name)
{
    const char *last = strrchr(name, '.');
    return last && hwpick__list_has(hwpick__span_of("name brand_string osversion"), ' ', last + 1);
}

/* Writes a value as the sysctl command does. */
static bool sysctl_from_system(const char *name, struct hwpick__buffer *out)
{
    union {
        char text[256];
        int32_t narrow;
        int64_t wide[32];
    } value = {{0}};
    size_t len = sizeof value - 1;
    if (sysctlbyname(name, &value, &len, NULL, 0) != 0)
        return false;
    if (sysctl_is_text(name)) {
        hwpick__make_printable(value.text);
        hwpick__buffer_puts(out, value.text);
    } else if (len == sizeof value.narrow) {
        hwpick__buffer_printf(out, "%" PRId32, value.narrow);
    } else if (len % sizeof *value.wide == 0) {
        for (size_t i = 0; i < len / sizeof *value.wide; i++)
            hwpick__buffer_printf(out, "%s%" PRId64, i ? " " : "", value.wide[i]);
    }
    return out->len > 0;
}

#else

static bool sysctl_from_system(const char *name, struct hwpick__buffer *out)
{
    (void)name, (void)out;
    return false;
}

#endif

bool hwpick__gather_sysctl(struct hwpick__source *source, const char *name,
                           struct hwpick__buffer *out)
{
    if (source->kind == HWPICK__LIVE)
        return sysctl_from_system(name, out);
    return hwpick__tree_field(source, "sysctl.txt", name, out);
}

/* The first two registers that a copied value holds, as numbers of 32 bits or as one of 64. Either
 * may be printed with a sign. */
static void sysctl_registers(struct hwpick__source *source, const char *name, uint32_t out[2])
{
    struct hwpick__buffer value = {0};
    hwpick__tree_field(source, "sysctl.txt", name, &value);
    struct hwpick__span rest = hwpick__text_of(&value), word;
    uint64_t numbers[2] = {0, 0};
    size_t count = 0;
    for (; count < 2 && hwpick__span_word(&rest, &word); count++) {
        bool negative = hwpick__span_skip(&word, "-");
        hwpick__parse_u64(word, &numbers[count]);
        numbers[count] = negative ? 0 - numbers[count] : numbers[count];
    }
    out[0] = (uint32_t)numbers[0];
    out[1] = (uint32_t)(count == 2 ? numbers[1] : numbers[0] >> 32);
    source->failed |= value.failed;
    hwpick__buffer_release(&value);
}

enum { SYSCTL_EAX, SYSCTL_EBX, SYSCTL_ECX, SYSCTL_EDX, SYSCTL_UNUSED };

static void sysctl_vendor(struct hwpick__source *source, uint32_t *registers)
{
    static const uint8_t order[] = {SYSCTL_EBX, SYSCTL_EDX, SYSCTL_ECX};
    struct hwpick__buffer value = {0};
    hwpick__tree_field(source, "sysctl.txt", "machdep.cpu.vendor", &value);
    for (size_t i = 0; i < value.len && i < 4 * sizeof order; i++)
        registers[order[i / 4]] |= (uint32_t)(unsigned char)value.text[i] << i % 4 * 8;
    source->failed |= value.failed;
    hwpick__buffer_release(&value);
}

bool hwpick__sysctl_cpuid(struct hwpick__source *source, uint64_t leaf, uint64_t subleaf,
                          struct hwpick__buffer *out)
{
    /* As XNU's bsd/dev/i386/sysctl.c packs them. */
    static const struct {
        uint32_t leaf;
        uint8_t first, second;
        char name[36];
    } values[] = {
        {0, SYSCTL_EAX, SYSCTL_UNUSED, "machdep.cpu.max_basic"},
        {1, SYSCTL_EAX, SYSCTL_UNUSED, "machdep.cpu.signature"},
        {1, SYSCTL_EDX, SYSCTL_ECX, "machdep.cpu.feature_bits"},
        {7, SYSCTL_EBX, SYSCTL_ECX, "machdep.cpu.leaf7_feature_bits"},
        {7, SYSCTL_EDX, SYSCTL_UNUSED, "machdep.cpu.leaf7_feature_bits_edx"},
        {0xd, SYSCTL_EAX, SYSCTL_UNUSED, "machdep.cpu.xsave.extended_state"},
        {0x80000001, SYSCTL_EDX, SYSCTL_ECX, "machdep.cpu.extfeature_bits"},
    };
    uint32_t registers[SYSCTL_UNUSED + 1] = {0};
    for (size_t i = 0; i < HWPICK__COUNT(values) && subleaf == 0; i++) {
        if (values[i].leaf != leaf)
            continue;
        uint32_t pair[2];
        sysctl_registers(source, values[i].name, pair);
        registers[values[i].first] = pair[0];
        registers[values[i].second] = pair[1];
    }
    if (leaf == 0)
        sysctl_vendor(source, registers);
    if (!(registers[0] | registers[1] | registers[2] | registers[3]))
        return false;
    hwpick__buffer_printf(out, "%" PRIx32 " %" PRIx32 " %" PRIx32 " %" PRIx32, registers[0],
                          registers[1], registers[2], registers[3]);
    return true;
}
