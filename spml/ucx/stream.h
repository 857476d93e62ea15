/* A stream of messages to each peer, applied there in the order in which they were posted.
 *
 * UCX neither orders active messages nor says that one was handled, so each carries its number and
 * the number of the last one applied in the other direction. A message is answered only if it has
 * results or asks for an acknowledgement. Everything here needs spml_lock. */
#ifndef SPML_UCX_STREAM_H
#define SPML_UCX_STREAM_H

#include "spml/ucx/batch.h"
#include "spml/ucx/worker.h"

enum spml_message_kind {
    SPML_MESSAGE_BATCH,
    SPML_MESSAGE_PUT, /* the data of one large put */
    SPML_MESSAGE_RESULTS,
};

struct spml_envelope {
    uint32_t pe; /* the sender */
    uint16_t kind;
    uint16_t wants_answer;
    uint64_t number, acknowledges;
    struct spml_record put; /* for SPML_MESSAGE_PUT */
};

/* A message on its way out. */
struct spml_message {
    STAILQ_ENTRY(spml_message) next;
    struct spml_peer *peer;
    atomic_uint *pending; /* optional: counts this message until its data is reusable */
    struct spml_envelope envelope;
    const void *data; /* `space`, unless the data is lent */
    size_t bytes;
    char space[SPML_BATCH_BYTES];
};

/* Where the next results from a peer go. Only a contiguous one may arrive in chunks. */
struct spml_result {
    STAILQ_ENTRY(spml_result) next;
    char *dest;
    ptrdiff_t stride;
    size_t count, block_bytes;
    size_t arrived_bytes;
};

/* What a result that is still owed costs in memory, here and at the peer. */
static inline size_t spml_result_cost(const struct spml_result *result)
{
    return sizeof *result + result->count * result->block_bytes;
}

struct spml_message *spml_message_new(enum spml_message_kind kind);

/* Takes the message and returns its number. It leaves at the next spml_stream_flush, which must
 * come before the lock is released. */
uint64_t spml_stream_post(struct spml_peer *peer, struct spml_message *message);
void spml_stream_flush(void);
void spml_stream_close(void);

/* receive.c: starts applying the peers' messages to `segments`. */
void spml_receive_open(const struct spml_segment *segments, spml_receiver *receiver);

/* Applies a message that UCX delivered, or keeps it until its turn. */
void spml_receive(const struct spml_envelope *envelope, const void *data, size_t bytes);

/* The last message from `peer` whose effects are all in memory. */
uint64_t spml_receive_settled(struct spml_peer *peer);

enum { SPML_ACTIVE_MESSAGE_ID = 0 };

#endif
