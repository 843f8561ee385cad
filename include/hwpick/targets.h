/* Descriptors known at compile time. Each is an initialiser, in C and C++:
 *
 *     constexpr hwpick_capability target = HWPICK_DEFAULT_TARGET;  // -DHWPICK_TARGET=bi_v100
 *     static_assert(target != hwpick_capability HWPICK_TARGET_OF(v100));
 *
 * Memory is the size on the data sheet, of which a driver reports a little less. */
#ifndef HWPICK_TARGETS_H
#define HWPICK_TARGETS_H

#include "capability.h"

#define HWPICK_TARGET_OF(name) HWPICK_PRIVATE_TARGET_NAMED(name)
#define HWPICK_PRIVATE_TARGET_NAMED(name) HWPICK_TARGET_##name

/* The target that HWPICK_TARGET names. Without it, every figure is unknown. */
#ifdef HWPICK_TARGET
#define HWPICK_DEFAULT_TARGET HWPICK_TARGET_OF(HWPICK_TARGET)
#else
#define HWPICK_DEFAULT_TARGET HWPICK_TARGET_unknown
#endif

/* clang-format off */
#define HWPICK_TARGET_unknown {HWPICK_VENDOR_UNKNOWN, 0, 0, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1}

/* In a row, 0 is unknown. Every target runs 1024 threads in a block. */
#define HWPICK_PRIVATE_SCALED(figure, unit) ((figure) ? (figure) * INT64_C(unit) : HWPICK_UNKNOWN)
#define HWPICK_PRIVATE_ROW(vendor, version, warp, shared, optin, regs, l2, memory, speed, units,   \
                           guess)                                                                  \
    {HWPICK_VENDOR_##vendor, 0, HWPICK_PRIVATE_ASSUME_##guess, version, warp, 1024,                \
     HWPICK_PRIVATE_SCALED(shared, 1024), HWPICK_PRIVATE_SCALED(optin, 1024),                      \
     HWPICK_PRIVATE_SCALED(regs, 1), HWPICK_PRIVATE_SCALED(l2, 1024),                              \
     HWPICK_PRIVATE_SCALED(memory, 1073741824), HWPICK_PRIVATE_SCALED(speed, 1000000000), units}

/* Which figures are assumed, as bits of hwpick_limit. The others were checked against libcu++'s
 * arch_traits.h, ROCm's "GPU hardware specifications" and the H100's published figures. */
#define HWPICK_PRIVATE_ASSUME_NONE   0
#define HWPICK_PRIVATE_ASSUME_BOARD  0x3c0 /* L2, memory, bandwidth and units. */
#define HWPICK_PRIVATE_ASSUME_CDNA   0x124 /* Threads, registers and bandwidth. */
#define HWPICK_PRIVATE_ASSUME_RDNA   0x13c /* Those, and shared memory. */
#define HWPICK_PRIVATE_ASSUME_BI     0x0fc /* All but the warp, bandwidth and units. */
#define HWPICK_PRIVATE_ASSUME_ALL    0x3fe

/* Vendor, version, warp; shared memory and its opt-in size in KiB; registers; L2 in KiB; memory in
 * GiB and GB/s; compute units. The MI250X is one of its two dies, and the L2 of an MI300 or MI350
 * that of one chiplet: a kernel sees no more. */
