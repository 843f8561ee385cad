/* One device's costs, for a person. */
#include "base/buffer.h"
#include "common/message.h"
#include "measure.h"

/* Three significant digits: "12.5 GB", with `per` after it. */
static struct hwpick__number_text bytes_text(double bytes, const char *per)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
    size_t unit = 0;
    for (; bytes >= 999.5 && unit + 1 < HWPICK__COUNT(units); unit++)
        bytes /= 1000;
    struct hwpick__number_text out;
    snprintf(out.text, sizeof out.text, "%.3g %s%s", bytes, units[unit], per);
    return out;
}

static struct hwpick__number_text rate_text(uint64_t bytes_per_s)
{
    return bytes_per_s ? bytes_text((double)bytes_per_s, "/s")
                       : (struct hwpick__number_text){"unknown"};
}

static void print_transfer(const char *label, uint64_t fixed_ns, uint64_t ordinary, uint64_t pinned)
{
    print_line(stdout, "  %-9s %s, then %s; pinned %s", label,
               hwpick__duration_text((double)fixed_ns).text, rate_text(ordinary).text,
               rate_text(pinned).text);
}

static void print_launches(const struct findings *findings)
{
    print_line(stdout, "  %8s  %8s  %8s  %s", "launches", "direct", "graph", "faster");
    for (size_t row = 0; row < LAUNCH_ROWS; row++) {
        const char *faster = faster_strategy(findings->direct[row], findings->replay[row]);
        print_line(stdout, "  %8u  %8s  %8s  %s", row_launches(row),
                   hwpick__duration_text(findings->direct[row].ns).text,
                   faster ? hwpick__duration_text(findings->replay[row].ns).text : "-",
                   faster ? faster : "-");
    }
}

static void print_floor(const struct hwpick_gpu_costs *costs, uint64_t cpu_bytes_per_s)
{
    double warm = floor_bytes(costs, cpu_bytes_per_s, false);
    double cold = floor_bytes(costs, cpu_bytes_per_s, true);
    if (warm < 0 || cold < 0)
        print_line(stdout, "  against CPU code at %s, offload cannot win at any size",
                   rate_text(cpu_bytes_per_s).text);
    else
        print_line(
            stdout, "  against CPU code at %s, offload cannot win under %s, or %s with start-up",
            rate_text(cpu_bytes_per_s).text, bytes_text(warm, "").text, bytes_text(cold, "").text);
}

void show_text(const struct subject *subject, const struct findings *findings,
               uint64_t cpu_bytes_per_s)
{
    const struct hwpick_gpu_costs *costs = &findings->costs;
    const struct hwpick_gpu *gpu = subject->gpu;
    print_line(stdout, "device %zu, %s, through %s%s", subject->index, device_name(gpu),
               hwpick_api_name(subject->backend->api),
               gpu->identity->kind == HWPICK_GPU_KIND_SOFTWARE ? " (software, not a GPU)" : "");
    print_line(stdout, "  start-up  %s", hwpick__duration_text((double)costs->startup_ns).text);
    print_transfer("upload", costs->upload_ns, costs->upload_bytes_per_s,
                   costs->pinned_upload_bytes_per_s);
    print_transfer("download", costs->download_ns, costs->download_bytes_per_s,
                   costs->pinned_download_bytes_per_s);
    print_line(stdout, "  memory    %s over %sB", rate_text(costs->stream_bytes_per_s).text,
               hwpick__size_text(subject->buffer_bytes).text);
    print_launches(findings);
    if (cpu_bytes_per_s) {
        print_floor(costs, cpu_bytes_per_s);
    } else {
        print_floor(costs, USUAL_CPU_BYTES_PER_S / 10);
        print_floor(costs, USUAL_CPU_BYTES_PER_S);
        print_floor(costs, USUAL_CPU_BYTES_PER_S * 10);
    }
    if (findings->no_pinned[0])
        print_line(stdout, "  note: no pinned memory: %s", findings->no_pinned);
    if (findings->no_graphs[0])
        print_line(stdout, "  note: no graphs: %s", findings->no_graphs);
}
