/* The sorting example's stream: random, then nearly sorted, then few-valued keys. */
#include "streams.h"

#include "keys.h"
#include "sorts.h"

#include <math.h>

#define GROUPS_AN_OCTAVE 8

_Static_assert(KEY_KINDS == PARTS && MAX_KEYS <= MAX_SHAPES, "the stream fits");

static struct {
    uint32_t *keys;
    size_t n;
} slots[BATCH_CALLS];
static uint32_t all_keys[BATCH_CALLS * MAX_KEYS], spare[MAX_KEYS];

/* Lengths seldom recur, so the oracle knows the kind of keys, and the length to within 9%. */
static void draw(struct job *jobs, size_t count, uint64_t seed)
{
    for (size_t i = 0; i < count; i++) {
        unsigned kind = (unsigned)(i / CALLS_OF_EACH_KIND), n = (unsigned)keys_draw_length(&seed);
        unsigned step = (unsigned)ceil(GROUPS_AN_OCTAVE * log2(n));
        jobs[i] = (struct job){{n}, .shape = n, .group = step * KEY_KINDS + kind, .part = kind};
    }
}

static void prepare(unsigned slot, const struct job *job, uint64_t *state)
{
    slots[slot].keys = slot ? slots[slot - 1].keys + slots[slot - 1].n : all_keys;
    slots[slot].n = job->sizes[0];
    keys_fill(slots[slot].keys, slots[slot].n, job->part, state);
}

static void run(unsigned slot, unsigned variant)
{
    sorts[variant](slots[slot].keys, slots[slot].n, spare);
}

static void run_and_learn(unsigned slot, hwpick_op *op)
{
    sort_and_learn(op, slots[slot].keys, slots[slot].n, spare);
}

const struct subject sort_stream = {
    .name = "sort",
    .params = &sort_op_params,
    .call_count = KEY_KINDS * CALLS_OF_EACH_KIND,
    .part_names = key_kind_names,
    .tries = 1,
    .fixed_stride = 4, /* They are far behind, and would take most of the run. */
    .draw = draw,
    .prepare = prepare,
    .run = run,
    .run_and_learn = run_and_learn,
};
