/* Stands in for x86-64's libobjc. It aborts wherever the real one would raise an exception, leak or
 * misread its arguments. */
#include "objc.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Only the lowest byte of a BOOL's register is defined. */
#define AS_BOOL(value) (UINT64_C(0x5a5a5a5a5a5a5a00) | (value))

struct size {
    uint64_t width, height, depth;
};

int owned_objects;
static int pool;

static const struct method *find(const struct object *object, const char *selector)
{
    const struct method *method = object->methods;
    while (method->selector && strcmp(method->selector, selector) != 0)
        method++;
    return method->selector ? method : NULL;
}

const char *sel_registerName(const char *name)
{
    return name;
}

uint64_t objc_msgSend(const struct object *object, const char *selector, uintptr_t argument)
{
    if (!object)
        return 0;
    if (strcmp(selector, "respondsToSelector:") == 0)
        return AS_BOOL(find(object, (const char *)argument) != NULL);
    const struct method *method = find(object, selector);
    if (!pool || !method || method->kind == SIZE ||
        (method->kind == ITEM && argument >= method->number))
        abort();
    owned_objects -= method->kind == RELEASE;
    switch (method->kind) {
    case FLAG:
        return AS_BOOL(method->number);
    case FAMILY:
        return AS_BOOL(argument > 1000 && argument <= method->number);
    case POINTER:
        return (uintptr_t)method->pointer;
    case ITEM:
        return (uintptr_t)((const struct object *)method->pointer + argument);
    default:
        return method->number;
    }
}

struct size objc_msgSend_stret(const struct object *object, const char *selector)
{
    const struct method *method = find(object, selector);
    if (!method || method->kind != SIZE)
        abort();
    return (struct size){method->number, 3, 5};
}

void *objc_autoreleasePoolPush(void)
{
    pool++;
    return &pool;
}

void objc_autoreleasePoolPop(void *token)
{
    if (token != &pool || --pool != 0 || owned_objects != 0)
        abort();
}
