/* Reading a tree. Its forks come in order, each before its two branches, so that no text can make a
 * cycle or point outside it. */
#include "profile/reader.h"

#include <math.h>
#include <string.h>

hwpick_status hwpick__read_tree(struct hwpick__reader *reader, struct hwpick__span rest)
{
    hwpick_status status = hwpick__reader_end_part(reader);
    if (status != HWPICK_OK)
        return status;
    struct hwpick__stored_tree *stored = hwpick__alloc(1, sizeof *stored);
    if (!stored)
        return HWPICK_ERR_NO_MEMORY;
    stored->next = reader->draft.trees;
    reader->draft.trees = stored;
    reader->reading = HWPICK__READING_TREE;
    reader->tree = (struct hwpick__tree_draft){0};
    struct hwpick__tree_line *line = &reader->tree.line;
    status = hwpick__record_read(&hwpick__tree_record, rest, &stored->arena, line,
                                 hwpick__reader_unknown(reader));
    hwpick__reader_settle(reader, 1, &stored->extras,
                          hwpick__record_place(&hwpick__tree_record, line, 0));
    stored->expected_calls = line->expected_calls;
    stored->updated_us = line->updated_us;
    if (status == HWPICK_OK && (!line->leaf_count || line->leaf_count > HWPICK__MAX_LEAVES ||
                                line->rank_count > HWPICK__MAX_RANKS))
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "a tree has 1 to %d leaves, and up to %d ranks",
                            HWPICK__MAX_LEAVES, HWPICK__MAX_RANKS);
    return status;
}

hwpick_status hwpick__read_root(struct hwpick__reader *reader, struct hwpick__span rest)
{
    struct hwpick__stored_tree *stored = reader->draft.trees;
    struct hwpick__root root = {0};
    hwpick_status status = hwpick__record_read(&hwpick__root_record, rest, &stored->arena, &root,
                                               hwpick__reader_unknown(reader));
    if (status != HWPICK_OK)
        return status;
    hwpick__reader_settle(reader, 2, &stored->extras,
                          hwpick__record_place(&hwpick__root_record, &root, 0));
    size_t count = stored->root_count;
    if (stored->tree.forks || reader->tree.passed_over || count == HWPICK_MAX_VARIANTS ||
        (count && strcmp(stored->roots[count - 1].variant, root.variant) >= 0))
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "'from' lines are out of order, or too many");
    if (!hwpick__reserve(&stored->roots, &reader->tree.root_capacity, count + 1, sizeof root))
        return HWPICK_ERR_NO_MEMORY;
    stored->roots[stored->root_count++] = root;
    return HWPICK_OK;
}

/* Digits are 1 to 16, so that 0 is any other byte. */
static const unsigned char rank_digits[256] = {['0'] = 1, 2,  3,          4,  5,  6,  7,  8,
                                               9,         10, ['a'] = 11, 12, 13, 14, 15, 16};

/* Takes a word of two hexadecimal digits a rank off `rest`, or "-" for none. */
static hwpick_status take_ranking(struct hwpick__reader *reader, struct hwpick__span *rest,
                                  size_t *count)
{
    struct hwpick__stored_tree *stored = reader->draft.trees;
    const unsigned char *at = (const unsigned char *)rest->at;
    const unsigned char *end = at + rest->len;
    while (at < end && hwpick__is_space((char)*at))
        at++;
    uint8_t *ranks = stored->tree.ranks + stored->tree.rank_count;
    size_t room = (size_t)reader->tree.line.rank_count - stored->tree.rank_count;
    size_t root_count = stored->root_count;
    bool seen[HWPICK_MAX_VARIANTS] = {false};
    size_t taken = 0;
    for (; end - at >= 2 && rank_digits[at[0]] && rank_digits[at[1]]; at += 2) {
        unsigned rank = rank_digits[at[0]] * 16u + rank_digits[at[1]] - 17;
        if (rank >= root_count || seen[rank])
            return HWPICK__FAIL(HWPICK_ERR_DAMAGED,
                                "the rank %02x is repeated, or has no 'from' line", rank);
        if (taken == room)
            return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "the tree has more ranks than it says");
        seen[rank] = true;
        ranks[taken++] = (uint8_t)rank;
    }
    bool none = !taken && at < end && *at == '-';
    at += none;
    if ((!taken && !none) || (at < end && !hwpick__is_space((char)*at)))
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "a ranking has two hexadecimal digits a variant");
    *rest = (struct hwpick__span){(const char *)at, (size_t)(end - at)};
    stored->tree.rank_count += *count = taken;
    return HWPICK_OK;
}

hwpick_status hwpick__read_order(struct hwpick__reader *reader, struct hwpick__span rest)
{
    struct hwpick__stored_tree *stored = reader->draft.trees;
    struct hwpick__tree *tree = &stored->tree;
    if (tree->forks || reader->tree.passed_over || !stored->root_count)
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "a tree has one 'order', after its 'from' lines");
    tree->forks = hwpick__alloc(2 * (size_t)reader->tree.line.leaf_count - 1, sizeof *tree->forks);
    tree->ranks = tree->forks ? hwpick__alloc((size_t)reader->tree.line.rank_count, 1) : NULL;
    if (!tree->ranks)
        return HWPICK_ERR_NO_MEMORY;
    hwpick_status status = take_ranking(reader, &rest, &tree->order_count);
    if (status != HWPICK_OK)
        return status;
    reader->parent_count = 3;
    return hwpick__reader_end_line(reader, "order", rest, &stored->extras,
                                   hwpick__line_place("order", NULL, 0));
}

