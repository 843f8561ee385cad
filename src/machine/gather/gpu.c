/* What the kernel shows of GPUs, as reports in the form that drivers write. No device is opened:
 * that alone wakes a card, and can take seconds. */
#include "machine/drivers/drivers.h"
#include "machine/gather/gather.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define SYS_PCI "sys/bus/pci/devices"
#define PROC_NVIDIA "proc/driver/nvidia"
#define SYS_KFD "sys/class/kfd/kfd/topology/nodes"

enum { GPU_PATH_BYTES = 384, PCI_CLASS_DISPLAY = 0x03, PCI_CLASS_ACCELERATOR = 0x12 };

/* A file of one device, read into a buffer that the next one reuses. */
struct gpu_files {
    struct hwpick__source *source;
    struct hwpick__buffer *report;
    char folder[GPU_PATH_BYTES];
    struct hwpick__buffer file;
};

static struct hwpick__span gpu_file(struct gpu_files *files, const char *name)
{
    char path[2 * GPU_PATH_BYTES];
    snprintf(path, sizeof path, "%s/%s", files->folder, name);
    files->file.len = 0;
    hwpick__tree_read(files->source, path, &files->file);
    return hwpick__span_trim(hwpick__text_of(&files->file));
}

/* The rest of the first line that starts with `key`. */
static struct hwpick__span line_after_key(struct hwpick__span text, const char *key)
{
    for (struct hwpick__span line; hwpick__span_next(&text, '\n', &line);)
        if (hwpick__span_skip(&line, key))
            return hwpick__span_trim(line);
    return hwpick__span_of(NULL);
}

static uint64_t number_after(struct hwpick__span text, const char *key)
{
    uint64_t number;
    return hwpick__parse_u64(line_after_key(text, key), &number) ? number : 0;
}

static void report_span(struct gpu_files *files, const char *key, struct hwpick__span value)
{
    hwpick__report_text(files->report, key, value.at,
                        value.len < HWPICK__PATH_BYTES ? value.len : HWPICK__PATH_BYTES);
}

/* A copy that has no dev/ does not say, and is given the benefit of the doubt. */
static void report_node(struct gpu_files *files, const char *stem, uint64_t number)
{
    char path[GPU_PATH_BYTES];
    snprintf(path, sizeof path, number == UINT64_MAX ? "/dev/%s" : "/dev/%s%" PRIu64, stem, number);
    bool usable = hwpick__tree_may_write(files->source, path) ||
                  (files->source->kind == HWPICK__TREE && !hwpick__tree_has(files->source, "dev"));
    hwpick__buffer_printf(files->report, "%s %s\n", usable ? "node" : "closed", path);
}

static unsigned first_numbered(struct gpu_files *files, const char *below, const char *stem)
{
    char path[2 * GPU_PATH_BYTES];
    snprintf(path, sizeof path, "%s/%s", files->folder, below);
    struct hwpick__cpuset numbers = {0};
    hwpick__tree_numbers(files->source, path, stem, &numbers);
    return hwpick__cpuset_next(&numbers, 0);
}

static void report_pci_function(struct gpu_files *files, const char *address)
{
    static const char copied[][2][20] = {{"vendor_id", "vendor"},
                                         {"device_id", "device"},
                                         {"revision", "revision"},
                                         {"label", "product_name"},
                                         {"vram_bytes", "mem_info_vram_total"}};
    uint64_t class_code;
    if (!hwpick__parse_hex(gpu_file(files, "class"), &class_code) ||
        (class_code >> 16 != PCI_CLASS_DISPLAY && class_code >> 16 != PCI_CLASS_ACCELERATOR))
        return;
    hwpick__buffer_printf(files->report, "device\nclass 0x%06" PRIx64 "\n", class_code);
    report_span(files, "pci", hwpick__span_of(address));
    for (size_t i = 0; i < HWPICK__COUNT(copied); i++)
        report_span(files, copied[i][0], gpu_file(files, copied[i][1]));
    report_span(files, "module", line_after_key(gpu_file(files, "uevent"), "DRIVER="));
    unsigned render = first_numbered(files, "drm", "renderD");
    if (render < HWPICK__MAX_CPUS)
        report_node(files, "dri/renderD", render);
}

/* Only the number is kept: the line also says who built the module, and where. */
static void report_nvidia_version(struct gpu_files *files)
{
    struct hwpick__span line = line_after_key(gpu_file(files, "../../version"), "NVRM version:");
    for (struct hwpick__span word; hwpick__span_word(&line, &word);) {
        if (hwpick__is_digit(word.at[0]) && memchr(word.at, '.', word.len)) {
            report_span(files, "driver", word);
            return;
        }
    }
}

