/* Every tree shape spans its team exactly once, though each PE computes only its own links. */
#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "scoll/trees.h"

struct whole_tree {
    enum scoll_shape shape;
    int size, root, fanout;
};

#define REQUIRE(t, condition)                                                             \
    do {                                                                                  \
        if (!(condition))                                                                 \
            cr_assert_fail("shape %d, size %d, root %d, fan-out %d: %s", (int)(t)->shape, \
                           (t)->size, (t)->root, (t)->fanout, #condition);                \
    } while (0)

static struct scoll_links links_of(const struct whole_tree *t, int me)
{
    struct scoll_links links;
    scoll_links_build(&links, t->shape, t->size, me, t->root, t->fanout);
    return links;
}

static int place_of(const struct whole_tree *t, int index)
{
    return (index - t->root + t->size) % t->size;
}

/* Lists the subtree of `me`, with `me` placed as the in-order shapes promise. */
static void walk(const struct whole_tree *t, int me, int parent, int *order, int *count)
{
    struct scoll_links links = links_of(t, me);
    REQUIRE(t, links.parent == parent);
    int i = 0;
    if (t->shape == SCOLL_IN_ORDER_BINARY && links.n_children && links.children[0] < me)
        walk(t, links.children[i++], me, order, count);
    REQUIRE(t, *count < t->size);
    order[(*count)++] = me;
    for (; i < links.n_children; i++)
        walk(t, links.children[i], me, order, count);
}

static void check_whole(const struct whole_tree *t)
{
    int order[64], visits[64] = {0}, count = 0;
    walk(t, t->root, -1, order, &count);
    REQUIRE(t, count == t->size);
    for (int i = 0; i < count; i++) {
        REQUIRE(t, order[i] >= 0 && order[i] < t->size && !visits[order[i]]++);
        REQUIRE(t, t->shape != SCOLL_IN_ORDER_BINARY || order[i] == i);
        REQUIRE(t, t->shape != SCOLL_IN_ORDER_BINOMIAL || place_of(t, order[i]) == i);
    }
}

Test(scoll_trees, each_shape_spans_small_teams_from_every_root)
{
    static const int fanouts[] = {1, 2, 3, 4, 7, SCOLL_MAX_CHILDREN};
    struct whole_tree t;
    for (t.shape = 0; t.shape < SCOLL_SHAPES; t.shape++)
        for (t.size = 1; t.size <= 64; t.size++)
            for (t.root = 0; t.root < t.size; t.root++)
                for (size_t i = 0; i < BASE_COUNT(fanouts); i++) {
                    t.fanout = fanouts[i];
                    check_whole(&t);
                }
}

static int times_listed(const struct scoll_links *links, int child)
{
    int times = 0;
    for (int i = 0; i < links->n_children; i++)
        times += links->children[i] == child;
    return times;
}

/* If this holds for every member, the links form one tree. */
static void check_member(const struct whole_tree *t, int me)
{
    struct scoll_links links = links_of(t, me);
    for (int i = 0; i < links.n_children; i++) {
        REQUIRE(t, links.children[i] >= 0 && links.children[i] < t->size);
        REQUIRE(t, links_of(t, links.children[i]).parent == me);
    }
    REQUIRE(t, (links.parent < 0) == (me == t->root));
    if (me == t->root)
        return;
    struct scoll_links above = links_of(t, links.parent);
    REQUIRE(t, times_listed(&above, me) == 1);
    if (t->shape == SCOLL_CHAIN || t->shape == SCOLL_PIPELINE) {
        REQUIRE(t, place_of(t, links.parent) < place_of(t, me));
        return;
    }
    for (int depth = 0; me != t->root; depth++, me = links_of(t, me).parent)
        REQUIRE(t, depth < 21);
}

Test(scoll_trees, links_agree_among_a_million_pes)
{
    unsigned seed = 1;
    for (int sample = 0; sample < 20000; sample++) {
        struct whole_tree t = {(enum scoll_shape)(sample % SCOLL_SHAPES),
                               1000000 + rand_r(&seed) % 48577, 0, 2 + rand_r(&seed) % 31};
        t.root = rand_r(&seed) % t.size;
        check_member(&t, rand_r(&seed) % t.size);
        check_member(&t, t.root);
        check_member(&t, (t.root + t.size - 1) % t.size);
    }
}

static void draw(const struct whole_tree *t, int me, FILE *out)
{
    struct scoll_links links = links_of(t, me);
    fprintf(out, "%d", me);
    for (int i = 0; i < links.n_children; i++) {
        fputc(i ? ' ' : '(', out);
        draw(t, links.children[i], out);
    }
    if (links.n_children)
        fputc(')', out);
}

Test(scoll_trees, shapes_are_as_the_header_draws_them)
{
    static const char *const drawings[SCOLL_SHAPES] = {
        [SCOLL_NARY] = "0(1(4 5 6) 2 3)",
        [SCOLL_BINARY] = "0(1(3 4) 2(5 6))",
        [SCOLL_BINOMIAL] = "0(1(3 5) 2(6) 4)",
        [SCOLL_IN_ORDER_BINOMIAL] = "0(1 2(3) 4(5 6))",
        [SCOLL_CHAIN] = "0(1(4) 2(5) 3(6))",
        [SCOLL_PIPELINE] = "0(1(2(3(4(5(6))))))",
        [SCOLL_IN_ORDER_BINARY] = "3(1(0 2) 5(4 6))",
    };
    for (enum scoll_shape shape = 0; shape < SCOLL_SHAPES; shape++) {
        struct whole_tree t = {shape, 7, shape == SCOLL_IN_ORDER_BINARY ? 3 : 0, 3};
        char text[64] = "";
        FILE *out = fmemopen(text, sizeof text, "w");
        draw(&t, t.root, out);
        fclose(out);
        cr_expect_str_eq(text, drawings[shape]);
    }
}

Test(scoll_trees, cache_rebuilds_only_for_a_new_root_or_fanout)
{
    static const struct {
        enum scoll_shape shape;
        int root, fanout;
        uint64_t builds;
    } requests[] = {
        {SCOLL_NARY, 0, 4, 1}, {SCOLL_NARY, 0, 4, 1}, {SCOLL_CHAIN, 5, 2, 2}, {SCOLL_NARY, 0, 4, 2},
        {SCOLL_NARY, 1, 4, 3}, {SCOLL_NARY, 1, 3, 4}, {SCOLL_CHAIN, 5, 2, 4},
    };
    struct scoll_links_cache cache = {0};
    for (size_t i = 0; i < BASE_COUNT(requests); i++) {
        struct whole_tree t = {requests[i].shape, 20, requests[i].root, requests[i].fanout};
        struct scoll_links fresh = links_of(&t, 2);
        cr_expect_arr_eq(scoll_links_cached(&cache, t.shape, t.size, 2, t.root, t.fanout), &fresh,
                         sizeof fresh);
        cr_expect_eq(cache.builds, requests[i].builds, "request %zu", i);
    }
    cr_expect_null(cache.by_shape[SCOLL_BINOMIAL], "an unused shape takes no memory");
    scoll_links_cache_free(&cache);
}
