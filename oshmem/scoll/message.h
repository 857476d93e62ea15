/* Tagged messages between the members of a team, in any host memory. `to` and `from` are indices
 * into the team, and never this PE's. Both ends give the same size, which may be 0.
 *
 * The first SCOLL_EAGER_BYTES of a message leave at once. The rest waits until the receiver has
 * posted, so a PE that both sends and receives must post first. */
#ifndef SCOLL_MESSAGE_H
#define SCOLL_MESSAGE_H

#include "scoll/component.h"
#include "scoll/match.h"

void scoll_messages_start(void);
void scoll_messages_stop(void);

/* All members begin the same rounds. In a round, `step` tells one sender's messages apart. */
static inline void scoll_begin_round(struct team *team)
{
    team->round++;
}

void scoll_post(struct scoll_incoming *receive, const struct team *team, int from, unsigned step,
                void *buffer, size_t bytes);
void scoll_await(struct scoll_incoming *receive);

/* Returns when `data` is reusable. */
void scoll_send(const struct team *team, int to, unsigned step, const void *data, size_t bytes);

/* Posts and awaits. */
void scoll_take(const struct team *team, int from, unsigned step, void *buffer, size_t bytes);

/* Posts, sends and awaits. */
void scoll_exchange(const struct team *team, unsigned step, int to, const void *data,
                    size_t data_bytes, int from, void *buffer, size_t buffer_bytes);

/* A buffer with one block for each member, in order. */
struct scoll_blocks {
    char *base;
    size_t block_bytes;    /* when they are equal */
    const size_t *offsets; /* else where each starts, and where the last ends */
};

/* Members `first` to `end` - 1 hold these bytes. */
struct scoll_span {
    char *data;
    size_t bytes;
};

struct scoll_span scoll_span_of(const struct scoll_blocks *blocks, int first, int end);

/* Each member has filled its own block, and gets all others in log2(size) steps. It is a round. */
void scoll_allgather(struct team *team, const struct scoll_blocks *blocks);

#endif