static void report_nvidia_card(struct gpu_files *files, const char *address)
{
    hwpick__buffer_printf(files->report, "device\nvendor_id 0x%x\n", HWPICK__PCI_NVIDIA);
    report_span(files, "pci", hwpick__span_of(address));
    report_nvidia_version(files);
    report_node(files, "nvidiactl", UINT64_MAX);
    struct hwpick__span lines = gpu_file(files, "information");
    report_span(files, "name", line_after_key(lines, "Model:"));
    report_span(files, "uuid", line_after_key(lines, "GPU UUID:"));
    hwpick__report_number(files->report, "unavailable",
                          hwpick__span_is(line_after_key(lines, "GPU Excluded:"), "Yes"));
    uint64_t minor;
    if (!hwpick__parse_u64(line_after_key(lines, "Device Minor:"), &minor))
        return;
    report_node(files, "nvidia", minor);
    snprintf(files->folder, sizeof files->folder, PROC_NVIDIA "/capabilities/gpu%" PRIu64, minor);
    hwpick__report_number(files->report, "split",
                          first_numbered(files, "mig", "gi") < HWPICK__MAX_CPUS);
}

/* A node that the process's control group denies cannot be read, just as ROCr cannot see it. */
static void report_kfd_node(struct gpu_files *files, const char *name)
{
    uint64_t node;
    struct hwpick__span lines = gpu_file(files, "properties");
    uint64_t simds = number_after(lines, "simd_count "), per = number_after(lines, "simd_per_cu ");
    if (!simds || !hwpick__parse_u64(hwpick__span_of(name), &node))
        return;
    struct hwpick__buffer *report = files->report;
    hwpick__buffer_printf(report, "device 0 %" PRIu64 "\n", node);
    uint32_t place = (uint32_t)number_after(lines, "location_id ");
    hwpick__report_pci(report, (uint32_t[]){(uint32_t)number_after(lines, "domain "),
                                            place >> 8 & 0xff, place >> 3 & 0x1f, place & 7});
    hwpick__report_number(report, "vendor_id", number_after(lines, "vendor_id "));
    hwpick__report_number(report, "device_id", number_after(lines, "device_id "));
    hwpick__report_number(report, "warp_size", number_after(lines, "wave_front_size "));
    hwpick__report_number(report, "shared_bytes", number_after(lines, "lds_size_in_kb ") * 1024);
    hwpick__report_number(report, "compute_units", per ? simds / per : 0);
    /* Two decimal digits for each part: 90010 is gfx90a. */
    unsigned target = (unsigned)number_after(lines, "gfx_target_version ");
    if (target)
        hwpick__buffer_printf(report, "target gfx%u%u%x\n", target / 10000, target / 100 % 100,
                              target % 100);
    uint64_t id = number_after(lines, "unique_id ");
    if (id)
        hwpick__buffer_printf(report, "uuid GPU-%016" PRIx64 "\n", id);
    report_node(files, "kfd", UINT64_MAX);
    report_node(files, "dri/renderD", number_after(lines, "drm_render_minor "));
}

static const struct {
    const char *name;
    const char *folder;
    void (*report)(struct gpu_files *files, const char *entry);
} kernel_views[] = {
    {"pci", SYS_PCI, report_pci_function},
    {"nvidia", PROC_NVIDIA "/gpus", report_nvidia_card},
    {"kfd", SYS_KFD, report_kfd_node},
};

bool hwpick__gather_gpu(struct hwpick__source *source, const char *name, struct hwpick__buffer *out)
{
    size_t view = 0;
    while (view < HWPICK__COUNT(kernel_views) && strcmp(name, kernel_views[view].name) != 0)
        view++;
    if (view == HWPICK__COUNT(kernel_views))
        return false;
    struct gpu_files files = {.source = source, .report = out};
    struct hwpick__listing listing = {0};
    hwpick__tree_list(source, kernel_views[view].folder, &listing);
    for (size_t i = 0; i < listing.count; i++) {
        snprintf(files.folder, sizeof files.folder, "%s/%s", kernel_views[view].folder,
                 listing.names[i]);
        kernel_views[view].report(&files, listing.names[i]);
    }
    hwpick__listing_release(&listing);
    hwpick__buffer_release(&files.file);
    return out->len > 0;
}
