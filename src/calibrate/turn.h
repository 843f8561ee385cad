/* The right to calibrate, which one calibration on a machine has at a time, and the note that a
 * start-up calibration keeps of what it is doing, in case it dies. */
#ifndef HWPICK_CALIBRATE_TURN_H
#define HWPICK_CALIBRATE_TURN_H

#include "base/text.h"

struct hwpick__turn_held;

enum { HWPICK__NOTE_BYTES = 2048 };

/* These bracket each callback, or batch of them, outside its timing. `turn` may be NULL. `starts`
 * says that it is a set-up or a variant's first call, which may well be long. A later start is
 * given the `note` if the process dies in between. */
void hwpick__turn_enter(struct hwpick__turn_held *turn, bool starts, struct hwpick__span note);
/* True if another calibration ran meanwhile, as when a variant itself calibrates. */
bool hwpick__turn_leave(struct hwpick__turn_held *turn);

#endif
