/* Stands in for macOS's header. */
#include <stddef.h>

int sysctlbyname(const char *name, void *out, size_t *len, void *fresh, size_t fresh_len);
