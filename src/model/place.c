/* Values as places on the model's axes. Times are nearly straight lines on logarithmic ones. */
#include "model/parts.h"

#include <float.h>
#include <math.h>

/* A real's axis spans at most this ratio before it turns linear. */
#define WIDEST_REAL_RATIO 1e12

double hwpick__octaves(uint64_t size)
{
    return size ? log2((double)size) : -1;
}

uint64_t hwpick__size_at(double octaves)
{
    /* The nudge keeps a size that went to octaves and back from landing one short. */
    double size = exp2(octaves) * (1 + 1e-13);
    return size < 0x1p64 ? (uint64_t)size : UINT64_MAX;
}

unsigned hwpick__alignment(uint64_t size)
{
    unsigned bits = 0;
    while (bits < HWPICK__MAX_ALIGNMENT && !(size >> bits & 1))
        bits++;
    return bits;
}

double hwpick__place(const struct hwpick__model *model, size_t dim, uint64_t value)
{
    hwpick_dim_kind kind = model->params.dims->dims[dim].kind;
    if (kind == HWPICK_DIM_SIZE)
        return hwpick__octaves(value);
    if (kind == HWPICK_DIM_CATEGORY)
        return value < HWPICK_MAX_CATEGORIES ? (double)value : HWPICK_MAX_CATEGORIES;
    double units = hwpick_real_value(value) / model->dims[dim].unit;
    return isnan(units) ? 0 : asinh(fmin(fmax(units, -1e30), 1e30)) / log(2);
}

uint64_t hwpick__value_at(const struct hwpick__model *model, size_t dim, double place)
{
    const struct hwpick__model_dim *range = &model->dims[dim];
    uint64_t value = model->params.dims->dims[dim].kind == HWPICK_DIM_REAL
                         ? hwpick_real(sinh(place * log(2)) * range->unit)
                         : hwpick__size_at(place < -0.5 ? place : log2(exp2(place) + 0.5));
    return value < range->least ? range->least : value > range->most ? range->most : value;
}

void hwpick__places_fill(const struct hwpick__model *model, const uint64_t *call, float *places)
{
    size_t count = model->dim_count;
    for (size_t dim = 0; dim < count; dim++) {
        bool is_size = model->params.dims->dims[dim].kind == HWPICK_DIM_SIZE;
        places[dim] = (float)hwpick__place(model, dim, call[dim]);
        places[count + dim] = is_size ? (float)hwpick__alignment(call[dim]) : 0;
    }
    places[2 * count] = 0;
}

static struct hwpick__model_dim survey_dim(const struct hwpick__model *model, size_t dim)
{
    struct hwpick__model_dim range = {UINT64_MAX, 0, 1};
    double smallest = DBL_MAX, largest = 0;
    for (size_t call = 0; call < model->call_count; call++) {
        uint64_t value = model->calls[call * model->dim_count + dim];
        range.least = value < range.least ? value : range.least;
        range.most = value > range.most ? value : range.most;
        double magnitude = fabs(hwpick_real_value(value));
        if (magnitude > 0 && magnitude <= DBL_MAX) {
            smallest = fmin(smallest, magnitude);
            largest = fmax(largest, magnitude);
        }
    }
    /* A real that changes sign passes through 0 by chance, and has no scale of its own there. */
    bool changes_sign = range.least < hwpick_real(0) && range.most > hwpick_real(0);
    if (largest > 0)
        range.unit =
            fmax(fmax(smallest / 2, DBL_MIN), largest / (changes_sign ? 16 : WIDEST_REAL_RATIO));
    return range;
}

void hwpick__places_init(struct hwpick__model *model)
{
    for (size_t dim = 0; dim < model->dim_count; dim++) {
        model->dims[dim] = survey_dim(model, dim);
        if (model->params.dims->dims[dim].kind != HWPICK_DIM_CATEGORY &&
            model->dims[dim].least < model->dims[dim].most)
            model->axes[model->axis_count++] = (uint8_t)dim;
    }
    for (size_t call = 0; call < model->call_count; call++)
        hwpick__places_fill(model, model->calls + call * model->dim_count,
                            model->places + call * model->place_count);
}
