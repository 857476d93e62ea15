#include "scoll/trees.h"

#include <stdlib.h>

/* A member's place counts from the root, around the ring. */
struct builder {
    struct scoll_links *tree;
    int64_t size, place;
};

static int index_at(const struct builder *builder, int64_t place)
{
    return (int)((place + builder->tree->root) % builder->size);
}

static void set_parent(const struct builder *builder, int64_t place)
{
    builder->tree->parent = builder->place ? index_at(builder, place) : -1;
}

static void add_child(const struct builder *builder, int64_t place)
{
    if (place < builder->size)
        builder->tree->children[builder->tree->n_children++] = index_at(builder, place);
}

static void build_nary(const struct builder *builder, int fanout)
{
    set_parent(builder, (builder->place - 1) / fanout);
    for (int i = 1; i <= fanout; i++)
        add_child(builder, builder->place * fanout + i);
}

static void build_chains(const struct builder *builder, int fanout)
{
    set_parent(builder, BASE_MAX(builder->place - fanout, 0));
    for (int i = builder->place ? fanout : 1; i <= fanout; i++)
        add_child(builder, builder->place + i);
}

static void build_binomial(const struct builder *builder)
{
    int64_t bit = 1;
    while (bit <= builder->place)
        bit *= 2;
    set_parent(builder, builder->place - bit / 2);
    for (; bit < builder->size; bit *= 2)
        add_child(builder, builder->place + bit);
}

static void build_in_order_binomial(const struct builder *builder)
{
    set_parent(builder, builder->place & (builder->place - 1));
    for (int64_t bit = 1; bit < builder->size && !(builder->place & bit); bit *= 2)
        add_child(builder, builder->place + bit);
}

static int middle(int first, int end)
{
    return first + (end - first) / 2;
}

/* A binary search for `me` that starts at the root. */
static void build_in_order_binary(struct scoll_links *tree, int size, int me)
{
    int first = 0, end = size;
    for (int top = tree->root; top != me; top = middle(first, end)) {
        tree->parent = top;
        if (me < top)
            end = top;
        else
            first = top + 1;
    }
    if (first < me)
        tree->children[tree->n_children++] = middle(first, me);
    if (me + 1 < end)
        tree->children[tree->n_children++] = middle(me + 1, end);
}

void scoll_links_build(struct scoll_links *tree, enum scoll_shape shape, int size, int me, int root,
                       int fanout)
{
    *tree = (struct scoll_links){size, me, root, fanout, .parent = -1};
    struct builder builder = {tree, size, ((int64_t)me - root + size) % size};
    switch (shape) {
    case SCOLL_NARY:
    case SCOLL_BINARY:
        build_nary(&builder, shape == SCOLL_NARY ? fanout : 2);
        break;
    case SCOLL_CHAIN:
    case SCOLL_PIPELINE:
        build_chains(&builder, shape == SCOLL_CHAIN ? fanout : 1);
        break;
    case SCOLL_BINOMIAL:
        build_binomial(&builder);
        break;
    case SCOLL_IN_ORDER_BINOMIAL:
        build_in_order_binomial(&builder);
        break;
    default:
        build_in_order_binary(tree, size, me);
    }
}

const struct scoll_links *scoll_links_cached(struct scoll_links_cache *cache,
                                             enum scoll_shape shape, int size, int me, int root,
                                             int fanout)
{
    struct scoll_links *tree = cache->by_shape[shape];
    if (tree && tree->size == size && tree->me == me && tree->root == root &&
        tree->fanout == fanout)
        return tree;
    if (!tree)
        tree = cache->by_shape[shape] = base_calloc(1, sizeof *tree);
    scoll_links_build(tree, shape, size, me, root, fanout);
    cache->builds++;
    return tree;
}

void scoll_links_cache_free(struct scoll_links_cache *cache)
{
    for (int shape = 0; shape < SCOLL_SHAPES; shape++)
        free(cache->by_shape[shape]);
    *cache = (struct scoll_links_cache){0};
}
