/* The decoder of batches. It trusts nothing in them. */
#include "spml/ucx/batch.h"

_Static_assert((int)SPML_BATCH_BYTES <= (int)SPML_ACCESS_BYTES, "a record is one access");

static const char truncated[] = "a record is cut short";
static const char outside[] = "an access lies outside its segment";

struct reader {
    const char *next;
    size_t left;
};

/* The next `bytes` of the batch, or NULL if it has fewer. */
static const char *take(struct reader *in, size_t bytes)
{
    if (bytes > in->left)
        return NULL;
    in->next += bytes;
    in->left -= bytes;
    return in->next - bytes;
}

static bool take_into(struct reader *in, void *dest, size_t bytes)
{
    const char *source = take(in, bytes);
    if (source)
        memcpy(dest, source, bytes);
    return source != NULL;
}

/* The segment that holds every block of the access, or NULL. */
static const struct spml_segment *locate(const struct spml_batch_sink *sink,
                                         const struct spml_record *record,
                                         struct spml_record_blocks blocks)
{
    if (record->segment >= SPML_MAX_SEGMENTS)
        return NULL;
    const struct spml_segment *segment = &sink->segments[record->segment];
    if (!record->bytes || !blocks.count || record->bytes > segment->bytes)
        return NULL;
    uint64_t highest = segment->bytes - record->bytes, last;
    int64_t span;
    if (__builtin_mul_overflow(blocks.count - 1, blocks.stride, &span) ||
        __builtin_add_overflow(record->offset, span, &last))
        return NULL;
    return record->offset <= highest && last <= highest ? segment : NULL;
}

/* A word moves in one access, so that a waiting PE never sees half of it. memcpy may also store a
 * short run twice, which would undo what that PE wrote in between. Release pairs with the acquire
 * loads of the wait routines, and carries the records before this one. */
#define COPY_WORD(T)                                                                      \
    case sizeof(T): {                                                                     \
        T word;                                                                           \
        if ((uintptr_t)source % sizeof(T) == 0)                                           \
            word = atomic_load_explicit((const _Atomic T *)source, memory_order_acquire); \
        else                                                                              \
            memcpy(&word, source, sizeof word);                                           \
        if ((uintptr_t)dest % sizeof(T) == 0)                                             \
            atomic_store_explicit((_Atomic T *)dest, word, memory_order_release);         \
        else                                                                              \
            memcpy(dest, &word, sizeof word);                                             \
        break;                                                                            \
    }

/* isomer/sanitizers.h names this function. */
BASE_INLINE void spml_copy_for_peer(struct spml_blocks blocks)
{
    void *dest = blocks.dest;
    const void *source = blocks.source;
    switch (blocks.count == 1 ? blocks.block_bytes : 0) {
        COPY_WORD(uint8_t)
        COPY_WORD(uint16_t)
        COPY_WORD(uint32_t)
        COPY_WORD(uint64_t)
    default:
        atomic_thread_fence(memory_order_release); /* as for a word */
        spml_copy(&blocks);
    }
}

void spml_batch_settle(struct spml_batch_sink *sink)
{
    if (sink->unsettled) {
        sink->unsettled->settle();
        sink->unsettled = NULL;
    }
}

BASE_INLINE const char *put(struct spml_batch_sink *sink, const struct spml_record *record,
                            struct spml_record_blocks blocks, const char *data)
{
    const struct spml_segment *segment = locate(sink, record, blocks);
    if (!segment)
        return outside;
    if (sink->unsettled != segment->access)
        spml_batch_settle(sink);
    sink->unsettled = segment->access;

    char *first = (char *)segment->base + record->offset;
    if (BASE_UNLIKELY(segment->access)) {
        if (blocks.count * record->bytes > SPML_ACCESS_BYTES)
            return "a put is longer than a batch";
        segment->access->write(first, blocks.stride, data, blocks.count, record->bytes);
        return NULL;
    }
    spml_copy_for_peer((struct spml_blocks){first, data, record->bytes, blocks.count, blocks.stride,
                                            record->bytes});
    return NULL;
}