static bool is_dim_of_kind(const struct hwpick__reader *reader, uint64_t dim, hwpick_dim_kind kind)
{
    return dim < reader->rank &&
           (reader->dims.count ? reader->dims.dims[dim].kind : HWPICK_DIM_SIZE) == kind;
}

static bool are_categories(const struct hwpick_dim *dim, uint64_t word, uint64_t bits)
{
    if (!bits || word >= (dim->category_count + 63) / 64)
        return false;
    uint64_t count = dim->category_count - word * 64;
    return count >= 64 || !(bits >> count);
}

static bool is_sound_test(const struct hwpick__reader *reader, unsigned kind, uint64_t dim,
                          uint64_t other, uint64_t limit)
{
    bool of_size = is_dim_of_kind(reader, dim, HWPICK_DIM_SIZE);
    bool of_sizes = of_size && is_dim_of_kind(reader, other, HWPICK_DIM_SIZE);
    switch (kind) {
    case HWPICK__FORK_AT_MOST:
        return of_size ||
               (is_dim_of_kind(reader, dim, HWPICK_DIM_REAL) && isfinite(hwpick_real_value(limit)));
    case HWPICK__FORK_ALIGNED:
        return of_size && limit && limit < UINT64_MAX && !(limit & (limit + 1));
    case HWPICK__FORK_AMONG:
        return is_dim_of_kind(reader, dim, HWPICK_DIM_CATEGORY) &&
               are_categories(&reader->dims.dims[dim], other, limit);
    case HWPICK__FORK_PRODUCT:
        return of_sizes && limit < UINT64_C(1) << 53;
    default:
        return of_sizes && limit >= hwpick_real(0) && isfinite(hwpick_real_value(limit));
    }
}

static hwpick_status take_test(struct hwpick__reader *reader, struct hwpick__span *rest,
                               struct hwpick__fork *fork)
{
    uint64_t numbers[4] = {0};
    size_t wanted = fork->kind <= HWPICK__FORK_ALIGNED ? 2 : 3;
    size_t count;
    hwpick_status status = hwpick__take_numbers(rest, numbers, wanted, &count);
    if (status != HWPICK_OK)
        return status;
    uint64_t other = wanted == 3 ? numbers[1] : 0;
    if (count != wanted ||
        !is_sound_test(reader, fork->kind, numbers[0], other, numbers[count - 1]))
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "this '%s' does not suit the dimensions",
                            hwpick__fork_keyword(fork->kind));
    fork->dim = (uint8_t)numbers[0];
    fork->other = (uint8_t)other;
    fork->limit = numbers[count - 1];

    struct hwpick__tree_draft *draft = &reader->tree;
    if (draft->depth == HWPICK__MAX_TREE_DEPTH)
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "the tree is deeper than the limit of %d",
                            HWPICK__MAX_TREE_DEPTH);
    draft->open[draft->open_count].index = (uint32_t)(fork - reader->draft.trees->tree.forks);
    draft->open[draft->open_count++].depth = (uint32_t)++draft->depth;
    return HWPICK_OK;
}

static hwpick_status take_leaf(struct hwpick__reader *reader, struct hwpick__span *rest,
                               struct hwpick__fork *leaf)
{
    struct hwpick__tree *tree = &reader->draft.trees->tree;
    struct hwpick__tree_draft *draft = &reader->tree;
    draft->complete = !draft->open_count;
    if (draft->open_count) {
        draft->depth = draft->open[--draft->open_count].depth;
        tree->forks[draft->open[draft->open_count].index].otherwise = (uint32_t)tree->fork_count;
    }
    leaf->otherwise = (uint32_t)tree->rank_count;
    size_t count = 0;
    hwpick_status status = take_ranking(reader, rest, &count);
    leaf->rank_count = (uint16_t)count;
    return status;
}

hwpick_status hwpick__read_fork(struct hwpick__reader *reader, unsigned kind,
                                struct hwpick__span rest)
{
    struct hwpick__stored_tree *stored = reader->draft.trees;
    struct hwpick__tree *tree = &stored->tree;
    if (!tree->forks)
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "'%s' must follow an 'order' line",
                            hwpick__fork_keyword(kind));
    if (reader->tree.complete || tree->fork_count == 2 * reader->tree.line.leaf_count - 1)
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "the tree goes on after its last leaf");
    struct hwpick__fork *fork = &tree->forks[tree->fork_count++];
    fork->kind = (uint8_t)kind;
    hwpick_status status =
        kind == HWPICK__FORK_LEAF ? take_leaf(reader, &rest, fork) : take_test(reader, &rest, fork);
    if (status != HWPICK_OK || !rest.len)
        return status;
    return hwpick__reader_end_line(reader, hwpick__fork_keyword(kind), rest, &stored->extras,
                                   hwpick__line_place("fork", NULL, tree->fork_count - 1));
}

hwpick_status hwpick__reader_end_tree(struct hwpick__reader *reader)
{
    struct hwpick__stored_tree *stored = reader->draft.trees;
    const struct hwpick__tree_draft *draft = &reader->tree;
    hwpick__stored_tree_set_key(stored);
    hwpick__extras_settle(&stored->extras, stored->updated_us);
    if (draft->passed_over ||
        (draft->complete && stored->tree.fork_count == 2 * draft->line.leaf_count - 1 &&
         stored->tree.rank_count == draft->line.rank_count))
        return HWPICK_OK;
    return HWPICK__FAIL(HWPICK_ERR_DAMAGED,
                        "the tree above has fewer leaves or ranks than it says");
}
