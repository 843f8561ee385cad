/* One device's costs as JSON. */
#include "common/jsonl.h"
#include "measure.h"

static json_t *cost_json(uint64_t cost)
{
    return cost ? jsonl_u64(cost) : json_null();
}

static json_t *floor_json(double bytes)
{
    return bytes < 0 ? json_null() : jsonl_u64((uint64_t)bytes);
}

static json_t *launches_json(const struct findings *findings)
{
    json_t *rows = json_array();
    for (size_t row = 0; row < LAUNCH_ROWS; row++) {
        struct timing direct = findings->direct[row];
        struct timing replay = findings->replay[row];
        jsonl_append(&rows, json_pack("{si so so so}", "launches", (int)row_launches(row),
                                      "direct_ns", cost_json((uint64_t)direct.ns), "graph_ns",
                                      cost_json((uint64_t)replay.ns), "faster",
                                      jsonl_text(faster_strategy(direct, replay))));
    }
    return rows;
}

static json_t *notes_json(const struct findings *findings)
{
    json_t *notes = json_array();
    if (findings->no_pinned[0])
        jsonl_append(&notes, jsonl_text(findings->no_pinned));
    if (findings->no_graphs[0])
        jsonl_append(&notes, jsonl_text(findings->no_graphs));
    return notes;
}

hwpick_status show_json(const struct subject *subject, const struct findings *findings,
                        const char *error, uint64_t cpu_bytes_per_s)
{
    const struct hwpick_gpu_costs *costs =
        findings ? &findings->costs : &(struct hwpick_gpu_costs){0};
    cpu_bytes_per_s = cpu_bytes_per_s ? cpu_bytes_per_s : USUAL_CPU_BYTES_PER_S;
    /* clang-format off */
    return jsonl_print(json_pack(
        "{so so so ss so so so so so so so so so so so so so so so so so so so so}",
        "device", jsonl_u64(subject->index),
        "name", jsonl_text(subject->gpu->name),
        "kind", jsonl_text(hwpick_gpu_kind_name(subject->gpu->identity->kind)),
        "api", hwpick_api_name(subject->backend->api),
        "driver", jsonl_text(subject->gpu->driver),
        "error", jsonl_text(error),
        "buffer_bytes", jsonl_u64(subject->buffer_bytes),
        "startup_ns", cost_json(costs->startup_ns),
        "launch_ns", cost_json(costs->launch_ns),
        "next_launch_ns", cost_json(costs->next_launch_ns),
        "replay_ns", cost_json(costs->replay_ns),
        "next_replay_ns", cost_json(costs->next_replay_ns),
        "upload_ns", cost_json(costs->upload_ns),
        "upload_bytes_per_s", cost_json(costs->upload_bytes_per_s),
        "pinned_upload_bytes_per_s", cost_json(costs->pinned_upload_bytes_per_s),
        "download_ns", cost_json(costs->download_ns),
        "download_bytes_per_s", cost_json(costs->download_bytes_per_s),
        "pinned_download_bytes_per_s", cost_json(costs->pinned_download_bytes_per_s),
        "stream_bytes_per_s", cost_json(costs->stream_bytes_per_s),
        "launches", findings ? launches_json(findings) : json_array(),
        "cpu_bytes_per_s", jsonl_u64(cpu_bytes_per_s),
        "floor_bytes", floor_json(findings ? floor_bytes(costs, cpu_bytes_per_s, false) : -1),
        "cold_floor_bytes", floor_json(findings ? floor_bytes(costs, cpu_bytes_per_s, true) : -1),
        "notes", findings ? notes_json(findings) : json_array()));
    /* clang-format on */
}