/* All the blocks of a strided get fit one message, and a long block goes in chunks. */
static const char *get(struct spml_batch_sink *sink, const struct spml_record *record,
                       struct spml_record_blocks blocks)
{
    const struct spml_segment *segment = locate(sink, record, blocks);
    if (!segment)
        return outside;
    for (size_t done = 0, chunk; done < record->bytes; done += chunk) {
        const char *source = (const char *)segment->base + record->offset + done;
        chunk = BASE_MIN(record->bytes - done, SPML_BATCH_BYTES);
        if (!segment->access && blocks.count == 1 && chunk >= SPML_BULK_BYTES) {
            sink->lend(sink, source, chunk);
            continue;
        }
        void *dest = sink->reserve(sink, blocks.count * chunk);
        if (segment->access)
            segment->access->read(dest, source, blocks.stride, blocks.count, chunk);
        else
            spml_copy_for_peer((struct spml_blocks){dest, source, chunk, blocks.count,
                                                    (ptrdiff_t)chunk, blocks.stride});
    }
    return NULL;
}

static const char *atomic(struct spml_batch_sink *sink, const struct spml_record *record,
                          struct reader *in)
{
    bool fetches = record->kind == SPML_RECORD_FETCH_ATOMIC;
    struct spml_atomic atomic = {.op = record->op, .width = record->bytes};
    if (!take_into(in, &atomic.operand, sizeof atomic.operand) ||
        (fetches && !take_into(in, &atomic.compare, sizeof atomic.compare)))
        return truncated;
    if (record->op > SPML_XOR || (atomic.width != 4 && atomic.width != 8))
        return "an atomic has an unknown operation or width";
    const struct spml_segment *segment = locate(sink, record, (struct spml_record_blocks){1, 0});
    if (!segment)
        return outside;
    char *word = (char *)segment->base + record->offset;
    if (segment->access || (uintptr_t)word & (atomic.width - 1))
        return "an atomic is misaligned or on device memory";

    uint64_t old = spml_apply_atomic(word, &atomic);
    if (fetches)
        spml_value_write(sink->reserve(sink, atomic.width), old, atomic.width);
    return NULL;
}

static const char *apply_blocks(struct spml_batch_sink *sink, const struct spml_record *record,
                                struct reader *in)
{
    struct spml_record_blocks blocks;
    size_t total;
    if (!take_into(in, &blocks, sizeof blocks))
        return truncated;
    if (__builtin_mul_overflow(blocks.count, record->bytes, &total) || total > SPML_BATCH_BYTES)
        return "a strided access is longer than a batch";
    if (record->kind == SPML_RECORD_GET_BLOCKS)
        return get(sink, record, blocks);
    const char *data = take(in, total);
    return data ? put(sink, record, blocks, data) : truncated;
}

static __attribute__((noinline)) const char *give_key(struct spml_batch_sink *sink, int segment)
{
    struct spml_packed_key key;
    if (segment != SPML_PROBE_SEGMENT &&
        (segment >= SPML_MAX_SEGMENTS || !sink->segments[segment].bytes))
        return "a key is asked for a segment that does not exist";
    sink->pack_key(sink, segment, &key);
    memcpy(sink->reserve(sink, sizeof key), &key, sizeof key);
    return NULL;
}

static const char *apply_record(struct spml_batch_sink *sink, struct reader *in)
{
    const struct spml_record_blocks one = {1, 0};
    struct spml_record record;
    const char *data;
    if (!take_into(in, &record, sizeof record))
        return truncated;
    if (record.kind != SPML_RECORD_PUT && record.kind != SPML_RECORD_PUT_BLOCKS)
        spml_batch_settle(sink);

    switch (record.kind) {
    case SPML_RECORD_PUT:
        data = take(in, record.bytes);
        return data ? put(sink, &record, one, data) : truncated;
    case SPML_RECORD_GET:
        return get(sink, &record, one);
    case SPML_RECORD_PUT_BLOCKS:
    case SPML_RECORD_GET_BLOCKS:
        return apply_blocks(sink, &record, in);
    case SPML_RECORD_ATOMIC:
    case SPML_RECORD_FETCH_ATOMIC:
        return atomic(sink, &record, in);
    case SPML_RECORD_MESSAGE:
        data = take(in, record.bytes);
        if (!data)
            return truncated;
        sink->receiver(data, record.bytes);
        return NULL;
    case SPML_RECORD_KEY:
        return give_key(sink, record.segment);
    default:
        return "a record is of an unknown kind";
    }
}

const char *spml_batch_apply(struct spml_batch_sink *sink, const void *batch, size_t bytes)
{
    struct reader in = {batch, bytes};
    const char *fault = NULL;
    while (in.left && !fault)
        fault = apply_record(sink, &in);
    return fault;
}

const char *spml_batch_apply_put(struct spml_batch_sink *sink, const struct spml_record *record,
                                 const void *data)
{
    return put(sink, record, (struct spml_record_blocks){1, 0}, data);
}
