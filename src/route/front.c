#include "route/front.h"

#include "route/probe.h"

#include <string.h>

_Static_assert(sizeof(struct hwpick__front) == sizeof(struct hwpick_private_op) &&
                   offsetof(struct hwpick__front, rows) == offsetof(struct hwpick_private_op, rows),
               "the inline picks read one as the other");

/* Stamps are multiples of twice this, so no stamp turns such a tag into a variant. */
enum { NO_ANSWER = HWPICK_MAX_VARIANTS };

/* Keeps a start quick whatever the tree. What is left over goes to the library. */
enum { MOST_FRONT_PROBES = 96 };

struct front_sketch {
    const struct hwpick__shelf *shelf;
    uint64_t call[HWPICK_MAX_DIMS];
    unsigned probes_left;
};

/* Returns the last second dimension that the slots hold for, if that is `moving` too. */
static uint64_t sketch_slots(struct front_sketch *sketch, uint32_t moving,
                             struct hwpick_private_slot *slots)
{
    uint64_t last[2] = {0, UINT64_MAX};
    size_t count = 0;
    for (sketch->call[0] = 0; sketch->probes_left; sketch->call[0] = last[0] + 1) {
        sketch->probes_left--;
        last[0] = UINT64_MAX;
        struct hwpick__reach reach =
            hwpick__shelf_probe(sketch->shelf, sketch->call, NULL, moving, last);
        size_t tag = reach.is_exact ? reach.decision.variant : NO_ANSWER;
        if (!count || slots[count - 1].tag != tag)
            count++;
        if (count > HWPICK__ROW_SLOTS)
            break;
        slots[count - 1] =
            (struct hwpick_private_slot){last[0] < SIZE_MAX ? (size_t)last[0] + 1 : SIZE_MAX, tag};
        if (last[0] >= SIZE_MAX)
            break;
    }
    return last[1];
}

static void sketch_rows(struct front_sketch *sketch, struct hwpick_private_row *rows)
{
    size_t count = 0;
    for (sketch->call[1] = 0; sketch->probes_left;) {
        struct hwpick_private_row row = {0};
        uint64_t last = sketch_slots(sketch, 3, row.slots);
        if (!count || memcmp(rows[count - 1].slots, row.slots, sizeof row.slots) != 0)
            count++;
        /* SIZE_MAX stands for all that follow, and the last row must reach it. */
        if (count == HWPICK__ROWS && last < UINT64_MAX)
            return;
        row.last_y = last == UINT64_MAX ? SIZE_MAX : last < SIZE_MAX ? (size_t)last : SIZE_MAX - 1;
        rows[count - 1] = row;
        if (last >= SIZE_MAX - 1)
            return;
        sketch->call[1] = last + 1;
    }
}

/* Its tags are plain variants. */
static void sketch_front(const struct hwpick__shelf *shelf, const uint64_t *blank,
                         struct hwpick_private_op *out)
{
    struct front_sketch sketch = {.shelf = shelf, .probes_left = MOST_FRONT_PROBES};
    memcpy(sketch.call, blank, sizeof sketch.call);
    sketch_slots(&sketch, 1, out->line);
    sketch.probes_left = MOST_FRONT_PROBES;
    sketch_rows(&sketch, out->rows);
    size_t row = 0;
    for (size_t y = 0; y < HWPICK__INDEXED_YS; y++) {
        row += out->rows[row].last_y < y;
        out->row_offset[y] = (uint16_t)(row * sizeof *out->rows);
    }
}

static void clear_sketch(struct hwpick_private_op *sketch)
{
    memset(sketch, 0, sizeof *sketch);
    for (size_t row = 0; row < HWPICK__ROWS; row++)
        sketch->rows[row].last_y = SIZE_MAX;
}

static void void_slots(struct hwpick__slot *slots)
{
    for (size_t i = 0; i < HWPICK__ROW_SLOTS; i++)
        HWPICK__STORE_RELEASE(&slots[i].tag, NO_ANSWER);
}

static void write_slots(struct hwpick__slot *slots, const struct hwpick_private_slot *from,
                        size_t stamp)
{
    for (size_t i = 0; i < HWPICK__ROW_SLOTS; i++) {
        HWPICK__STORE_RELEASE(&slots[i].below, from[i].below);
        HWPICK__STORE_RELEASE(&slots[i].tag, from[i].tag ^ stamp);
    }
}

/* All tags are voided before anything else changes, and the stamp comes last. So a pick that finds
 * its tag in step with the stamp that it read has seen nothing older or newer in between. */
void hwpick__front_write(struct hwpick__front *front, const struct hwpick__shelf *shelf,
                         const struct hwpick__shelf *second, const uint64_t *blank)
{
    struct hwpick_private_op fresh, other;
    clear_sketch(&fresh);
    sketch_front(shelf, blank, &fresh);
    if (second) {
        clear_sketch(&other);
        sketch_front(second, blank, &other);
        if (memcmp(&fresh, &other, sizeof fresh) != 0)
            clear_sketch(&fresh);
    }
    size_t stamp = HWPICK__LOAD_RELAXED(&front->stamp) + (size_t)2 * NO_ANSWER;
    void_slots(front->line);
    for (size_t row = 0; row < HWPICK__ROWS; row++)
        void_slots(front->rows[row].slots);
    write_slots(front->line, fresh.line, stamp);
    for (size_t row = 0; row < HWPICK__ROWS; row++) {
        write_slots(front->rows[row].slots, fresh.rows[row].slots, stamp);
        HWPICK__STORE_RELEASE(&front->rows[row].last_y, fresh.rows[row].last_y);
    }
    for (size_t y = 0; y < HWPICK__INDEXED_YS; y++)
        HWPICK__STORE_RELEASE(&front->row_offset[y], fresh.row_offset[y]);
    HWPICK__STORE_RELEASE(&front->stamp, stamp);
}
