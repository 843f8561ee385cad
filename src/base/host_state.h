/* What a call into the C library may change behind the caller's back. */
#ifndef HWPICK_BASE_HOST_STATE_H
#define HWPICK_BASE_HOST_STATE_H

#include <errno.h>
#include <fenv.h>

struct hwpick__host_state {
    int error;
    fenv_t floating;
};

/* No floating-point exception traps until it is restored. */
static inline void hwpick__host_state_hold(struct hwpick__host_state *state)
{
    state->error = errno;
    (void)feholdexcept(&state->floating);
}

static inline void hwpick__host_state_restore(const struct hwpick__host_state *state)
{
    (void)fesetenv(&state->floating);
    errno = state->error;
}

#endif
