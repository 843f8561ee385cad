/* The library may log with its mutex held, or while this thread lacks the GIL. So a message waits
 * here, and the thread that caused it hands it to `logging` afterwards. */
#include "binding.h"

#include <string.h>

struct message {
    struct message *next;
    hwpick_log_level level;
    char text[];
};

static _Thread_local struct message *oldest, *newest;

void queue_message(void *user, hwpick_log_level level, const char *text)
{
    (void)user;
    size_t bytes = strlen(text) + 1;
    struct message *message = malloc(sizeof *message + bytes);
    if (!message)
        return;
    message->next = NULL;
    message->level = level;
    memcpy(message->text, text, bytes);
    *(oldest ? &newest->next : &oldest) = message;
    newest = message;
}

static int logging_level(hwpick_log_level level)
{
    return level == HWPICK_LOG_DEBUG ? 10 : level == HWPICK_LOG_INFO ? 20 : 30;
}

PyObject *take_message(PyObject *module, PyObject *unused)
{
    (void)module, (void)unused;
    struct message *message = oldest;
    if (!message)
        Py_RETURN_NONE;
    oldest = message->next;
    PyObject *pair = Py_BuildValue("iN", logging_level(message->level), from_text(message->text));
    free(message);
    return pair;
}
