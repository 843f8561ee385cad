/* Linked into a stand-in driver: leaves the path of the program that loaded it in loaded-by.txt. */
#include <stdio.h>
#include <unistd.h>

__attribute__((constructor)) static void note_program(void)
{
    char path[4096];
    ssize_t len = readlink("/proc/self/exe", path, sizeof path);
    FILE *file = len > 0 ? fopen("loaded-by.txt", "w") : NULL;
    if (file) {
        fwrite(path, 1, (size_t)len, file);
        fclose(file);
    }
}
