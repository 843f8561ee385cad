/* The context: one view of the machine, the environment and the stored measurements. */
#ifndef HWPICK_CONTEXT_H
#define HWPICK_CONTEXT_H

#include "common.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum hwpick_log_level {
    HWPICK_LOG_DEFAULT = 0, /* As HWPICK_LOG_WARNING. */
    HWPICK_LOG_OFF = 1,
    HWPICK_LOG_WARNING = 2, /* Something was ignored: a bad override, a damaged profile. */
    HWPICK_LOG_INFO = 3,    /* Decisions: routes, stale measurements, calibrations. */
    HWPICK_LOG_DEBUG = 4
} hwpick_log_level;

/* Gets one line with no newline. Runs on the thread that called hwpick, possibly with the context
 * locked, so the only calls that it may make on that context are picks. */
typedef void hwpick_log_fn(void *user, hwpick_log_level level, const char *message);

enum hwpick_open_flags {
    /* Read no environment variable at all: no overrides, no switches, no default profile. */
    HWPICK_OPEN_NO_ENVIRONMENT = 1 << 0,
    /* Read no profile file unless `profile_path` or hwpick_profile_load() names it. */
    HWPICK_OPEN_NO_DEFAULT_PROFILE = 1 << 1,
    /* Promises that the program runs no variant that a pick names. A replayed machine then routes
     * exactly as it would itself, even to instructions that this CPU lacks. */
    HWPICK_OPEN_DRY_RUN = 1 << 2,
    /* Asks Linux to let the process use AMX, which enlarges its signal frames for good. Unless that
     * has been asked, here or by the host, cpu.amx_tile and all that depend on it are false. */
    HWPICK_OPEN_REQUEST_AMX = 1 << 3,
    /* Lets a software device, such as PoCL's or llvmpipe, count as a usable GPU, as
     * HWPICK_SOFTWARE_GPU=1 does. For tests: only a driver that has been asked lists one. */
    HWPICK_OPEN_SOFTWARE_GPU = 1 << 4,
    /* Route an operation that has no timings from this CPU model by those of the nearest: the same
     * product, else the same architecture and features. They are never saved as this machine's. */
    HWPICK_OPEN_NEAREST_MACHINE = 1 << 5,
    /* Promises that `profile_text` stays as it is until hwpick_close(), as static data does. A
     * start then need not copy its bulky timings. */
    HWPICK_OPEN_KEEP_PROFILE_TEXT = 1 << 6,
    /* For a tool that measures code other than its own: what it stores names no build, and so
     * serves any. */
    HWPICK_OPEN_ANY_BUILD = 1 << 7
};

struct hwpick_params {
    size_t struct_size; /* Filled in by HWPICK_PARAMS. */
    /* Keeps this program's operations apart from others', and names its default profile. Letters,
     * digits and "_-.+". NULL: there is no default profile. */
    const char *app;
    uint64_t flags; /* enum hwpick_open_flags */

    /* A profile shipped inside the program. Not used after hwpick_open() returns, unless under
     * HWPICK_OPEN_KEEP_PROFILE_TEXT. It supplies what has not been measured on this machine. */
    const char *profile_text;
    size_t profile_bytes; /* 0: up to the NUL. */
    /* The file to read and to save to. NULL: HWPICK_PROFILE, else
     * $XDG_CACHE_HOME/hwpick/APP.profile, or under %LOCALAPPDATA% on Windows. */
    const char *profile_path;

    /* Features and GPU APIs to treat as absent, with all that depend on them: "avx512f,cuda". "gpu"
     * is every API. Added to those in HWPICK_DISABLE. */
    const char *disable;

    /* Replace the clock that calibration reads and the way it pauses, for tests and simulators.
     * Give both or neither. */
    uint64_t (*now_ns)(void *clock_user);
    void (*sleep_ns)(void *clock_user, uint64_t duration_ns);
    void *clock_user;
    /* Calibrations that name the same file take turns. NULL: HWPICK_LOCK, else one file for the
     * whole machine. */
    const char *lock_path;

    /* Another machine to replay: a capture, or a folder that holds a copied sys/ and proc/. NULL:
     * HWPICK_MACHINE, else this machine. Without HWPICK_OPEN_DRY_RUN, a feature or a variant's
     * `needs` must hold on this machine too. Nothing is calibrated under a replay. */
    const char *machine_path;
    const char *machine_text; /* A capture in memory. Comes before `machine_path`. */

    /* A file that extends the GPU catalogue. It is read now, and a fault in it is a failure. NULL:
     * HWPICK_CATALOG, which is read when a GPU is first identified and passed over with a warning
     * if it has one. A variant's `needs` must hold without it too. */
    const char *catalog_path;

    hwpick_log_fn *log; /* NULL: messages are dropped. The library never prints. */
    void *log_user;
    /* The least urgent level that reaches `log`. HWPICK_LOG replaces it. */
    uint64_t log_level; /* hwpick_log_level */
};

/* C only: C++ cannot take this address, and uses a plain initialiser. */
#define HWPICK_PARAMS(...)                                                                         \
    (&(struct hwpick_params){.struct_size = sizeof(struct hwpick_params), __VA_ARGS__})

/* Reads the environment and this machine's part of the profile. Measures nothing and writes
 * nothing. A missing or damaged profile is not a failure: the rules answer instead. `params` may
 * be NULL. Release *out with hwpick_close(). */
HWPICK_API hwpick_status hwpick_open(hwpick_context **out, const struct hwpick_params *params);

/* Also destroys the operations that are left. Saves nothing. NULL is ignored. */
HWPICK_API void hwpick_close(hwpick_context *context);

#ifdef __cplusplus
}
#endif

#endif