#define HWPICK_TARGET_gb10         HWPICK_PRIVATE_ROW(NVIDIA,    121, 32,  48,  99, 255,  24576, 128,  273,  48, BOARD)
#define HWPICK_TARGET_h100         HWPICK_PRIVATE_ROW(NVIDIA,     90, 32,  48, 227, 255,  51200,  80, 3350, 132, NONE)
#define HWPICK_TARGET_h100_pcie    HWPICK_PRIVATE_ROW(NVIDIA,     90, 32,  48, 227, 255,  51200,  80, 2000, 114, NONE)
#define HWPICK_TARGET_h200         HWPICK_PRIVATE_ROW(NVIDIA,     90, 32,  48, 227, 255,  61440, 141, 4800, 132, BOARD)
#define HWPICK_TARGET_gh200        HWPICK_PRIVATE_ROW(NVIDIA,     90, 32,  48, 227, 255,  61440,  96, 4000, 132, BOARD)
#define HWPICK_TARGET_b200         HWPICK_PRIVATE_ROW(NVIDIA,    100, 32,  48, 227, 255, 129024, 180, 8000, 148, BOARD)
#define HWPICK_TARGET_gb200        HWPICK_PRIVATE_ROW(NVIDIA,    100, 32,  48, 227, 255, 129024, 186, 8000, 152, BOARD)
#define HWPICK_TARGET_b300         HWPICK_PRIVATE_ROW(NVIDIA,    103, 32,  48, 227, 255, 129024, 270, 8000, 148, BOARD)
#define HWPICK_TARGET_a100         HWPICK_PRIVATE_ROW(NVIDIA,     80, 32,  48, 163, 255,  40960,  40, 1555, 108, BOARD)
#define HWPICK_TARGET_a100_80gb    HWPICK_PRIVATE_ROW(NVIDIA,     80, 32,  48, 163, 255,  40960,  80, 2039, 108, BOARD)
#define HWPICK_TARGET_a10          HWPICK_PRIVATE_ROW(NVIDIA,     86, 32,  48,  99, 255,   6144,  24,  600,  72, BOARD)
#define HWPICK_TARGET_l4           HWPICK_PRIVATE_ROW(NVIDIA,     89, 32,  48,  99, 255,  49152,  24,  300,  58, BOARD)
#define HWPICK_TARGET_l40s         HWPICK_PRIVATE_ROW(NVIDIA,     89, 32,  48,  99, 255,  98304,  48,  864, 142, BOARD)
#define HWPICK_TARGET_t4           HWPICK_PRIVATE_ROW(NVIDIA,     75, 32,  48,  64, 255,   4096,  16,  320,  40, BOARD)
#define HWPICK_TARGET_v100         HWPICK_PRIVATE_ROW(NVIDIA,     70, 32,  48,  96, 255,   6144,  16,  900,  80, BOARD)
#define HWPICK_TARGET_gtx_1080_ti  HWPICK_PRIVATE_ROW(NVIDIA,     61, 32,  48,  48, 255,   2816,  11,  484,  28, BOARD)
#define HWPICK_TARGET_rtx_2080_ti  HWPICK_PRIVATE_ROW(NVIDIA,     75, 32,  48,  64, 255,   5632,  11,  616,  68, BOARD)
#define HWPICK_TARGET_rtx_3090     HWPICK_PRIVATE_ROW(NVIDIA,     86, 32,  48,  99, 255,   6144,  24,  936,  82, BOARD)
#define HWPICK_TARGET_rtx_a4000    HWPICK_PRIVATE_ROW(NVIDIA,     86, 32,  48,  99, 255,   4096,  16,  448,  48, BOARD)
#define HWPICK_TARGET_rtx_a6000    HWPICK_PRIVATE_ROW(NVIDIA,     86, 32,  48,  99, 255,   6144,  48,  768,  84, BOARD)
#define HWPICK_TARGET_rtx_4080     HWPICK_PRIVATE_ROW(NVIDIA,     89, 32,  48,  99, 255,  65536,  16,  717,  76, BOARD)
#define HWPICK_TARGET_rtx_4090     HWPICK_PRIVATE_ROW(NVIDIA,     89, 32,  48,  99, 255,  73728,  24, 1008, 128, BOARD)
#define HWPICK_TARGET_rtx_5080     HWPICK_PRIVATE_ROW(NVIDIA,    120, 32,  48,  99, 255,  65536,  16,  960,  84, BOARD)
#define HWPICK_TARGET_rtx_5090     HWPICK_PRIVATE_ROW(NVIDIA,    120, 32,  48,  99, 255,  98304,  32, 1792, 170, BOARD)
#define HWPICK_TARGET_mi100        HWPICK_PRIVATE_ROW(AMD,       908, 64,  64,  64, 256,   8192,  32, 1229, 120, CDNA)
#define HWPICK_TARGET_mi210        HWPICK_PRIVATE_ROW(AMD,       910, 64,  64,  64, 512,   8192,  64, 1638, 104, CDNA)
#define HWPICK_TARGET_mi250x       HWPICK_PRIVATE_ROW(AMD,       910, 64,  64,  64, 512,   8192,  64, 1638, 110, CDNA)
#define HWPICK_TARGET_mi300x       HWPICK_PRIVATE_ROW(AMD,       942, 64,  64,  64, 512,   4096, 192, 5300, 304, CDNA)
#define HWPICK_TARGET_mi325x       HWPICK_PRIVATE_ROW(AMD,       942, 64,  64,  64, 512,   4096, 256, 6000, 304, CDNA)
#define HWPICK_TARGET_mi355x       HWPICK_PRIVATE_ROW(AMD,       950, 64, 160, 160, 512,   4096, 288, 8000, 256, CDNA)
#define HWPICK_TARGET_rx_6800_xt   HWPICK_PRIVATE_ROW(AMD,      1030, 32,  64,  64, 256,   4096,  16,  512,  72, RDNA)
#define HWPICK_TARGET_rx_7900_xtx  HWPICK_PRIVATE_ROW(AMD,      1100, 32,  64,  64, 256,   6144,  24,  960,  96, RDNA)
#define HWPICK_TARGET_rx_9070_xt   HWPICK_PRIVATE_ROW(AMD,      1201, 32,  64,  64, 256,   8192,  16,  640,  64, ALL)
#define HWPICK_TARGET_radeon_8060s HWPICK_PRIVATE_ROW(AMD,      1151, 32,  64,  64, 256,   2048,   0,  256,  40, ALL)
#define HWPICK_TARGET_arc_a380     HWPICK_PRIVATE_ROW(INTEL,    1256, 16,  64,  64, 128,   4096,   6,  186,   8, ALL)
#define HWPICK_TARGET_arc_b580     HWPICK_PRIVATE_ROW(INTEL,    2001, 16,  64, 128, 128,  18432,  12,  456,  20, ALL)
#define HWPICK_TARGET_apple_m1     HWPICK_PRIVATE_ROW(APPLE,       7, 32,  32,  32,   0,      0,   0,   68,   8, ALL)
#define HWPICK_TARGET_bi_v100      HWPICK_PRIVATE_ROW(ILUVATAR,  100, 64,  48,  48, 255,   6144,  32,  900,  16, BI)

