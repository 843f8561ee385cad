/* One checksum from three libraries. */
#include "case.h"

#include "stats/random.h"

#include <isa-l/crc.h>
#include <libdeflate.h>
#include <zlib.h>

#define MAX_BYTES (4 << 20)

enum { ZLIB, LIBDEFLATE, ISAL };

static const struct hwpick_variant variants[] = {
    [ZLIB] = {.name = "zlib"},
    [LIBDEFLATE] = {.name = "libdeflate"},
    [ISAL] = {.name = "isa-l"},
};

static _Alignas(64) uint8_t data[MAX_BYTES];

static hwpick_status start(hwpick_context *context)
{
    (void)context;
    uint64_t state = 1;
    for (size_t i = 0; i < MAX_BYTES; i++)
        data[i] = (uint8_t)hwpick__random(&state);
    return HWPICK_OK;
}

static int run(struct hwpick_trial *trial)
{
    size_t bytes = trial->sizes[0];
    if (trial->variant == ZLIB)
        trial->result = crc32_z(0, data, bytes);
    else if (trial->variant == LIBDEFLATE)
        trial->result = libdeflate_crc32(0, data, bytes);
    else
        trial->result = crc32_gzip_refl(0, data, bytes);
    return 0;
}

const struct route_case crc32_case = {
    .params = HWPICK_OP(.name = "crc32", .dims = "bytes", HWPICK_VARIANTS(variants)),
    .workload = HWPICK_WORKLOAD(.min = {1}, .max = {MAX_BYTES}, .run = run),
    .test_sizes = {88},
    .start = start,
};
