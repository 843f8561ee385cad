/* A table over two dimensions that takes a pick past most forks of a tree. On scattered calls the
 * processor mispredicts every other fork, and a table has none. It is read as rungs.h says. */
#ifndef HWPICK_ROUTE_GRID_H
#define HWPICK_ROUTE_GRID_H

#include "base/atomic.h"

#include <hwpick/common.h>

#include <string.h>

enum {
    HWPICK__GRID_NOTCHES = 33 * 32,
    HWPICK__GRID_WIDTH = 64, /* For the dimension that is cut most. */
    HWPICK__GRID_HEIGHT = 32
};

struct hwpick__grid {
    HWPICK__ATOMIC(uint8_t) dims[2];
    HWPICK__ATOMIC(uint8_t) lines[2][HWPICK__GRID_NOTCHES]; /* A notch's column, and its row. */
    /* A variant, or HWPICK_MAX_VARIANTS more than the fork that all of its calls reach. */
    HWPICK__ATOMIC(uint16_t) cells[HWPICK__GRID_HEIGHT][HWPICK__GRID_WIDTH];
};

/* One for each value below 64, then 32 to an octave: the exponent and first digits of a double. */
static inline size_t hwpick__grid_notch(uint64_t value)
{
    double odd = (double)(int64_t)(2 * (value < UINT32_MAX ? value : UINT32_MAX) + 1);
    uint64_t bits;
    memcpy(&bits, &odd, sizeof bits);
    return (size_t)(bits >> 47) - 1023 * 32;
}

static inline size_t hwpick__grid_line(const struct hwpick__grid *grid, size_t axis, uint64_t value)
{
    return HWPICK__LOAD_ACQUIRE(&grid->lines[axis][hwpick__grid_notch(value)]);
}

static inline unsigned hwpick__grid_cell(const struct hwpick__grid *grid, const uint64_t *call)
{
    size_t column = hwpick__grid_line(grid, 0, call[HWPICK__LOAD_ACQUIRE(&grid->dims[0])]);
    size_t row = hwpick__grid_line(grid, 1, call[HWPICK__LOAD_ACQUIRE(&grid->dims[1])]);
    return HWPICK__LOAD_ACQUIRE(&grid->cells[row][column]);
}

struct shared_fork;

/* False, and nothing written, if it would spare a pick no fork. */
bool hwpick__grid_write(struct hwpick__grid *grid, const struct shared_fork *forks, size_t count);

#endif
