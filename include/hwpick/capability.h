/* What a GPU can do, in one form for every vendor. Dispatch on this, not on compute capability. */
#ifndef HWPICK_CAPABILITY_H
#define HWPICK_CAPABILITY_H

#include "cpu.h"

#if defined(__CUDACC__) || defined(__HIPCC__)
#define HWPICK_CONSTEXPR __host__ __device__ constexpr
#elif defined(__cplusplus)
#define HWPICK_CONSTEXPR constexpr
#else
#define HWPICK_CONSTEXPR static inline
#endif

/* The maker of the silicon. Later releases may add values. */
typedef enum hwpick_vendor {
    HWPICK_VENDOR_UNKNOWN = 0,
    HWPICK_VENDOR_NONE = 1,  /* Software, or a virtual adapter that hides its hardware. */
    HWPICK_VENDOR_OTHER = 2, /* Recognised, but none of those below. */
    HWPICK_VENDOR_NVIDIA = 3,
    HWPICK_VENDOR_AMD = 4,
    HWPICK_VENDOR_INTEL = 5,
    HWPICK_VENDOR_APPLE = 6,
    HWPICK_VENDOR_ARM = 7,
    HWPICK_VENDOR_QUALCOMM = 8,
    HWPICK_VENDOR_IMAGINATION = 9,
    HWPICK_VENDOR_BROADCOM = 10,
    HWPICK_VENDOR_ILUVATAR = 11,
    HWPICK_VENDOR_MOORETHREADS = 12
} hwpick_vendor;

/* Versions are ordered only within one line of one vendor. */
typedef enum hwpick_line {
    HWPICK_LINE_MAIN = 0, /* AMD's TeraScale and GCN, and all of every other vendor. */
    HWPICK_LINE_CDNA = 1,
    HWPICK_LINE_RDNA = 2
} hwpick_line;

/* The figures in a descriptor, in the order of its fields. */
typedef enum hwpick_limit {
    HWPICK_LIMIT_VERSION = 0,
    HWPICK_LIMIT_WARP_SIZE = 1,
    HWPICK_LIMIT_BLOCK_THREADS = 2,
    HWPICK_LIMIT_SHARED_BYTES = 3,
    HWPICK_LIMIT_SHARED_OPTIN_BYTES = 4,
    HWPICK_LIMIT_THREAD_REGISTERS = 5,
    HWPICK_LIMIT_L2_BYTES = 6,
    HWPICK_LIMIT_MEMORY_BYTES = 7,
    HWPICK_LIMIT_MEMORY_BYTES_PER_S = 8,
    HWPICK_LIMIT_COMPUTE_UNITS = 9,
    HWPICK_LIMIT_COUNT = 10
} hwpick_limit;

typedef enum hwpick_origin {
    HWPICK_ORIGIN_UNKNOWN = 0, /* The figure is HWPICK_UNKNOWN. */
    HWPICK_ORIGIN_ASSUMED = 1,
    HWPICK_ORIGIN_CATALOG = 2,
    HWPICK_ORIGIN_DRIVER = 3
} hwpick_origin;

HWPICK_CONSTEXPR hwpick_line hwpick_line_of(hwpick_vendor vendor, int64_t version)
{
    return vendor != HWPICK_VENDOR_AMD ? HWPICK_LINE_MAIN
           : version == 908 || version == 910 || (version >= 940 && version < 1000) ||
                   version / 10 == 125
               ? HWPICK_LINE_CDNA
           : version >= 1000 ? HWPICK_LINE_RDNA
                             : HWPICK_LINE_MAIN;
}

/* Unlike other structs, this one never grows: copy it freely. Any figure may be HWPICK_UNKNOWN. */
struct hwpick_capability {
    hwpick_vendor vendor;
    /* Bit N stands for hwpick_limit N. A known figure in neither set is the catalogue's. */
    uint16_t from_driver;
    uint16_t assumed;

    /* NVIDIA: major x 10 + minor. AMD: major x 100 + minor x 10 + stepping, so gfx90a is 910.
     * Intel: graphics IP major x 100 + minor. Apple: the Metal family. Iluvatar: the model. */
    int64_t version;
    int64_t warp_size;
    int64_t block_threads;
    int64_t shared_bytes;       /* For each block, without asking for more. */
    int64_t shared_optin_bytes; /* For each block, at most. */
    int64_t thread_registers;
    int64_t l2_bytes;
    int64_t memory_bytes;
    int64_t memory_bytes_per_s;
    int64_t compute_units;

#ifdef __cplusplus
    /* As hwpick_capability_at_least() and hwpick_capability_equal(). */
    constexpr bool at_least(hwpick_vendor of, int64_t least) const
    {
        return vendor == of && version != HWPICK_UNKNOWN && version >= least &&
               hwpick_line_of(vendor, version) == hwpick_line_of(of, least);
    }
    constexpr bool operator==(const hwpick_capability &other) const
    {
        return vendor == other.vendor && version == other.version;
    }
    constexpr bool operator!=(const hwpick_capability &other) const
    {
        return !(*this == other);
    }
#endif
};

/* Whether the vendor and the version are the same. */
HWPICK_CONSTEXPR bool hwpick_capability_equal(const struct hwpick_capability *a,
                                              const struct hwpick_capability *b)
{
    return a->vendor == b->vendor && a->version == b->version;
}

/* False for another vendor, another line or an unknown version: gfx1100 is not at least gfx942. */
HWPICK_CONSTEXPR bool hwpick_capability_at_least(const struct hwpick_capability *capability,
                                                 hwpick_vendor vendor, int64_t version)
{
    return capability->vendor == vendor && capability->version != HWPICK_UNKNOWN &&
           capability->version >= version &&
           hwpick_line_of(vendor, capability->version) == hwpick_line_of(vendor, version);
}

#ifdef __cplusplus
extern "C" {
#endif

/* Static words: "nvidia", "warp_size" (the field's name), "driver". NULL for unknown, and for a
 * value that is not in the enum. */
HWPICK_API const char *hwpick_vendor_name(hwpick_vendor vendor);
HWPICK_API const char *hwpick_limit_name(hwpick_limit limit);
HWPICK_API const char *hwpick_origin_name(hwpick_origin origin);

/* One figure, and where it came from. `origin` may be NULL. */
HWPICK_API int64_t hwpick_capability_get(const struct hwpick_capability *capability,
                                         hwpick_limit limit, hwpick_origin *origin);

/* The name of each descriptor in targets.h in turn, such as "h100", or NULL past the last. */
HWPICK_API const char *hwpick_target_name_at(size_t index);

/* The descriptor of that name, and its `product` as hwpick_identify() gives it. Both are static.
 * Pass NULL for one that you do not want. HWPICK_ERR_INVALID, with the nearest name, if none. */
HWPICK_API hwpick_status hwpick_target_get(const char *name,
                                           const struct hwpick_capability **capability,
                                           const char **product);

#ifdef __cplusplus
}
#endif

#endif
