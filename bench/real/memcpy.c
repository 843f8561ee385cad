/* Copying between places that no cache holds. */
#include "real.h"

#include "stats/random.h"

#include <stdlib.h>
#include <string.h>

#ifdef __x86_64__
#include <immintrin.h>
#define AVX2 __attribute__((target("avx2")))
#define VECTOR_NEEDS "cpu.avx2"
#else
#define AVX2
#define VECTOR_NEEDS NULL
#endif

#define LINE 64
#define MAX_BYTES ((size_t)8 << 20)
#define POOL_BYTES ((size_t)1 << 30) /* Half is read, and half written. */
#define PLACES ((POOL_BYTES / 2 - MAX_BYTES) / LINE)

typedef char vector __attribute__((vector_size(LINE / 2), aligned(1), may_alias));

/* Each takes at least a line, to the start of one. */
typedef void copy_fn(char *to, const char *from, size_t bytes);

static void by_libc(char *to, const char *from, size_t bytes)
{
    memcpy(to, from, bytes);
}

AVX2 static inline void copy_line(char *to, const char *from)
{
    vector first = ((const vector *)from)[0], second = ((const vector *)from)[1];
    ((vector *)to)[0] = first;
    ((vector *)to)[1] = second;
}

AVX2 static void by_vectors(char *to, const char *from, size_t bytes)
{
    for (size_t at = 0; at + LINE < bytes; at += LINE)
        copy_line(to + at, from + at);
    copy_line(to + bytes - LINE, from + bytes - LINE);
}

#ifdef __x86_64__
static void by_rep_movsb(char *to, const char *from, size_t bytes)
{
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(bytes) : : "memory");
}

AVX2 static void by_streaming(char *to, const char *from, size_t bytes)
{
    size_t whole = bytes - bytes % LINE;
    for (size_t at = 0; at < whole; at += sizeof(__m256i))
        _mm256_stream_si256((__m256i *)(to + at), _mm256_loadu_si256((const void *)(from + at)));
    memcpy(to + whole, from + whole, bytes - whole);
    _mm_sfence();
}
#endif

/* The rule is the usual advice: string moves suit Intel, and a large copy should skip the cache. */
static const struct hwpick_variant variants[] = {
    {.name = "libc"},
    {.name = "vectors", .needs = VECTOR_NEEDS, .when = "bytes <= 256"},
#ifdef __x86_64__
    {.name = "rep-movsb", .when = "bytes >= 4Ki && cpu.vendor == 'intel'"},
    {.name = "non-temporal", .needs = VECTOR_NEEDS, .when = "bytes >= 256Ki"},
#endif
};

static copy_fn *const copies[] = {
    by_libc,
    by_vectors,
#ifdef __x86_64__
    by_rep_movsb,
    by_streaming,
#endif
};

static char *pool;

static int prepare(struct hwpick_trial *trial)
{
    trial->output_bytes = trial->sizes[0];
    if (pool)
        return 0;
    uint64_t *words = aligned_alloc(LINE, POOL_BYTES), state = 1;
    for (size_t i = 0; words && i < POOL_BYTES / sizeof *words; i++)
        words[i] = hwpick__random(&state);
    pool = (char *)words;
    trial->error = pool ? NULL : "out of memory";
    return !pool;
}

/* Compared variants get the same input numbers. If those alone chose the places, each variant would
 * bring the data into the cache for the next. Only a check needs the same bytes. */
static int run(struct hwpick_trial *trial)
{
    uint64_t state = trial->input + (trial->checking ? 0 : trial->variant);
    const char *from = pool + hwpick__random(&state) % PLACES * LINE;
    char *to = pool + POOL_BYTES / 2 + hwpick__random(&state) % PLACES * LINE;
    copies[trial->variant](trial->checking ? trial->output : to, from, trial->sizes[0]);
    return 0;
}

const struct subject memcpy_subject = {
    .name = "memcpy",
    .params = HWPICK_OP(.name = "memcpy", .dims = "bytes", HWPICK_VARIANTS(variants)),
    .workload = HWPICK_WORKLOAD(.min = {LINE}, .max = {MAX_BYTES}, .prepare = prepare, .run = run),
    .call_count = 200,
    .round_multiple = LINE,
};
