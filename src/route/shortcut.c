/* Works out the picks under a live tree ahead of time, by climbing for a box of calls at once. */
#include "route/rungs.h"

#include <string.h>

/* A live tree is published within a call's end. What these leave unsettled is climbed by picks. */
enum { MOST_PAVING_TESTS = 4096, MOST_GRAFT_DEPTH = 6 };

struct paver {
    struct hwpick__asker asker; /* First, so that the two share an address. */
    struct hwpick__ladder *ladder;
    const struct hwpick__tree *learnt;
    uint64_t low[HWPICK_MAX_DIMS], high[HWPICK_MAX_DIMS];
    size_t count, spare_forks, test_count;
    /* A test had no one answer for the box. If it is a bound, `graft` cuts the box there. */
    bool is_open;
    struct hwpick__fork graft;
};

static bool answer_for_box(struct hwpick__asker *asker, const struct hwpick__test *test)
{
    struct paver *paver = (struct paver *)asker;
    paver->test_count++;
    if (paver->is_open || test->kind != HWPICK__TEST_RANGE) {
        paver->is_open = true;
        return false;
    }
    uint64_t low = paver->low[test->dim], high = paver->high[test->dim];
    if (high < test->low || low > test->high)
        return false;
    if (low >= test->low && high <= test->high)
        return true;
    paver->is_open = true;
    paver->graft = (struct hwpick__fork){.limit = low < test->low ? test->low - 1 : test->high,
                                         .kind = HWPICK__FORK_AT_MOST,
                                         .dim = test->dim};
    return false;
}

static void pave_from(struct paver *paver, size_t from, unsigned grafts);

/* `yes` and `no` are the live tree's forks that its two sides reach. */
static void pave_fork(struct paver *paver, struct hwpick__fork fork, size_t yes, size_t no,
                      unsigned grafts)
{
    struct shared_fork *forks = paver->ladder->shortcut;
    size_t index = paver->count++;
    uint64_t low = paver->low[fork.dim], high = paver->high[fork.dim];
    bool cuts = fork.kind == HWPICK__FORK_AT_MOST && low <= fork.limit && fork.limit < high;
    paver->high[fork.dim] = cuts ? fork.limit : high;
    pave_from(paver, yes, grafts);
    paver->high[fork.dim] = high;
    fork.otherwise = (uint32_t)paver->count;
    paver->low[fork.dim] = cuts ? fork.limit + 1 : low;
    pave_from(paver, no, grafts);
    paver->low[fork.dim] = low;
    uint64_t shape = PEEK(forks[index + 1].shape);
    if (paver->count > index + 3 || shape != PEEK(forks[index + 2].shape)) {
        share_fork(forks, index, fork);
        return;
    }
    POKE(forks[index].shape, shape);
    paver->count -= 2;
    paver->spare_forks += 2;
}

static void pave_from(struct paver *paver, size_t from, unsigned grafts)
{
    const struct hwpick__fork *fork = &paver->learnt->forks[from];
    if (fork->kind != HWPICK__FORK_LEAF) {
        pave_fork(paver, *fork, from + 1, fork->otherwise, 0);
        return;
    }
    paver->graft.kind = HWPICK__FORK_LEAF;
    paver->is_open = paver->test_count > MOST_PAVING_TESTS;
    unsigned variant =
        paver->is_open ? 0 : hwpick__ladder_ask_from(paver->ladder, &paver->asker, from);
    if (paver->graft.kind != HWPICK__FORK_LEAF && grafts < MOST_GRAFT_DEPTH &&
        paver->spare_forks >= 2) {
        paver->spare_forks -= 2;
        pave_fork(paver, paver->graft, from, from, grafts + 1);
        return;
    }
    struct shared_fork *leaf = &paver->ladder->shortcut[paver->count++];
    POKE(leaf->shape, paver->is_open ? (uint64_t)from << 32 : settled_on(variant));
}

void hwpick__shortcut_write(struct hwpick__ladder *ladder, const struct hwpick__tree *learnt)
{
    struct paver paver = {.asker = {answer_for_box, NULL},
                          .ladder = ladder,
                          .learnt = learnt,
                          .spare_forks = ladder->shortcut_capacity - learnt->fork_count};
    memset(paver.high, 0xff, sizeof paver.high);
    pave_from(&paver, 0, 0);
    POKE(ladder->has_grid,
         ladder->grid && hwpick__grid_write(ladder->grid, ladder->shortcut, paver.count));
}
