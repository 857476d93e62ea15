/* Matches the fragments of messages, which arrive in any order and on any thread, with receives. */
#ifndef SCOLL_MATCH_H
#define SCOLL_MATCH_H

#include <stdatomic.h>

#include "scoll/component.h"

/* Names one message to one PE. It has no padding, and is compared as bytes. */
struct scoll_tag {
    struct scoll_id team;
    uint32_t call, round, step;
    int32_t sender; /* the job's PE */
};

/* As a fragment's offset: it holds none of the data, but the data's struct scoll_place. */
#define SCOLL_PLACE UINT64_MAX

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
    _Atomic size_t missing; /* 0 when complete */
    /* Once it is complete: */
    size_t sent_bytes;        /* the sender's idea of `bytes` */
    struct scoll_place place; /* where the data still lies, or SCOLL_NOWHERE if it has come */
};

void scoll_match_start(void);
void scoll_match_stop(void);

/* The caller has filled in the tag, `buffer` and `bytes`, and keeps `receive` until it is complete.
 * A message of another size completes it at once, and nothing is written. */
void scoll_match_post(struct scoll_incoming *receive);

/* Takes a header and what follows it, which need not be aligned. */
void scoll_match_fragment(const void *message, size_t bytes);

#endif
