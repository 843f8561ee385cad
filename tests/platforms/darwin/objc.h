/* The objects of the stand-ins for Metal and the Objective-C runtime. */
#include <stddef.h>
#include <stdint.h>

struct object {
    struct method {
        const char *selector; /* NULL ends them. */
        enum { NUMBER, FLAG, POINTER, SIZE, ITEM, FAMILY, RELEASE } kind;
        uint64_t number;
        const void *pointer;
    } methods[10];
};

/* Those that the caller has been given and has not released. */
extern int owned_objects;
