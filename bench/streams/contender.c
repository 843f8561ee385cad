/* The ways of choosing a variant, and the time that each takes over some calls. */
#include "streams.h"

#include "base/clock.h"

#include <math.h>
#include <time.h>

static struct spent read_clocks(void)
{
    struct timespec cpu;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu);
    return (struct spent){(double)cpu.tv_sec * 1e9 + (double)cpu.tv_nsec, (double)hwpick__now_ns()};
}

static double charge(struct spent *spent, struct spent start)
{
    struct spent end = read_clocks();
    spent->cpu_ns += end.cpu_ns - start.cpu_ns;
    spent->wall_ns += end.wall_ns - start.wall_ns;
    return end.cpu_ns - start.cpu_ns;
}

/* Making the input again for each try is not charged. */
static void try_all(struct contender *contender, unsigned slot, const struct job *job,
                    struct spent *spent)
{
    const struct subject *subject = contender->subject;
    double least_ns = INFINITY;
    for (unsigned variant = 0; variant < MAX_WAYS; variant++) {
        for (unsigned i = 0; i < subject->tries && serves(contender->op, variant, job); i++) {
            subject->prepare(slot, job, &contender->state);
            struct spent start = read_clocks();
            subject->run(slot, variant);
            double time_ns = charge(spent, start);
            if (time_ns < least_ns) {
                least_ns = time_ns;
                contender->kept[job->shape] = (unsigned char)(1 + variant);
            }
        }
    }
}

/* Only the learner is charged for choosing. */
static unsigned choose(struct contender *contender, unsigned slot, const struct job *job,
                       struct spent *spent)
{
    unsigned kind = contender->kind;
    if (kind >= FIXED)
        return serves(contender->op, kind - FIXED, job) ? kind - FIXED : 0;
    if (kind == RULES)
        return hwpick_pick_n(contender->op, job->sizes, MAX_RANK);
    if (kind != TRY_ALL)
        return contender->oracle->winners[job->group];
    if (!contender->kept[job->shape])
        try_all(contender, slot, job, spent);
    return contender->kept[job->shape] - 1U;
}

static void run_batch(struct contender *contender, const struct job *jobs, unsigned count,
                      struct spent *spent)
{
    const struct subject *subject = contender->subject;
    bool learns = contender->kind == LEARNING;
    unsigned variants[BATCH_CALLS];
    for (unsigned slot = 0; slot < count; slot++) {
        variants[slot] = learns ? HWPICK_NO_VARIANT : choose(contender, slot, &jobs[slot], spent);
        subject->prepare(slot, &jobs[slot], &contender->state);
    }
    struct spent start = read_clocks();
    for (unsigned slot = 0; slot < count; slot++) {
        if (learns)
            subject->run_and_learn(slot, contender->op);
        else
            subject->run(slot, variants[slot]);
    }
    charge(spent, start);
}

struct spent contender_run(struct contender *contender, const struct job *jobs, size_t count)
{
    struct spent spent = {0};
    for (size_t at = 0; at < count; at += BATCH_CALLS)
        run_batch(contender, jobs + at,
                  (unsigned)(count - at < BATCH_CALLS ? count - at : BATCH_CALLS), &spent);
    return spent;
}
