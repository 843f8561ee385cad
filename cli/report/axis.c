/* Ranges, and ticks at round values. */
#include "report/chart.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define MARGIN_SHARE 0.05
/* Leaves room for a margin, and for the difference of two values. */
#define LARGEST_VALUE 1e300

void extent_add(struct extent *extent, double value)
{
    value = fmin(fmax(value, -LARGEST_VALUE), LARGEST_VALUE);
    *extent = (struct extent){fmin(extent->least, value), fmax(extent->most, value)};
}

static double place_of(const struct axis *axis, double value)
{
    return axis->is_log ? log2(value) : value;
}

double axis_share(const struct axis *axis, double value)
{
    return fmin(fmax((place_of(axis, value) - axis->low) / (axis->high - axis->low), 0), 1);
}

static struct axis axis_around(const char *title, struct extent extent, bool is_log,
                               double least_margin)
{
    struct axis axis = {.title = title, .is_log = is_log};
    double low = place_of(&axis, extent.least), high = place_of(&axis, extent.most);
    double margin = fmax((high - low) * MARGIN_SHARE, least_margin);
    axis.low = low - margin;
    axis.high = high + margin;
    return axis;
}

static void add_tick(struct axis *axis, double value, const char *label)
{
    double place = place_of(axis, value);
    if (place < axis->low || place > axis->high || axis->tick_count == MOST_TICKS)
        return;
    struct tick *tick = &axis->ticks[axis->tick_count++];
    tick->value = value;
    snprintf(tick->label, sizeof tick->label, "%.27s", label);
}

struct axis axis_of_sizes(const char *title, struct extent extent)
{
    /* So short a range may hold no power of two. */
    if (extent.least >= 64 && extent.most < 4 * extent.least)
        return axis_of_values(title, extent, "", true);
    /* The router too puts a size of 0 an octave below 1. */
    extent = (struct extent){fmax(extent.least, 0.5), fmax(extent.most, 0.5)};
    struct axis axis = axis_around(title, extent, true, 0.55);
    double octaves = axis.high - axis.low;
    unsigned step = octaves <= 12 ? 1 : octaves <= 26 ? 2 : 5;
    if (extent.least < 1 && step == 1)
        add_tick(&axis, 0.5, "0");
    for (unsigned power = 0; power < 64; power += step)
        add_tick(&axis, exp2(power), hwpick__size_text(UINT64_C(1) << power).text);
    return axis;
}

/* 1, 2 or 5 times a power of ten, and at least `least`. */
static double round_step(double least)
{
    double power = pow(10, floor(log10(least)));
    double lead = least / power;
    return power * (lead <= 1 ? 1 : lead <= 2 ? 2 : lead <= 5 ? 5 : 10);
}

struct axis axis_of_counts(const char *title, size_t count)
{
    struct axis axis = axis_around(title, (struct extent){1, (double)count}, false, 0.5);
    size_t step = (size_t)round_step(fmax((double)count / 10, 1));
    for (size_t at = step; at <= count; at += step)
        add_tick(&axis, (double)at, hwpick__decimal_text((double)at, 0).text);
    return axis;
}

struct axis axis_of_percents(const char *title, double most)
{
    struct axis axis = {.title = title, .high = most};
    double step = round_step(most / 6);
    for (int i = 1; i <= 6 && i * step <= 100; i++) {
        char label[48];
        snprintf(label, sizeof label, "%.4g%%", i * step);
        add_tick(&axis, i * step, label);
    }
    return axis;
}

static void add_value_tick(struct axis *axis, double value, const char *unit)
{
    static const char *const times[] = {" ns", " us", " ms", " s"};
    static const char *const multiples[] = {"", "k", "M", "G", "T"};
    bool is_time = strcmp(unit, "ns") == 0;
    size_t count = is_time ? HWPICK__COUNT(times) : HWPICK__COUNT(multiples);
    size_t scale = 0;
    double shown = value;
    for (; fabs(shown) >= 999.95 && fabs(value) < 1e15 && scale + 1 < count; scale++)
        shown /= 1000;
    char label[48];
    snprintf(label, sizeof label, "%.4g%s", shown, is_time ? times[scale] : multiples[scale]);
    add_tick(axis, value, label);
}

static void add_even_ticks(struct axis *axis, const char *unit)
{
    double low = axis->is_log ? exp2(axis->low) : axis->low;
    double high = axis->is_log ? exp2(axis->high) : axis->high;
    double step = round_step((high - low) / 6);
    for (int i = 0; i <= 6; i++)
        add_value_tick(axis, (ceil(low / step) + i) * step, unit);
}

static void add_decade_ticks(struct axis *axis, const char *unit)
{
    double decades = (axis->high - axis->low) / log2(10);
    int step = (int)ceil(decades / 10);
    for (int power = (int)floor(axis->low / log2(10)); power <= axis->high / log2(10);
         power += step) {
        add_value_tick(axis, pow(10, power), unit);
        if (decades < 3) {
            add_value_tick(axis, 2 * pow(10, power), unit);
            add_value_tick(axis, 5 * pow(10, power), unit);
        }
    }
}

struct axis axis_of_values(const char *title, struct extent extent, const char *unit, bool is_log)
{
    /* A flat line must look flat, and its ticks must differ within four digits. */
    double size = fmax(fabs(extent.least), fabs(extent.most));
    double least_margin = is_log ? 0.05 : size > 1 / LARGEST_VALUE ? size * 0.02 : 1;
    struct axis axis = axis_around(title, extent, is_log, least_margin);
    if (is_log && axis.high - axis.low > log2(10))
        add_decade_ticks(&axis, unit);
    else
        add_even_ticks(&axis, unit);
    return axis;
}
