#include "route/grid.h"

#include "route/rungs.h"

/* The lines from `first` up to `end`, on each axis. */
struct grid_block {
    size_t first[2], end[2];
};

/* The dimension that a fork bounds within the notches' reach, or HWPICK_MAX_DIMS. */
static size_t notched_dim(const struct shared_fork *fork)
{
    uint64_t shape = PEEK(fork->shape);
    return shape_kind(shape) == HWPICK__FORK_AT_MOST && PEEK(fork->limit) < UINT32_MAX
               ? (uint8_t)(shape >> 8)
               : HWPICK_MAX_DIMS;
}

/* A limit within a notch gets a line to itself. Returns how many lines there are. */
static size_t rule_lines(struct hwpick__grid *grid, size_t axis, size_t dim,
                         const struct shared_fork *forks, size_t count)
{
    bool starts[HWPICK__GRID_NOTCHES + 1] = {false};
    size_t lines = 1, most = axis ? HWPICK__GRID_HEIGHT : HWPICK__GRID_WIDTH;
    for (size_t i = 0; i < count && lines + 2 <= most; i++) {
        if (notched_dim(&forks[i]) != dim)
            continue;
        uint64_t limit = PEEK(forks[i].limit);
        size_t sides[] = {hwpick__grid_notch(limit + 1), hwpick__grid_notch(limit) + 1};
        /* Small values leave notches unused between them. */
        for (size_t side = 0; side < (sides[0] < sides[1] ? 2u : 1u); side++) {
            lines += !starts[sides[side]];
            starts[sides[side]] = true;
        }
    }
    uint8_t line = 0;
    for (size_t notch = 0; notch < HWPICK__GRID_NOTCHES; notch++) {
        line += starts[notch];
        POKE(grid->lines[axis][notch], line);
    }
    POKE(grid->dims[axis], (uint8_t)dim);
    return (size_t)line + 1;
}

static size_t line_within(struct grid_block block, size_t axis, size_t line)
{
    return line < block.first[axis] ? block.first[axis]
           : line > block.end[axis] ? block.end[axis]
                                    : line;
}

static void fill_block(struct hwpick__grid *grid, const struct shared_fork *forks, size_t index,
                       struct grid_block block)
{
    if (block.first[0] == block.end[0] || block.first[1] == block.end[1])
        return;
    uint64_t shape = PEEK(forks[index].shape), limit = PEEK(forks[index].limit);
    size_t dim = notched_dim(&forks[index]), axis = dim != PEEK(grid->dims[0]);
    if (dim == PEEK(grid->dims[axis])) {
        struct grid_block yes = block, no = block;
        yes.end[axis] = line_within(block, axis, hwpick__grid_line(grid, axis, limit + 1));
        no.first[axis] = line_within(block, axis, hwpick__grid_line(grid, axis, limit) + 1);
        fill_block(grid, forks, index + 1, yes);
        fill_block(grid, forks, index + 1 + (size_t)(shape >> 32) / sizeof *forks, no);
        /* What is left is the line that the limit runs through, if any. */
        block.first[axis] = yes.end[axis];
        block.end[axis] = no.first[axis];
    }
    size_t cell = shape & FORK_SETTLED ? shape_variant(shape) : HWPICK_MAX_VARIANTS + index;
    for (size_t row = block.first[1]; row < block.end[1]; row++)
        for (size_t column = block.first[0]; column < block.end[0]; column++)
            POKE(grid->cells[row][column], (uint16_t)cell);
}

bool hwpick__grid_write(struct hwpick__grid *grid, const struct shared_fork *forks, size_t count)
{
    size_t cuts[HWPICK_MAX_DIMS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        cuts[notched_dim(&forks[i])]++;
    /* No call gets past the root unless its dimension is one of the two. */
    size_t root = notched_dim(forks), other = root;
    if (root == HWPICK_MAX_DIMS || count > UINT16_MAX - HWPICK_MAX_VARIANTS)
        return false;
    for (size_t dim = 0, most = 0; dim < HWPICK_MAX_DIMS; dim++) {
        if (dim != root && cuts[dim] > most) {
            other = dim;
            most = cuts[dim];
        }
    }
    bool is_root_wide = cuts[root] >= cuts[other];
    struct grid_block all = {0};
    all.end[0] = rule_lines(grid, 0, is_root_wide ? root : other, forks, count);
    all.end[1] = rule_lines(grid, 1, is_root_wide ? other : root, forks, other == root ? 0 : count);
    fill_block(grid, forks, 0, all);
    return true;
}
