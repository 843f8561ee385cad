/* Writing an operation's lines. */
#ifndef HWPICK_PROFILE_WRITE_OP_H
#define HWPICK_PROFILE_WRITE_OP_H

#include "profile/format.h"

/* The pen has the entry's extras. */
void hwpick__write_op(const struct hwpick__entry *entry, struct hwpick__pen *pen);

#endif
