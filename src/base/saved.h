/* Text as people save and paste it, and the files that they give in its place by mistake. */
#ifndef HWPICK_BASE_SAVED_H
#define HWPICK_BASE_SAVED_H

#include "base/buffer.h"
#include "base/text.h"

/* What messages call the formats that can be told by their first bytes. */
#define HWPICK__A_PROFILE "a profile"
#define HWPICK__A_CAPTURE "a capture"
#define HWPICK__A_CATALOG "a catalogue extension"
#define HWPICK__A_JOURNAL "a tuning journal"
#define HWPICK__A_RUN "a recorded run"

/* Rewrites UTF-8, UTF-16 or Windows-1252 as valid UTF-8 with "\n" line ends, plain spaces for
 * no-break ones, and no byte-order mark. A NUL is HWPICK_ERR_DAMAGED. After any failure the text is
 * as it was. `name` is for messages. */
hwpick_status hwpick__saved_decode(struct hwpick__buffer *text, const char *name);

/* The same, and refuses a merge conflict and whatever hwpick__saved_check() does. */
hwpick_status hwpick__saved_accept(struct hwpick__buffer *text, const char *name,
                                   const char *wanted);

/* Refuses what starts as an archive, a web page or one of the formats above, and says which it is.
 * `wanted` is a phrase such as "a table", and lets in those formats whose phrase it contains. */
hwpick_status hwpick__saved_check(struct hwpick__span start, const char *name, const char *wanted);

/* By its first four bytes. */
bool hwpick__saved_is_utf16(struct hwpick__span start);

/* To end a message about this line of `text`, counted from 1. "" unless it has a curly quote or a
 * no-break space. */
const char *hwpick__saved_hint(struct hwpick__span text, size_t line);

#endif
