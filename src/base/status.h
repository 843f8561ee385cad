/* Failing with a message, which hwpick_last_error() then returns. */
#ifndef HWPICK_BASE_STATUS_H
#define HWPICK_BASE_STATUS_H

#include <hwpick/common.h>

#if defined(__MINGW32__) && !defined(__clang__)
/* In C11, mingw-w64 replaces msvcrt's printf() with one that conforms. */
#define HWPICK__PRINTF(string, first) __attribute__((format(gnu_printf, string, first)))
#elif defined(__GNUC__)
#define HWPICK__PRINTF(string, first) __attribute__((format(printf, string, first)))
#else
#define HWPICK__PRINTF(string, first)
#endif

#define HWPICK__COUNT(array) (sizeof(array) / sizeof *(array))

enum { HWPICK__MESSAGE_BYTES = 1024 };

/* The arguments may include hwpick_last_error(). */
void hwpick__set_error(const char *format, ...) HWPICK__PRINTF(1, 2);

/* A macro, so that compilers and analysers see which status comes back. */
#define HWPICK__FAIL(status, ...) (hwpick__set_error(__VA_ARGS__), (status))

/* Returns `status`. If that is a failure, other than for lack of memory, first puts a place and a
 * colon in front of its message. */
hwpick_status hwpick__within(hwpick_status status, const char *format, ...) HWPICK__PRINTF(2, 3);

/* Sets "cannot VERB PATH: cause" from an errno value, and returns the status that fits it. */
hwpick_status hwpick__fail_errno(int error, const char *verb, const char *path);

/* Sets the message for a stored file of a version above `known`, after "PLACE:LINE: " unless
 * `place` is NULL. Returns HWPICK_ERR_TOO_NEW. */
hwpick_status hwpick__fail_newer(const char *place, size_t line, const char *format_name,
                                 uint64_t version, unsigned known);

/* Copies a caller's struct of `given_size` bytes, zeroing the fields that it is too old to have.
 * Refuses one that sets fields we do not know. `given` may be NULL. */
hwpick_status hwpick__struct_copy(void *out, size_t out_size, const void *given, size_t given_size,
                                  const char *type_name);

/* The same for a struct that starts with its own size. */
hwpick_status hwpick__params_copy(void *out, size_t out_size, const void *given,
                                  const char *type_name);

/* Refuses a flag of a later version, in the struct of that name. */
hwpick_status hwpick__check_flags(uint64_t given, uint64_t known, const char *type_name);

#endif
