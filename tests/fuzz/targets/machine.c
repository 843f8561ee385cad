/* Captures, the drivers' and the helper's reports in them, and the kernel's files.
 * Parts: a capture; or else the files of a copied tree, each named by its path from "/"; "probe",
 * to show it, perhaps as "json". */
#include "base/buffer.h"
#include "command.h"
#include "context/context.h"
#include "profile/declaration.h"
#include "routing.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

enum { MAX_FILES = 48, MAX_PATH_BYTES = 120 };

/* A path that stays in the tree, and does not lead through a file or onto a folder. */
static bool can_hold(const char *path)
{
    struct stat info;
    bool is_plain =
        strlen(path) < MAX_PATH_BYTES && !strstr(path, "/.") && path[strlen(path) - 1] != '/';
    return is_plain && stat(path, &info) != 0 && errno == ENOENT;
}

static bool save_tree(struct hwpick__span input)
{
    size_t count = 0;
    for (struct hwpick__span name, body; count < MAX_FILES && part_next(&input, &name, &body);) {
        const char *path = hwpick__arena_printf(input_arena(), "root%.*s", HWPICK__SHOW(name));
        if (hwpick__span_skip(&name, "/") && can_hold(path)) {
            save_file(path, body);
            count++;
        }
    }
    return count > 0;
}

static void require_sound_cpu(const struct hwpick_cpu *cpu)
{
    REQUIRE(cpu->threads >= 1 && cpu->fast_cores >= 1 && cpu->fast_cores <= cpu->threads);
    REQUIRE(cpu->cores <= cpu->logical || cpu->logical == HWPICK_UNKNOWN);
    /* Profiles are filed under it. */
    REQUIRE(hwpick__is_plain_name(cpu->id));
    size_t efficient = 0;
    for (size_t i = 0; i < cpu->kind_count; i++) {
        const struct hwpick_core_kind *kind = cpu->kinds[i];
        REQUIRE(kind->cpu_count);
        for (size_t at = 1; at < kind->cpu_count; at++)
            REQUIRE(kind->cpus[at - 1] < kind->cpus[at]);
        efficient += kind->efficiency;
    }
    REQUIRE(!efficient || efficient < cpu->kind_count);
}

static const char *facts_text(hwpick_context *context)
{
    const struct hwpick__scope *facts = hwpick__machine_facts(context->machine);
    struct hwpick__buffer out = {0};
    enum hwpick__type type;
    for (size_t i = 0; facts->name(facts->user, i, &type); i++) {
        struct hwpick__value value = facts->value(facts->user, i);
        hwpick__buffer_printf(&out, "%s %d %" PRId64 " %s\n", facts->name(facts->user, i, &type),
                              value.type, value.number, value.string ? value.string : "");
    }
    const char *text = text_of(hwpick__span_of(out.text));
    hwpick__buffer_release(&out);
    return text;
}

static void require_capture_replays(hwpick_context *context)
{
    const char *capture;
    hwpick_context *replay;
    REQUIRE_OK(hwpick_capture_create(context, &capture));
    REQUIRE_OK(
        hwpick_open(&replay, HWPICK_PARAMS(.machine_text = capture, .flags = HWPICK_OPEN_DRY_RUN)));
    REQUIRE(same_text(facts_text(context), facts_text(replay)));
    hwpick_close(replay);
    hwpick_capture_destroy(capture);
}

static void describe(hwpick_context *context)
{
    const struct hwpick_cpu *cpu;
    REQUIRE_OK(hwpick_cpu_describe(context, &cpu));
    require_sound_cpu(cpu);
    require_capture_replays(context);
}

void fuzz_machine(struct hwpick__span input)
{
    const char *path = save_tree(input) ? "root" : "capture";
    save_file("capture", part_of(input, ""));
    set_variable("HWPICK_MACHINE", path);
    hwpick_context *context;
    if (!accepted(hwpick_open(&context, HWPICK_PARAMS(.flags = HWPICK_OPEN_DRY_RUN))))
        return;
    describe(context);
    hwpick_close(context);

    REQUIRE_OK(hwpick_open(&context, HWPICK_PARAMS(.log = require_log_line)));
    require_safe_routes(context, real_machine());
    hwpick_close(context);

    if (part_of(input, "probe").at) {
        struct line line = line_of(part_of(input, "json").at ? "--json" : "");
        REQUIRE(line_run(&probe_command, line).status == EXIT_FINE);
    }
}
