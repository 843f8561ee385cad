/* Counts are written by an exit handler, so the helper and forked children, which end in _exit(),
 * would lose theirs. A process that is killed still does. */

/* NOLINTBEGIN(bugprone-reserved-identifier): gcc and the linker choose these names. */
void __gcov_dump(void);
void __real__exit(int status);
void __wrap__exit(int status);

void __wrap__exit(int status)
{
    __gcov_dump();
    __real__exit(status);
}
/* NOLINTEND(bugprone-reserved-identifier) */
