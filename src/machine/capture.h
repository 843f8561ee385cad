/* A set of raw facts, and the text file that holds one. docs/replay.md describes the format. */
#ifndef HWPICK_MACHINE_CAPTURE_H
#define HWPICK_MACHINE_CAPTURE_H

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/text.h"

enum { HWPICK__CAPTURE_MAX_BYTES = 32 << 20 };

struct hwpick__raw_fact {
    const char *name;
    struct hwpick__span value;
    size_t line;
};

/* A zeroed one is empty. `arena.failed` is sticky. */
struct hwpick__capture {
    struct hwpick__raw_fact *facts;
    size_t count;
    size_t capacity;
    struct hwpick__arena arena;
};

/* `place` names the text in messages. */
hwpick_status hwpick__capture_parse(struct hwpick__capture *capture, struct hwpick__span text,
                                    const char *place);
/* For a parsed capture. NULL if it lacks the name. */
const struct hwpick__raw_fact *hwpick__capture_find(const struct hwpick__capture *capture,
                                                    const char *name);

/* A name may be added many times, and is written once. */
void hwpick__capture_add(struct hwpick__capture *capture, const char *name,
                         struct hwpick__span value);
hwpick_status hwpick__capture_write(struct hwpick__capture *capture, struct hwpick__buffer *out);

void hwpick__capture_release(struct hwpick__capture *capture);

#endif
