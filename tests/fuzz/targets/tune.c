/* Tuning: ranges of values, constraints, tables of candidates, warm starts and journals.
 * Parts: the command; options of `tune`; the files "candidates", "warm" and "journal"; "output",
 * what the command prints; "resume", to run it twice; "report", to draw its journal. */
#include "command.h"

static struct ending search(struct hwpick__span input)
{
    struct line line = line_of("--no-mpi --budget=6 --rounds=2 --metric=stdout --journal=journal");
    line_add_options(&line, input, "param where default maximize build check decimal json");
    if (part_save(input, "candidates"))
        line_add(&line, "--candidates=candidates");
    if (part_save(input, "warm"))
        line_add(&line, "--warm=warm");
    if (part_of(input, "save").at) {
        line_add(&line, "--profile=p");
        line_add_options(&line, input, "save when device");
    }
    line_add(&line, "--");
    line_add(&line, part_of(input, "").at ? part_text(input, "") : "run");
    set_program_output(part_of(input, "output"));
    return line_run(&tune_command, line);
}

void fuzz_tune(struct hwpick__span input)
{
    set_variable("HWPICK_LOCK", "lock");
    part_save(input, "journal");
    if (search(input).status != EXIT_FINE)
        return;
    /* What a search wrote can be read. */
    const struct hwpick_profile_index *index = NULL;
    if (load_file("p"))
        REQUIRE_OK(hwpick_profile_index_create(&index, "p"));
    hwpick_profile_index_destroy(index);
    if (part_of(input, "report").at)
        REQUIRE(line_run(&report_command, line_of("--journal=journal")).status == EXIT_FINE);
    if (part_of(input, "resume").at)
        REQUIRE(search(input).status != EXIT_BAD_INPUT);
}
