#include "support/machines.h"

#include <stdio.h>

hwpick_context *replay(const char *capture)
{
    hwpick_context *context;
    assert_ok(hwpick_open(&context,
                          HWPICK_PARAMS(.flags = HWPICK_OPEN_NO_ENVIRONMENT | HWPICK_OPEN_DRY_RUN,
                                        .machine_text = capture)));
    return context;
}

int64_t fact_number(hwpick_context *context, const char *name)
{
    int64_t number;
    assert_ok(hwpick_fact_get(context, name, &number, NULL));
    return number;
}

const char *fact_text(hwpick_context *context, const char *name)
{
    const char *text;
    assert_ok(hwpick_fact_get(context, name, NULL, &text));
    return text ? text : "unknown";
}

int64_t number_on(const char *capture, const char *name)
{
    hwpick_context *context = replay(capture);
    int64_t number = fact_number(context, name);
    hwpick_close(context);
    return number;
}

const char *text_on(const char *capture, const char *name)
{
    static char text[256];
    hwpick_context *context = replay(capture);
    snprintf(text, sizeof text, "%s", fact_text(context, name));
    hwpick_close(context);
    return text;
}
