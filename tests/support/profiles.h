/* Editing and rewriting the text of profiles. Results are valid until the test ends. */
#ifndef HWPICK_TESTS_PROFILES_H
#define HWPICK_TESTS_PROFILES_H

#include "support/test.h"

/* The first `old`, which must be there, and every one. */
const char *replaced(const char *text, const char *old, const char *replacement);
const char *all_replaced(const char *text, const char *old, const char *replacement);
size_t count_of(const char *text, const char *part);
const char *without_seals(const char *text);

/* Reads all of it. */
hwpick_status parse_profile(const char *text);
/* Reads it and writes it again, growing and dropping nothing. */
const char *rewritten(const char *text);

/* With other line ends, or a byte-order mark, it reads the same. */
void assert_any_editor_may_save(const char *text);
/* Cut anywhere, it is damaged. With any byte changed, it is refused or can be written and read. */
void assert_no_damage_crashes(const char *text);

#endif
