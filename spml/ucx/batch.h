/* The format of a batch, and its decoder. Nothing here knows UCX or any global state.
 *
 * A batch is a run of records with no padding. Each starts with a head of 64 bits, which packs a
 * struct spml_record. If `bytes` does not fit there, 32 bits follow that hold it.
 *
 *     kind                     `bytes` is     what follows                  result
 *     PUT                      the length     the data
 *     GET                      the length                                   the data
 *     PUT_BLOCKS               a block's      spml_record_blocks, the data
 *     GET_BLOCKS               a block's      spml_record_blocks            the data
 *     ATOMIC                   the width      the operand
 *     FETCH_ATOMIC             the width      the operand                   the old value
 *     MESSAGE                  the length     the message
 *     KEY                                                                   spml_packed_key
 *
 * An operand has 64 bits, and that of a compare-and-swap is followed by the comparand.
 * Results travel back as bare bytes, in the order of their records. */
#ifndef SPML_UCX_BATCH_H
#define SPML_UCX_BATCH_H

#include <string.h>

#include "spml/spml.h"

enum spml_record_kind {
    SPML_RECORD_PUT,
    SPML_RECORD_GET,
    SPML_RECORD_PUT_BLOCKS,
    SPML_RECORD_GET_BLOCKS,
    SPML_RECORD_ATOMIC,
    SPML_RECORD_FETCH_ATOMIC,
    SPML_RECORD_MESSAGE,
    SPML_RECORD_KEY,
};

struct spml_record {
    uint8_t kind;
    uint8_t op; /* an enum spml_atomic_op */
    uint16_t segment;
    uint32_t bytes;
    uint64_t offset;
};

/* Where each field starts in a head. The offset has the rest, which spans 16 TiB. */
enum { SPML_HEAD_OP = 3, SPML_HEAD_LENGTH = 6, SPML_HEAD_SEGMENT = 12, SPML_HEAD_OFFSET = 20 };
enum { SPML_HEAD_BYTES = 8, SPML_LENGTH_FOLLOWS = 63 };

struct spml_record_blocks {
    uint64_t count;
    int64_t stride; /* in bytes */
};

enum {
    /* With the envelope and UCX's headers, this fits one TCP segment of 64 KiB. */
    SPML_BATCH_BYTES = 63 * 1024,
    /* The longest record of a put, a get or an atomic on one word. */
    SPML_WORD_RECORD_BYTES = SPML_HEAD_BYTES + 2 * sizeof(uint64_t),
    /* From this size on, data is sent from where it lies instead of being copied first. */
    SPML_BULK_BYTES = 16 * 1024,
    /* One more segment, of one word, which peers read to see their writes land. No record can. */
    SPML_PROBE_SEGMENT = SPML_MAX_SEGMENTS,
};

/* What another PE needs for UCX's own operations on a segment. */
struct spml_packed_key {
    uint64_t base;
    uint64_t bytes; /* of `rkey`; 0 if the segment cannot be reached so */
    char rkey[1008];
};

/* Where a batch takes effect. */
struct spml_batch_sink {
    const struct spml_segment *segments; /* SPML_MAX_SEGMENTS of them; unused ones are empty */
    spml_receiver *receiver;
    /* Both add at most SPML_BATCH_BYTES to the results: room to fill, or bytes that stay put. */
    void *(*reserve)(struct spml_batch_sink *sink, size_t bytes);
    void (*lend)(struct spml_batch_sink *sink, const void *data, size_t bytes);
    void (*pack_key)(struct spml_batch_sink *sink, int segment, struct spml_packed_key *key);
    const struct spml_access *unsettled; /* has writes under way */
};

/* Applies the records in order. At a bad one it stops, and returns what is wrong; else NULL. */
const char *spml_batch_apply(struct spml_batch_sink *sink, const void *batch, size_t bytes);

/* Whether the first record is a put or an atomic, of no more than a word and with no result. */
bool spml_batch_begins_with_word(const void *batch, size_t bytes);

/* Applies one put whose data came apart from its record. */
const char *spml_batch_apply_put(struct spml_batch_sink *sink, const struct spml_record *record,
                                 const void *data);

/* Waits until every put applied so far is in memory. */
void spml_batch_settle(struct spml_batch_sink *sink);

/* What spml_record_write takes for a record with so many `bytes`. */
BASE_INLINE size_t spml_record_size(size_t bytes)
{
    return SPML_HEAD_BYTES + (bytes < SPML_LENGTH_FOLLOWS ? 0 : sizeof(uint32_t));
}

/* Writes the start of a record, and returns where the rest goes. */
BASE_INLINE char *spml_record_write(char *out, struct spml_record record)
{
    uint64_t length = BASE_MIN(record.bytes, SPML_LENGTH_FOLLOWS);
    uint64_t head = record.kind | (uint64_t)record.op << SPML_HEAD_OP | length << SPML_HEAD_LENGTH |
                    (uint64_t)record.segment << SPML_HEAD_SEGMENT |
                    record.offset << SPML_HEAD_OFFSET;
    memcpy(out, &head, sizeof head);
    if (length == SPML_LENGTH_FOLLOWS)
        memcpy(out + sizeof head, &record.bytes, sizeof record.bytes);
    return out + spml_record_size(record.bytes);
}

/* What follows the head of an atomic. */
BASE_INLINE size_t spml_operand_bytes(enum spml_atomic_op op)
{
    return (op == SPML_COMPARE_SWAP ? 2 : 1) * sizeof(uint64_t);
}

static inline struct spml_record spml_record_for(enum spml_record_kind kind,
                                                 struct spml_target target, size_t bytes)
{
    return (struct spml_record){.kind = (uint8_t)kind,
                                .segment = (uint16_t)target.segment,
                                .bytes = (uint32_t)bytes,
                                .offset = target.offset};
}

/* Stores an atomic's value, from the low bits, in `width` bytes. */
static inline void spml_value_write(void *out, uint64_t value, size_t width)
{
    uint32_t narrow = (uint32_t)value;
    if (width == sizeof narrow)
        memcpy(out, &narrow, sizeof narrow);
    else
        memcpy(out, &value, sizeof value);
}

#endif
