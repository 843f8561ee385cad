/* Finding members of a space without visiting every combination. A walk chooses one tunable at a
 * time, and turns back as soon as the constraint is false whatever the others are. */
#include "stats/random.h"
#include "tune/space.h"

#include <string.h>

enum {
    MAX_LISTED_POINTS = 1 << 17,
    LISTING_STEPS = 1 << 22,
    SCOUTED_POINTS = 4096,
    SCOUTING_DIVES = 1 << 15,
    DIVE_STEPS = 128,
    SAMPLE_MOVES = 24
};

struct walk {
    const struct hwpick__tuning_space *space;
    uint32_t point[HWPICK_MAX_TUNABLES];
    size_t steps_left;
    hwpick_status status;
};

static struct walk start_walk(const struct hwpick__tuning_space *space, size_t steps)
{
    struct walk walk = {.space = space, .steps_left = steps};
    for (size_t i = 0; i < space->width; i++)
        walk.point[i] = HWPICK__ANY_LEVEL;
    return walk;
}

/* Whether a member may lie ahead, with `depth` tunables chosen. */
static bool walk_is_open(const struct walk *walk, size_t depth)
{
    if (depth > walk->space->constrained_count)
        return true;
    struct hwpick__value verdict = hwpick__space_judge(walk->space, walk->point);
    return verdict.type == HWPICK__UNKNOWN ? depth < walk->space->constrained_count
                                           : verdict.number != 0;
}

/* False if it gave up. */
static bool list_from(struct walk *walk, size_t depth, struct hwpick__points *found)
{
    if (!walk_is_open(walk, depth) || (depth < walk->space->constrained_count &&
                                       !hwpick__space_may_have(walk->space, walk->point)))
        return true;
    if (depth == walk->space->width) {
        walk->status = hwpick__points_add(found, walk->point);
        return walk->status == HWPICK_OK && found->count <= MAX_LISTED_POINTS;
    }
    size_t axis = walk->space->order[depth];
    for (uint32_t level = 0; level < walk->space->axes[axis].count; level++) {
        walk->point[axis] = level;
        if (!walk->steps_left-- || !list_from(walk, depth + 1, found))
            return false;
    }
    walk->point[axis] = HWPICK__ANY_LEVEL;
    return true;
}

/* Chooses at random, drawing a tunable again for as long as it closes the way. */
static bool dive(const struct hwpick__tuning_space *space, uint64_t *random, uint32_t *point)
{
    struct walk walk = start_walk(space, DIVE_STEPS + space->width);
    size_t depth = 0;
    for (; depth < space->width && walk.steps_left; walk.steps_left--) {
        size_t axis = space->order[depth];
        walk.point[axis] = (uint32_t)(hwpick__random(random) % space->axes[axis].count);
        depth += walk_is_open(&walk, depth + 1);
    }
    memcpy(point, walk.point, space->width * sizeof *point);
    return depth == space->width;
}

/* What a listing found lies in one corner. Keep a little of it, and look all over for more. */
static hwpick_status scout(struct hwpick__tuning_space *space, const struct hwpick__points *corner)
{
    hwpick_status status = HWPICK_OK;
    size_t stride = corner->count / (SCOUTED_POINTS / 16) + 1;
    for (size_t i = 0; status == HWPICK_OK && i < corner->count; i += stride)
        status = hwpick__points_add(&space->known, hwpick__point(corner, i));
    uint64_t random = 0;
    for (size_t i = 0; i < SCOUTING_DIVES && space->known.count < SCOUTED_POINTS; i++) {
        uint32_t point[HWPICK_MAX_TUNABLES];
        if (status == HWPICK_OK && dive(space, &random, point))
            status = hwpick__points_add(&space->known, point);
    }
    return status;
}

hwpick_status hwpick__space_explore(struct hwpick__tuning_space *space)
{
    struct walk walk = start_walk(space, LISTING_STEPS);
    struct hwpick__points found = {.width = space->width};
    space->listed = list_from(&walk, 0, &found);
    if (space->listed) {
        space->known = found;
        return HWPICK_OK;
    }
    hwpick_status status = walk.status == HWPICK_OK ? scout(space, &found) : walk.status;
    hwpick__points_release(&found);
    return status;
}

void hwpick__space_mutate(const struct hwpick__tuning_space *space, uint64_t *random,
                          uint32_t *point, unsigned changes)
{
    for (unsigned i = 0; i < changes; i++) {
        size_t axis = (size_t)(hwpick__random(random) % space->width);
        uint64_t count = space->axes[axis].count;
        if (count < 2)
            continue;
        /* Short moves refine and long ones escape, so every order of magnitude gets its share. */
        uint64_t reach = count - 1;
        while (reach > 1 && hwpick__random(random) % 8 != 0 && hwpick__random(random) % reach > 1)
            reach /= 2;
        uint64_t step = 1 + hwpick__random(random) % reach;
        point[axis] =
            (uint32_t)((point[axis] + (hwpick__random(random) & 1 ? step : count - step)) % count);
    }
}

void hwpick__space_sample(const struct hwpick__tuning_space *space, uint64_t *random,
                          uint32_t *point)
{
    size_t point_bytes = space->width * sizeof *point;
    size_t start = (size_t)(hwpick__random(random) % space->known.count);
    memcpy(point, hwpick__point(&space->known, start), point_bytes);
    /* Wandering from a member works however rare members are. */
    for (unsigned move = 0; !space->listed && move < SAMPLE_MOVES; move++) {
        uint32_t next[HWPICK_MAX_TUNABLES];
        memcpy(next, point, point_bytes);
        hwpick__space_mutate(space, random, next, 1 + move % 3);
        if (hwpick__space_has(space, next))
            memcpy(point, next, point_bytes);
    }
}
