/* Stands in for macOS's header. */
#include <stdint.h>

int _NSGetExecutablePath(char *path, uint32_t *bytes);
