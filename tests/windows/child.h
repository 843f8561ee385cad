/* Other processes, for the tests that need them. */
#ifndef HWPICK_TESTS_WINDOWS_CHILD_H
#define HWPICK_TESTS_WINDOWS_CHILD_H

#include "base/win32.h"
#include "support/test.h"

/* The path of a file in this program's folder. Valid until the next call. */
const char *beside_self(const char *name);

/* Starts a program of that folder, in the current one. What it prints goes to the file `output`,
 * unless that is NULL. */
HANDLE child_start(const char *program, const char *arguments, const char *output);
/* Gives its exit code. */
DWORD child_finish(HANDLE child);

bool file_exists(const char *path);

#endif
