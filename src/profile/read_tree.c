/* Reading a tree. Its forks come in order, each before its two branches, so that no text can make a
 * cycle or point outside it. */
#include "profile/reader.h"

#include <math.h>
#include <string.h>

hwpick_status hwpick__read_tree(struct hwpick__reader *reader, struct hwpick__span rest)
{
    struct hwpick__stored_tree *stored = hwpick__alloc(1, sizeof *stored);
    if (!stored)
        return HWPICK_ERR_NO_MEMORY;
    stored->next = reader->draft.trees;
    reader->draft.trees = stored;
    reader->reading = HWPICK__READING_TREE;
    reader->tree = (struct hwpick__tree_draft){0};
    struct hwpick__tree_line *line = &reader->tree.line;
    hwpick_status status = hwpick__record_read(&hwpick__tree_record, rest, &stored->arena, line,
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

/* A digit has the bit 16 beside its value. */
static const unsigned char rank_digits[256] = {['0'] = 16, 17, 18,         19, 20, 21, 22, 23,
                                               24,         25, ['a'] = 26, 27, 28, 29, 30, 31};

/* Up to the first pair of bytes that is no rank, or one that `taken` has. Returns how many. */
static size_t decode_ranks(const unsigned char *digits, size_t most, bool *taken, uint8_t *out)
{
    for (size_t i = 0; i < most; i++) {
        unsigned high = rank_digits[digits[2 * i]], low = rank_digits[digits[2 * i + 1]];
        uint8_t rank = (uint8_t)(high * 16 + low - 16);
        if (!(high & low) || taken[rank])
            return i;
        taken[rank] = true;
        out[i] = rank;
    }
    return most;
}

/* `rest` starts where decoding stopped. */
static hwpick_status refuse_ranking(struct hwpick__span rest, bool is_full)
{
    if (rest.len < 2 || !rank_digits[(unsigned char)rest.at[0]] ||
        !rank_digits[(unsigned char)rest.at[1]])
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "a ranking has two hexadecimal digits a variant");
    if (is_full)
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "the tree has more ranks than it says");
    return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "the rank %.2s is repeated, or has no 'from' line",
                        rest.at);
}

/* Takes a word of two hexadecimal digits a rank off `rest`, or "-" for none. */
static hwpick_status take_ranking(struct hwpick__reader *reader, struct hwpick__span *rest,
                                  size_t *count)
{
    struct hwpick__tree *tree = &reader->draft.trees->tree;
    struct hwpick__span word = *rest;
    while (word.len && hwpick__is_space(word.at[0]))
        word = (struct hwpick__span){word.at + 1, word.len - 1};
    size_t room = (size_t)reader->tree.line.rank_count - tree->rank_count;
    uint8_t *ranks = tree->ranks + tree->rank_count;
    bool taken[HWPICK_MAX_VARIANTS];
    memcpy(taken, reader->tree.no_roots, sizeof taken);
    *count = decode_ranks((const unsigned char *)word.at, word.len / 2 < room ? word.len / 2 : room,
                          taken, ranks);
    tree->rank_count += *count;
    size_t len = *count ? 2 * *count : word.len && word.at[0] == '-';
    *rest = (struct hwpick__span){word.at + len, word.len - len};
    bool ends = len && (!rest->len || hwpick__is_space(rest->at[0]));
    return ends ? HWPICK_OK : refuse_ranking(*rest, *count == room);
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
    for (size_t rank = stored->root_count; rank < HWPICK_MAX_VARIANTS; rank++)
        reader->tree.no_roots[rank] = true;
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
                            hwpick__fork_keywords[fork->kind]);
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
                            hwpick__fork_keywords[kind]);
    if (reader->tree.complete || tree->fork_count == 2 * reader->tree.line.leaf_count - 1)
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "the tree goes on after its last leaf");
    struct hwpick__fork *fork = &tree->forks[tree->fork_count++];
    fork->kind = (uint8_t)kind;
    hwpick_status status =
        kind == HWPICK__FORK_LEAF ? take_leaf(reader, &rest, fork) : take_test(reader, &rest, fork);
    if (status != HWPICK_OK || !rest.len)
        return status;
    return hwpick__reader_end_line(reader, hwpick__fork_keywords[kind], rest, &stored->extras,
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
