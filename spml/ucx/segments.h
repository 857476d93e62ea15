/* This PE's segments as its peers see them, and the keys to theirs. */
#ifndef SPML_UCX_SEGMENTS_H
#define SPML_UCX_SEGMENTS_H

#include "spml/ucx/link.h"

extern BASE_HIDDEN struct spml_segment spml_segments[SPML_PROBE_SEGMENT + 1];

const char *spml_segment_expose(int number, const struct spml_segment *segment);
void spml_segment_withdraw(int number);

/* Answers a peer, under the main worker's lock. The first to ask has the segment registered. */
void spml_segment_pack_key(int number, struct spml_packed_key *key);

/* A word that starts within this of the segment's base is in host memory of the program's. */
static inline size_t spml_word_span(const struct spml_segment *segment)
{
    if (segment->internal || segment->access)
        return 0;
    return segment->bytes - BASE_MIN(segment->bytes, sizeof(uint64_t) - 1);
}

struct spml_key spml_key_fetch(struct spml_link *link, int segment);

/* The key to a segment of the link's peer. It needs the lock, and the first use waits for it. */
BASE_INLINE struct spml_key spml_key(struct spml_link *link, int segment)
{
    const struct spml_peer *peer = link->peer;
    if (BASE_LIKELY(segment < peer->key_count && peer->keys[segment].base))
        return peer->keys[segment];
    return spml_key_fetch(link, segment);
}

#endif
