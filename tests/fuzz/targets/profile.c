/* Profiles: reading, routing, borrowing, merging, and the policy tables in them.
 * Parts: a profile; "other", to merge it with; "gpu", the name of one to have; HWPICK_CORE;
 * options of `explain` or, with "kernel" or "export", of `policy`; "report", to draw it; "large",
 * to pad it. */
#include "base/buffer.h"
#include "command.h"
#include "routing.h"

enum { MAX_OPERATIONS = 3, PADDING_BYTES = 24 << 10 };

/* x86_64-intel-6-143-8, whose features the real machine may lack. */
static const char machine[] = "hwpick-capture 1\nos/arch x86_64\nos/affinity 0-7\nos/xcr0 0xe7\n"
                              "cpuid/0.0 24 756e6547 6c65746e 49656e69\n"
                              "cpuid/1.0 806f8 0 7ffafbff bfebfbff\n"
                              "cpuid/7.0 1 f1bf2ba9 5f42 3c00000\nend\n";

static hwpick_context *open_profile(const char *path, uint64_t flags)
{
    hwpick_context *context;
    REQUIRE_OK(hwpick_open(&context,
                           HWPICK_PARAMS(.app = "app", .profile_path = path,
                                         .flags = flags | HWPICK_OPEN_NEAREST_MACHINE,
                                         .log = require_log_line, .log_level = HWPICK_LOG_INFO)));
    return context;
}

/* The routes of the first few operations that `index` declares. */
static const char *stored_routes(const char *path, const struct hwpick_profile_index *index,
                                 const char *gpu)
{
    hwpick_context *context = open_profile(path, HWPICK_OPEN_DRY_RUN);
    if (gpu)
        REQUIRE_OK(hwpick_gpu_adopt(context, HWPICK_EVIDENCE(.name = gpu),
                                    HWPICK_API_BIT(HWPICK_API_CUDA), "1.0"));
    const char *all = "";
    for (size_t i = 0; i < index->entry_count && i < MAX_OPERATIONS; i++) {
        hwpick_op *op;
        if (accepted(hwpick_op_create(context, &op, index->entries[i]->params)))
            all = hwpick__arena_printf(input_arena(), "%s%s", all, require_sound_routes(op));
    }
    hwpick_close(context);
    return all;
}

/* NULL if an input is refused. */
static const char *merged(const char *path, const char *first, const char *second)
{
    const char *const inputs[] = {first, second};
    remove(path);
    return accepted(hwpick_profile_merge(path, inputs, 2)) ? load_file(path) : NULL;
}

/* Rewrites a file that can be read whole, and unlike a merge grows no tree. */
static void save_into(const char *path)
{
    hwpick_context *context = open_profile(path, HWPICK_OPEN_DRY_RUN);
    REQUIRE_OK(hwpick_profile_save(context, NULL));
    hwpick_close(context);
}

static void require_rewriting_changes_nothing(struct hwpick__span input)
{
    const struct hwpick_profile_index *index;
    if (!accepted(hwpick_profile_index_create(&index, "p")))
        return;
    const char *rewritten = merged("once", "p", "p");
    REQUIRE(rewritten && same_text(rewritten, merged("twice", "once", "p")));
    require_lines(rewritten);
    const char *gpu = part_text(input, "gpu");
    stored_routes("once", index, gpu);
    save_into("once");
    REQUIRE(same_text(rewritten, load_file("once")));
    save_file("saved", part_of(input, ""));
    save_into("saved");
    REQUIRE(same_text(stored_routes("p", index, gpu), stored_routes("saved", index, gpu)));
    hwpick_profile_index_destroy(index);
    if (part_save(input, "other"))
        REQUIRE(same_text(merged("ab", "p", "other"), merged("ba", "other", "p")));
}

static void run_commands(struct hwpick__span input)
{
    struct line line = line_of("--profile=p");
    line_add_options(&line, input, "op app calls json");
    if (part_of(input, "report").at) {
        line_run(&report_command, line_of("--profile=p"));
    } else if (part_of(input, "kernel").at || part_of(input, "export").at) {
        line_add_options(&line, input, "kernel export device rows size element-bytes operation");
        line_run(&policy_command, line);
    } else if (line.count > 1) {
        line_add_options(&line, input, "configuration nearest");
        line_run(&explain_command, line);
    }
}

/* Only in a large file are sections searched for and hints heeded. Each section gets a long
 * comment, unless there is a directory to be kept true. Then the first empty comment grows by
 * 100,000 bytes. */
static void save_padded(const char *path, struct hwpick__span rest)
{
    struct hwpick__buffer out = {0};
    hwpick__buffer_puts(&out, "");
    bool has_directory = false;
    for (struct hwpick__span line; hwpick__span_next(&rest, '\n', &line);) {
        has_directory |= hwpick__span_starts_nocase(line, "# section ");
        if (has_directory && hwpick__span_is(line, "#"))
            hwpick__buffer_printf(&out, "%*s", out.len < PADDING_BYTES ? 100000 : 0, "");
        hwpick__buffer_printf(&out, "%.*s\n", (int)line.len, line.at);
        if (!has_directory && hwpick__span_skip(&line, "machine ") && out.len < 4 * PADDING_BYTES)
            hwpick__buffer_printf(&out, "#%*s\n", PADDING_BYTES, "");
    }
    save_file(path, hwpick__span_of(out.text));
    hwpick__buffer_release(&out);
}

static void require_safe_profile(const char *path, struct hwpick__span other)
{
    hwpick_context *context = open_profile(path, 0);
    if (other.len)
        accepted(hwpick_profile_load_text(context, other.at, other.len));
    require_safe_routes(context, real_machine());
    hwpick_close(context);
}

void fuzz_profile(struct hwpick__span input)
{
    save_file("machine", hwpick__span_of(machine));
    set_variable("HWPICK_MACHINE", "machine");
    set_variable("HWPICK_CORE", part_text(input, "HWPICK_CORE"));
    if (part_of(input, "large").at) {
        save_padded("p", part_of(input, ""));
        require_safe_profile("p", part_of(input, "other"));
        const struct hwpick_profile_index *index;
        if (accepted(hwpick_profile_outline_create(&index, "p")))
            stored_routes("p", index, NULL);
        hwpick_profile_index_destroy(index);
        return;
    }
    save_file("p", part_of(input, ""));
    require_safe_profile("p", part_of(input, "other"));
    require_rewriting_changes_nothing(input);
    run_commands(input);
}
