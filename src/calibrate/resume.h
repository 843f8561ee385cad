/* Going on from where an earlier calibration stopped. The three steps come in this order. */
#ifndef HWPICK_CALIBRATE_RESUME_H
#define HWPICK_CALIBRATE_RESUME_H

#include "calibrate/session.h"

/* Takes the stored points as sites, if they are fit to build on. The caller holds the mutex. */
hwpick_status hwpick__resume_load(struct hwpick__session *session);
/* Starts afresh after all if some variant was absent from them. */
void hwpick__resume_admit(struct hwpick__session *session);
/* Times one of them again, to learn what points do not record. */
void hwpick__resume_probe(struct hwpick__session *session);

#endif
