/* Tables of timings: text encodings, CSV, its numbers, and the fit of what they say.
 * Parts: a CSV file; options of `calibrate --from`; "size", a call to explain; "calls", a CSV of
 * them. */
#include "command.h"
#include "common/text_file.h"
#include "routing.h"

/* Whatever the encoding was. */
static void require_plain_utf8(void)
{
    struct hwpick__buffer text = {0};
    if (accepted(text_file_read("t.csv", "a CSV table", SIZE_MAX, &text))) {
        REQUIRE(strlen(text.text) == text.len && !strchr(text.text, '\r'));
        for (size_t at = 0, len; at < text.len; at += len) {
            len = hwpick__utf8_length((struct hwpick__span){text.text + at, text.len - at});
            REQUIRE(len);
        }
    }
    hwpick__buffer_release(&text);
}

static void require_stored_routes(void)
{
    const struct hwpick_profile_index *index;
    REQUIRE_OK(hwpick_profile_index_create(&index, "p"));
    REQUIRE(index->entry_count == 1);
    hwpick_context *context;
    hwpick_op *op;
    REQUIRE_OK(hwpick_open(&context, HWPICK_PARAMS(.profile_path = "p", .log = require_log_line)));
    REQUIRE_OK(hwpick_op_create(context, &op, index->entries[0]->params));
    require_sound_routes(op);
    hwpick_close(context);
    hwpick_profile_index_destroy(index);
}

void fuzz_timings(struct hwpick__span input)
{
    save_file("t.csv", part_of(input, ""));
    require_plain_utf8();
    struct line line = line_of("--profile=p --op=op --from=t.csv");
    line_add_options(&line, input, "dims decimal needs valid when variant-version idle json");
    if (line_run(&calibrate_command, line).status == EXIT_BAD_INPUT) {
        REQUIRE(!load_file("p"));
        return;
    }
    require_stored_routes();
    if (part_of(input, "size").at) {
        line = line_of("--profile=p --op=op --json --");
        line_add(&line, part_text(input, "size"));
        line_run(&explain_command, line);
    }
    if (part_of(input, "calls").at) {
        save_file("c.csv", part_of(input, "calls"));
        line_run(&explain_command, line_of("--profile=p --op=op --json --calls=c.csv"));
    }
    line = line_of("--profile=p --op=op --from=t.csv");
    line_add_options(&line, input, "decimal json");
    line_run(&evaluate_command, line);
}
