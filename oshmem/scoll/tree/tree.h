/* scoll/tree: algorithms over messages, written as planners. They serve any team and any host
 * memory, over any SPML. */
#ifndef SCOLL_TREE_TREE_H
#define SCOLL_TREE_TREE_H

#include "scoll/schedule.h"

/* Numbers a collective's algorithms as the words of its setting, where 0 is "auto". */
#define SCOLL_TREE_NUMBER(name) , name
#define SCOLL_TREE_ALGORITHMS(COLLECTIVE) \
    enum { automatic BASE_##COLLECTIVE##_ALGORITHMS(SCOLL_TREE_NUMBER) }

/* The algorithm that the setting forces, or else `usual`. SHMEM_DEBUG names each at first use. */
int scoll_tree_pick(enum base_setting_id setting, int usual);

/* Pipelines move this much at a time. It is more than leaves eagerly, so no PE runs far ahead. */
enum { SCOLL_TREE_CHUNK_BYTES = 128 * 1024 };

/* So many of an alltoall's pairs are under way at once. */
enum { SCOLL_TREE_WINDOW = 16 };

/* Each begins its operation when `at` is 0. */
scoll_planner scoll_tree_sync, scoll_tree_broadcast, scoll_tree_collect, scoll_tree_alltoall,
    scoll_tree_alltoallv, scoll_tree_reduce, scoll_tree_scan;

const struct scoll_links *scoll_tree_links(struct scoll_schedule *s, enum scoll_shape shape,
                                           int root);

/* Ends the schedule with a round in which the root's `source` reaches every `dest`, down `links`
 * and a chunk at a time. */
void scoll_tree_fan_out(struct scoll_schedule *s, const struct scoll_links *links,
                        size_t chunk_bytes);

/* The chunk of a reduction or scan that starts at element `first` and has at most `most_bytes`. */
struct scoll_chunk {
    char *dest;
    const char *source;
    size_t nelems, bytes;
};

struct scoll_chunk scoll_tree_chunk(const struct scoll_call *call, size_t first, size_t most_bytes);

#endif
