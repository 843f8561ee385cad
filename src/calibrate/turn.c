#include "calibrate/turn.h"

void hwpick__turn_enter(struct hwpick__turn_held *turn, bool starts, struct hwpick__span note)
{
    (void)turn;
    (void)starts;
    (void)note;
}

bool hwpick__turn_leave(struct hwpick__turn_held *turn)
{
    (void)turn;
    return false;
}
