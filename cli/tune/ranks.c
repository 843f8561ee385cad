/* A worker sends an outcome, a blank one at first, and gets back a configuration: its values, each
 * ended by a NUL. An empty message ends its work. */
#include "ranks.h"

#include "base/clock.h"
#include "base/hash.h"
#include "common/interrupt.h"
#include "common/message.h"

#include <dlfcn.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#if defined(__APPLE__)
#include <mach-o/dyld.h>
#endif

/* MPI's own waits spin, which would take a core from what is being timed. */
#define POLL_NS HWPICK_MS

enum { MAX_MESSAGE_BYTES = HWPICK_MAX_TUNABLES * (HWPICK_MAX_VALUE_BYTES + 1) };

/* Slurm sets SLURM_NTASKS for a batch script too, which is only one process. */
static uint64_t launched_rank_count(void)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    uint64_t count;
    for (size_t i = 0; i < HWPICK__COUNT(names); i++)
        if (hwpick__parse_u64(hwpick__span_of(getenv(names[i])), &count))
            return count;
    return 1;
}

/* Into a zeroed `path`, with links followed. */
static bool find_program(char path[PATH_MAX])
{
#if defined(__APPLE__)
    char started_as[PATH_MAX];
    uint32_t bytes = sizeof started_as;
    return _NSGetExecutablePath(started_as, &bytes) == 0 && realpath(started_as, path);
#else
    return readlink("/proc/self/exe", path, PATH_MAX - 1) > 0;
#endif
}

/* Beside the program in a build folder, or where it is installed. It is never unloaded. */
static hwpick_status load_module(struct ranks *ranks)
{
    static const char *const places[] = {".", HWPICK_MODULE_DIR};
    char program[PATH_MAX] = "";
    const char *slash = find_program(program) ? strrchr(program, '/') : NULL;
    for (size_t i = 0; slash && i < HWPICK__COUNT(places); i++) {
        char path[2 * PATH_MAX];
        snprintf(path, sizeof path, "%.*s/%s/" MODULE_FILE, (int)(slash - program), program,
                 places[i]);
        if (access(path, F_OK) != 0)
            continue;
        /* Open MPI's own plug-ins look for its symbols globally. */
        void *library = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
        ranks->mpi = library ? dlsym(library, MODULE_SYMBOL) : NULL;
        return ranks->mpi ? HWPICK_OK
                          : HWPICK__FAIL(HWPICK_ERR_UNAVAILABLE, "cannot load MPI: %s", dlerror());
    }
    return HWPICK__FAIL(HWPICK_ERR_UNAVAILABLE,
                        "this is one of several ranks, but hwpick was built without MPI; install "
                        "Open MPI and build again, or give --no-mpi for each to search alone");
}

/* A leader's values are only meaningful in the order of its parameters. */
static uint64_t group_key(const struct tune *tune)
{
    uint64_t key =
        hwpick__hash_add(steps_fingerprint(tune), tune->hardware, strlen(tune->hardware) + 1);
    for (size_t i = 0; i < tune->width; i++)
        key = hwpick__hash_add(key, tune->names[i], strlen(tune->names[i]) + 1);
    return key;
}

hwpick_status ranks_join(struct ranks *ranks, struct tune *tune)
{
    uint64_t launched = tune->settings->no_mpi ? 1 : launched_rank_count();
    if (launched < 2)
        return HWPICK_OK;
    /* Now, because a rank that fails after joining would leave the others waiting. */
    ranks->message = hwpick__arena_alloc(&tune->arena, MAX_MESSAGE_BYTES, 1);
    ranks->measuring = hwpick__arena_alloc(&tune->arena, (size_t)launched, sizeof(void *));
    hwpick_status status = tune->arena.failed ? HWPICK_ERR_NO_MEMORY : load_module(ranks);
    if (status != HWPICK_OK)
        return status;
    struct module_place place;
    if (!ranks->mpi->join(group_key(tune), &place))
        return HWPICK__FAIL(HWPICK_ERR_UNAVAILABLE, "this MPI lacks MPI_THREAD_SERIALIZED");
    if ((uint64_t)place.world_count != launched)
        return HWPICK__FAIL(HWPICK_ERR_UNAVAILABLE,
                            "MPI does not see the other ranks; use mpirun or srun --mpi=pmix, or "
                            "give --no-mpi for each to search alone");
    tune->rank = place.world_rank;
    ranks->count = place.count;
    ranks->leads = place.rank == 0;
    ranks->is_mixed = place.count < place.world_count;
    return HWPICK_OK;
}

void ranks_leave(struct ranks *ranks)
{
    /* A launcher may end every rank as soon as one exits with a failure. */
    output_flush();
    if (ranks->mpi)
        ranks->mpi->leave();
}

static size_t await_message(const struct ranks *ranks, int *rank, void *bytes, size_t room)
{
    size_t len;
    while (!ranks->mpi->peek(rank, &len))
        hwpick__sleep_ns(POLL_NS);
    ranks->mpi->receive(*rank, bytes, room);
    return len;
}

static void send_config(const struct ranks *ranks, int rank, const struct hwpick_config *config)
{
    char *end = ranks->message;
    for (size_t i = 0; config && i < config->count; i++)
        end = stpcpy(end, config->values[i]) + 1;
    ranks->mpi->send(rank, ranks->message, (size_t)(end - ranks->message));
}

static void *serve(void *user)
{
    struct ranks *ranks = user;
    const struct rank_service *service = ranks->service;
    for (int working = ranks->count - 1; working > 0;) {
        int rank;
        struct outcome outcome;
        await_message(ranks, &rank, &outcome, sizeof outcome);
        if (ranks->measuring[rank])
            service->record(service->user, ranks->measuring[rank], &outcome);
        ranks->measuring[rank] = service->next(service->user);
        send_config(ranks, rank, ranks->measuring[rank]);
        working -= !ranks->measuring[rank];
    }
    return NULL;
}

void ranks_start_serving(struct ranks *ranks, const struct rank_service *service)
{
    ranks->service = service;
    ranks->has_server = ranks->count > 1 && pthread_create(&ranks->server, NULL, serve, ranks) == 0;
    /* With no thread to be had, the leader only serves. */
    if (!ranks->has_server)
        serve(ranks);
}

void ranks_finish_serving(struct ranks *ranks)
{
    if (ranks->has_server)
        pthread_join(ranks->server, NULL);
}

void ranks_work(struct ranks *ranks, struct tune *tune)
{
    interrupt_defer();
    for (struct outcome outcome = {0};;) {
        int leader = 0;
        ranks->mpi->send(leader, &outcome, sizeof outcome);
        if (!await_message(ranks, &leader, ranks->message, MAX_MESSAGE_BYTES))
            return;
        const char *values[HWPICK_MAX_TUNABLES];
        for (size_t i = 0; i < tune->width; i++)
            values[i] = i ? strchr(values[i - 1], '\0') + 1 : ranks->message;
        outcome = steps_run(tune, values);
    }
}
