/* Comes before each file, to make musl's headers declare what bionic's do where the two differ. */
#include <pthread.h>
#include <string.h>

#undef PTHREAD_CANCEL_DISABLE
pid_t pthread_gettid_np(pthread_t thread);

char *__gnu_strerror_r(int error, char *buffer, size_t size);
#define strerror_r __gnu_strerror_r
