/* Version, statuses and the handles that the other headers share. */
#ifndef HWPICK_COMMON_H
#define HWPICK_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HWPICK_VERSION "0.2.0"

/* On Windows, define HWPICK_STATIC when linking the static library. */
#ifndef HWPICK_API
#if defined(HWPICK_STATIC)
#define HWPICK_API
#elif defined(_WIN32) && defined(HWPICK_BUILDING)
#define HWPICK_API __declspec(dllexport)
#elif defined(_WIN32)
#define HWPICK_API __declspec(dllimport)
#elif defined(__GNUC__)
#define HWPICK_API __attribute__((visibility("default")))
#else
#define HWPICK_API
#endif
#endif

/* Durations are given in nanoseconds: 50 * HWPICK_MS. */
#define HWPICK_MS UINT64_C(1000000)

#ifdef __cplusplus
extern "C" {
#endif

typedef struct hwpick_context hwpick_context;
typedef struct hwpick_op hwpick_op;

/* Later releases may add values: treat any that you do not know as a failure. */
typedef enum hwpick_status {
    HWPICK_OK = 0,
    HWPICK_ERR_INVALID = 1,     /* A bad argument, name or expression. */
    HWPICK_ERR_NO_MEMORY = 2,   /* An allocation failed. */
    HWPICK_ERR_IO = 3,          /* The system refused to read or write a file. */
    HWPICK_ERR_NOT_FOUND = 4,   /* No such file. */
    HWPICK_ERR_DAMAGED = 5,     /* A file or text does not follow its format. */
    HWPICK_ERR_TOO_NEW = 6,     /* A file or struct comes from a newer hwpick. */
    HWPICK_ERR_UNAVAILABLE = 7, /* This machine cannot do what was asked. */
    HWPICK_ERR_BUSY = 8,        /* Another process or thread held a lock for too long. */
    HWPICK_ERR_CANCELLED = 9,   /* The caller's callback asked to stop. */
    HWPICK_ERR_WORKLOAD = 10    /* The caller's workload or reference variant failed. */
} hwpick_status;

/* The version of the library in use, which may be newer than HWPICK_VERSION. */
HWPICK_API const char *hwpick_version(void);

/* A short static phrase, such as "out of memory". */
HWPICK_API const char *hwpick_status_name(hwpick_status status);

/* Why this thread's latest call failed, with the file, line or column where there is one. Never
 * NULL. Valid until the thread's next call into hwpick, and meaningless after a success. */
HWPICK_API const char *hwpick_last_error(void);

#ifdef __cplusplus
}
#endif

#endif
