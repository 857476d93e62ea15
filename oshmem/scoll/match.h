/* Matches the fragments of messages, which arrive in any order and on any thread, with receives. */
#ifndef SCOLL_MATCH_H
#define SCOLL_MATCH_H

#include <stdatomic.h>

#include "scoll/scoll.h"

/* So much of a message may be sent before its receive is posted. */
enum { SCOLL_EAGER_BYTES = 32 * 1024 };

/* Names one message to one PE. It has no padding, and is compared as bytes. */
struct scoll_tag {
    struct scoll_id team;
    uint64_t round;
    uint32_t step;
    int32_t sender; /* the job's PE */
};

/* Starts each fragment. */
struct scoll_header {
    struct scoll_tag tag;
    uint64_t offset, total_bytes;
};

struct scoll_entry {
    struct scoll_entry *next;
    struct scoll_tag tag;
};

struct scoll_incoming {
    struct scoll_entry entry;
    void *buffer;
    size_t bytes;
    size_t sent_bytes;      /* once complete, the sender's idea of `bytes` */
    _Atomic size_t missing; /* 0 when complete */
};

void scoll_match_start(void);
void scoll_match_stop(void);

/* The caller has filled in the tag, `buffer` and `bytes`, and keeps `receive` until it is complete.
 * A message of another size completes it at once, and nothing is written. */
void scoll_match_post(struct scoll_incoming *receive);

#endif
