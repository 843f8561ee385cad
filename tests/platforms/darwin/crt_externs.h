/* Stands in for macOS's header. */
char ***_NSGetEnviron(void);
