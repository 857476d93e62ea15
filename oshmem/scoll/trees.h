/* Trees over a team's indices. A PE works out only its own parent and children. */
#ifndef SCOLL_TREES_H
#define SCOLL_TREES_H

#include "base/util.h"

/* The examples have 7 members, root 0 and a fan-out of 3; brackets hold a member's children. */
enum scoll_shape {
    SCOLL_NARY,     /* 0(1(4 5 6) 2 3) */
    SCOLL_BINARY,   /* 0(1(3 4) 2(5 6)) */
    SCOLL_BINOMIAL, /* 0(1(3 5) 2(6) 4): the largest subtree comes first */
    /* 0(1 2(3) 4(5 6)): counting from the root, a subtree is a run that starts at its top */
    SCOLL_IN_ORDER_BINOMIAL,
    SCOLL_CHAIN,    /* 0(1(4) 2(5) 3(6)) */
    SCOLL_PIPELINE, /* 0(1(2(3(4(5(6)))))) */
    /* With root 3, 3(1(0 2) 5(4 6)): lower members lie under one child, higher under the other */
    SCOLL_IN_ORDER_BINARY,
    SCOLL_SHAPES,
};

enum { SCOLL_MAX_CHILDREN = 32 };

struct scoll_links {
    int size, me, root, fanout;
    int parent; /* -1 at the root */
    int n_children;
    int children[SCOLL_MAX_CHILDREN];
};

/* Starts as zeros. */
struct scoll_links_cache {
    struct scoll_links *by_shape[SCOLL_SHAPES];
    uint64_t builds;
};

/* Only n-ary trees and chains use `fanout`, which is from 1 to SCOLL_MAX_CHILDREN. */
void scoll_links_build(struct scoll_links *tree, enum scoll_shape shape, int size, int me, int root,
                       int fanout);

/* The same, kept until the shape is asked for with other arguments. */
const struct scoll_links *scoll_links_cached(struct scoll_links_cache *cache,
                                             enum scoll_shape shape, int size, int me, int root,
                                             int fanout);

void scoll_links_cache_free(struct scoll_links_cache *cache);

#endif