/* X(name, product) for every target. */
#define HWPICK_TARGETS(X) \
    X(gb10, "nvidia-gb10") \
    X(h100, "nvidia-h100-sxm5-80gb") \
    X(h100_pcie, "nvidia-h100-pcie") \
    X(h200, "nvidia-h200") \
    X(gh200, "nvidia-gh200-480gb") \
    X(b200, "nvidia-b200") \
    X(gb200, "nvidia-gb200") \
    X(b300, "nvidia-b300") \
    X(a100, "nvidia-a100-sxm4-40gb") \
    X(a100_80gb, "nvidia-a100-sxm4-80gb") \
    X(a10, "nvidia-a10") \
    X(l4, "nvidia-l4") \
    X(l40s, "nvidia-l40s") \
    X(t4, "nvidia-t4") \
    X(v100, "nvidia-v100-sxm2-16gb") \
    X(gtx_1080_ti, "nvidia-gtx-1080-ti") \
    X(rtx_2080_ti, "nvidia-rtx-2080-ti") \
    X(rtx_3090, "nvidia-rtx-3090") \
    X(rtx_a4000, "nvidia-rtx-a4000") \
    X(rtx_a6000, "nvidia-rtx-a6000") \
    X(rtx_4080, "nvidia-rtx-4080") \
    X(rtx_4090, "nvidia-rtx-4090") \
    X(rtx_5080, "nvidia-rtx-5080") \
    X(rtx_5090, "nvidia-rtx-5090") \
    X(mi100, "amd-mi100") \
    X(mi210, "amd-mi210") \
    X(mi250x, "amd-mi250x") \
    X(mi300x, "amd-mi300x") \
    X(mi325x, "amd-mi325x") \
    X(mi355x, "amd-mi355x") \
    X(rx_6800_xt, "amd-rx-6800-xt") \
    X(rx_7900_xtx, "amd-rx-7900-xtx") \
    X(rx_9070_xt, "amd-rx-9070-xt") \
    X(radeon_8060s, "amd-8060s") \
    X(arc_a380, "intel-arc-a380") \
    X(arc_b580, "intel-arc-b580") \
    X(apple_m1, "apple-m1") \
    X(bi_v100, "iluvatar-bi-v100")
/* clang-format on */

#endif
