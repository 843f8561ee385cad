/* A variable of which each thread has its own copy:
 *
 *     static HWPICK__THREAD_LOCAL int count;
 *     int *mine = hwpick__thread_copy(&count);
 */
#ifndef HWPICK_BASE_THREAD_LOCAL_H
#define HWPICK_BASE_THREAD_LOCAL_H

#if defined(__MINGW32__) && !defined(__clang__)

/* GCC emulates _Thread_local there, with a DLL of its own that allocates, and aborts if it cannot.
 * Windows's loader copies this section for each thread, as it does for other compilers. */
#define HWPICK__TLS_BY_SECTION
#define HWPICK__THREAD_LOCAL __attribute__((section(".tls$HWPICK")))
void *hwpick__thread_copy(void *variable);

#else

#if defined(_MSC_VER)
#define HWPICK__THREAD_LOCAL __declspec(thread)
#else
#define HWPICK__THREAD_LOCAL _Thread_local
#endif

static inline void *hwpick__thread_copy(void *variable)
{
    return variable;
}

#endif

#endif
