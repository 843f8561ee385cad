/* Writing a driver's report. */
#include "machine/drivers/drivers.h"

#include <inttypes.h>
#include <string.h>

void hwpick__report_device(struct hwpick__inquiry *inquiry, unsigned platform, unsigned ordinal)
{
    inquiry->device_count++;
    hwpick__buffer_printf(inquiry->report, "device %u %u\n", platform, ordinal);
}

void hwpick__report_text(struct hwpick__buffer *report, const char *key, const char *text,
                         size_t bytes)
{
    struct hwpick__span value =
        hwpick__span_trim((struct hwpick__span){text, text ? strnlen(text, bytes) : 0});
    if (!value.len)
        return;
    hwpick__buffer_printf(report, "%s ", key);
    size_t start = report->len;
    hwpick__buffer_add(report, value.at, value.len);
    if (!report->failed)
        hwpick__make_printable(report->text + start);
    hwpick__buffer_puts(report, "\n");
}

void hwpick__report_number(struct hwpick__buffer *report, const char *key, uint64_t number)
{
    if (number)
        hwpick__buffer_printf(report, "%s %" PRIu64 "\n", key, number);
}

void hwpick__report_uuid(struct hwpick__buffer *report, const uint8_t uuid[HWPICK__UUID_BYTES])
{
    static const uint8_t none[HWPICK__UUID_BYTES];
    if (memcmp(uuid, none, sizeof none) == 0)
        return;
    hwpick__buffer_puts(report, "uuid GPU");
    for (size_t i = 0; i < HWPICK__UUID_BYTES; i++)
        hwpick__buffer_printf(report, "%s%02x", i % 2 == 0 && i != 2 && i <= 10 ? "-" : "",
                              uuid[i]);
    hwpick__buffer_puts(report, "\n");
}

void hwpick__report_luid(struct hwpick__buffer *report, const uint8_t luid[HWPICK__LUID_BYTES])
{
    uint64_t number = 0;
    for (size_t i = HWPICK__LUID_BYTES; i-- > 0;)
        number = number << 8 | luid[i];
    hwpick__report_number(report, "system_id", number);
}

void hwpick__report_pci(struct hwpick__buffer *report, const uint32_t address[4])
{
    hwpick__buffer_printf(report, "pci %04" PRIx32 ":%02" PRIx32 ":%02" PRIx32 ".%" PRIx32 "\n",
                          address[0], address[1], address[2], address[3]);
}
