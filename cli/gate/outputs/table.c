/* For a terminal. */
#include "base/width.h"
#include "gate/outputs/output.h"

#include "common/message.h"

#include <string.h>

/* A longer name pushes its own row out of line, and not every row off the screen. */
enum { WIDEST_NAME = 60 };
enum { VALUE_COLUMNS = 14 };

static void print_row(size_t name_width, const char *name, const char *const cells[6])
{
    print_line(stdout, "%s%*s  %*s%s  %*s%s  %7s %-18s  %-12s  %s", HWPICK__PAD(name, name_width),
               HWPICK__PAD_LEFT(cells[0], VALUE_COLUMNS), HWPICK__PAD_LEFT(cells[1], VALUE_COLUMNS),
               cells[2], cells[3], cells[4], cells[5]);
}

hwpick_status output_table(const struct comparison *comparison, const char *title)
{
    size_t name_width = strlen("benchmark");
    for (size_t i = 0; i < comparison->count; i++) {
        size_t width = hwpick__text_width(comparison->rows[i]->name);
        name_width = width > name_width && width <= WIDEST_NAME ? width : name_width;
    }
    print_row(name_width, "benchmark",
              (const char *[]){"old", "new", "change", "interval", "verdict", "reason"});
    for (size_t i = 0; i < comparison->count; i++) {
        const struct row *row = comparison->rows[i];
        const struct judgement *judgement = &row->judgement;
        struct phrase scratch;
        print_row(name_width, row->name,
                  (const char *[]){side_text(row, &judgement->before).text,
                                   side_text(row, &judgement->after).text,
                                   change_text(judgement->change).text, interval_text(row).text,
                                   verdict_name(judgement->verdict), reason_text(row, &scratch)});
    }
    print_line(stdout, "%s: %s", title, tally_text(comparison).text);
    return HWPICK_OK;
}
