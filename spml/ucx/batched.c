/* Operations as records in batches. */
#include <sched.h>

#include "spml/ucx/link.h"
#include "spml/ucx/progress.h"

enum {
    /* A sender waits while a peer lags by this much, which bounds the memory of both. */
    MAX_UNSENT = 16,
    MAX_RESULTS_COST = 2 << 20,
    MAX_BATCH_RESULTS_COST = MAX_RESULTS_COST / 2,
    MAX_OPEN_BATCHES = 256,
    /* The most data in one record, and in one request for contiguous data. */
    RECORD_DATA_BYTES =
        SPML_BATCH_BYTES - sizeof(struct spml_record) - sizeof(struct spml_record_blocks),
    GET_BYTES = 16 * SPML_BATCH_BYTES,
};
_Static_assert((int)SPML_MAX_MESSAGE <= (int)RECORD_DATA_BYTES, "a message is one record");

/* Each batch costs a system call, so the more are open, the longer they may wait to fill. */
#define AGE_NS (150 * BASE_US)
#define AGE_PER_BATCH_NS (50 * BASE_US)
#define LONGEST_AGE_NS (4 * BASE_MS)

static TAILQ_HEAD(, spml_link) open_links = TAILQ_HEAD_INITIALIZER(open_links);
static unsigned open_count, overdue_count;
static uint64_t aging_since_ns; /* when the thread first saw open batches, or 0 */

/* It is held for a few stores, and taken after spml_lock. */
static void lock_context(struct spml_context *context)
{
    /* Acquire pairs with the release in unlock_context. */
    while (BASE_UNLIKELY(atomic_exchange_explicit(&context->locked, true, memory_order_acquire)))
        sched_yield();
}

static void unlock_context(struct spml_context *context)
{
    atomic_store_explicit(&context->locked, false, memory_order_release);
}

static bool lags(const struct spml_peer *peer)
{
    return peer->unsent >= MAX_UNSENT || peer->results_cost >= MAX_RESULTS_COST;
}

/* Takes spml_lock, at a time when the peer can be sent more. */
static void lock_with_room(struct spml_peer *peer)
{
    for (spml_lock(); lags(peer); spml_lock()) {
        spml_unlock();
        SPML_WAIT_UNTIL(!lags(peer));
    }
}

static void post(struct spml_link *link, struct spml_message *message)
{
    spml_link_mark_busy(link);
    link->last_message = spml_stream_post(link->peer, message);
    if (message->envelope.wants_answer)
        link->last_answered = link->last_message;
    spml_stream_flush();
}

static void ship(struct spml_link *link, bool wants_answer)
{
    struct spml_message *batch = link->batch;
    lock_context(link->context);
    link->batch = NULL;
    unlock_context(link->context);

    TAILQ_REMOVE(&open_links, link, among_open);
    if (--open_count == 0)
        aging_since_ns = 0;
    overdue_count -= link->overdue;
    link->overdue = false;
    batch->envelope.wants_answer = wants_answer || link->batch_results_cost;
    STAILQ_CONCAT(&link->peer->results, &link->batch_results);
    link->peer->results_cost += link->batch_results_cost;
    link->batch_results_cost = 0;
    post(link, batch);
}

bool spml_batches_ship(void)
{
    unsigned were_open = open_count;
    for (struct spml_link *link = TAILQ_FIRST(&open_links), *next; link; link = next) {
        next = TAILQ_NEXT(link, among_open);
        if (!lags(link->peer)) {
            ship(link, false);
        } else if (!link->overdue) {
            link->overdue = true;
            overdue_count++;
        }
    }
    return open_count != were_open;
}

void spml_batches_ship_overdue(void)
{
    for (struct spml_link *link = TAILQ_FIRST(&open_links), *next; link && overdue_count;
         link = next) {
        next = TAILQ_NEXT(link, among_open);
        if (link->overdue && !lags(link->peer))
            ship(link, false);
    }
}

uint64_t spml_batches_ship_aged(void)
{
    if (!open_count)
        return 0;
    uint64_t now = base_now_ns();
    uint64_t age = BASE_MIN(AGE_NS + open_count * AGE_PER_BATCH_NS, LONGEST_AGE_NS);
    if (!aging_since_ns)
        aging_since_ns = now;
    if (now - aging_since_ns < age)
        return age - (now - aging_since_ns);
    spml_batches_ship();
    aging_since_ns = 0;
    return age;
}

uint64_t spml_batch_complete(struct spml_link *link)
{
    if (link->batch) {
        ship(link, true);
    } else if (link->last_message > BASE_MAX(link->last_answered, link->peer->acknowledged)) {
        struct spml_message *empty = spml_message_new(SPML_MESSAGE_BATCH);
        empty->envelope.wants_answer = true;
        post(link, empty);
    }
    return link->last_message;
}

bool spml_batch_only_writes(struct spml_link *link)
{
    lock_context(link->context);
    bool reads = link->batch_results_cost || link->peer->results_cost;
    unlock_context(link->context);
    return !reads && (link->batch || link->last_message > link->peer->acknowledged);
}

static bool has_room(const struct spml_link *link, size_t bytes)
{
    return link->batch && bytes <= SPML_BATCH_BYTES - link->batch->bytes &&
           link->batch_results_cost < MAX_BATCH_RESULTS_COST;
}

/* Sends the full batch, if there is one, and returns with an empty one and the context's lock. */
static __attribute__((noinline)) void open_batch(struct spml_link *link)
{
    lock_with_room(link->peer);
    if (link->batch) {
        ship(link, false);
        spml_drive(); /* a PE that only sends still serves the others */
    }
    if (open_count >= MAX_OPEN_BATCHES)
        spml_batches_ship();
    spml_link_mark_busy(link);
    TAILQ_INSERT_TAIL(&open_links, link, among_open);
    open_count++;
    lock_context(link->context);
    link->batch = spml_message_new(SPML_MESSAGE_BATCH);
    spml_unlock();
}

/* Adds a record to the link's batch, and returns room for the `bytes` that follow it. The caller
 * fills that, then unlocks the context. */
BASE_INLINE char *begin_record(struct spml_link *link, struct spml_record record, size_t bytes)
{
    lock_context(link->context);
    if (BASE_UNLIKELY(!has_room(link, sizeof record + bytes))) {
        unlock_context(link->context);
        open_batch(link);
    }
    char *out = link->batch->space + link->batch->bytes;
    link->batch->bytes += sizeof record + bytes;
    return spml_record_write(out, record);
}

/* Adds a record that has a result. */
static void ask(struct spml_link *link, struct spml_record record, const void *rest, size_t bytes,
                struct spml_result place)
{
    struct spml_result *result = base_realloc(NULL, 1, sizeof *result);
    *result = place;
    memcpy(begin_record(link, record, bytes), rest, bytes);
    STAILQ_INSERT_TAIL(&link->batch_results, result, next);
    link->batch_results_cost += spml_result_cost(result);
    unlock_context(link->context);
}

static void await_results(struct spml_link *link)
{
    spml_lock();
    uint64_t message = spml_batch_complete(link);
    spml_unlock();
    SPML_WAIT_UNTIL(link->peer->acknowledged >= message);
}

static struct spml_target moved(struct spml_target target, ptrdiff_t bytes)
{
    target.offset += (size_t)bytes;
    return target;
}

/* Sends the data from where it lies. With `answered`, a quiet that follows needs no message. */
static void put_bulk(struct spml_link *link, struct spml_target dest, const char *source,
                     size_t bytes, atomic_uint *pending, bool answered)
{
    for (size_t done = 0, chunk; done < bytes; done += chunk) {
        chunk = BASE_MIN(bytes - done, SPML_BATCH_BYTES);
        lock_with_room(link->peer);
        if (link->batch)
            ship(link, false);
        struct spml_message *message = spml_message_new(SPML_MESSAGE_PUT);
        message->envelope.put =
            spml_record_for(SPML_RECORD_PUT, moved(dest, (ptrdiff_t)done), chunk);
        message->envelope.wants_answer = answered && done + chunk == bytes;
        message->data = source + done;
        message->bytes = chunk;
        message->pending = pending;
        post(link, message);
        spml_unlock();
    }
}

void spml_batched_put(struct spml_link *link, struct spml_target dest, const void *source,
                      size_t bytes, bool nbi)
{
    if (BASE_UNLIKELY(bytes >= SPML_BULK_BYTES)) {
        atomic_uint pending = 0;
        put_bulk(link, dest, source, bytes, nbi ? spml_link_requests(link) : &pending, !nbi);
        SPML_WAIT_UNTIL(pending == 0);
        return;
    }
    char *out = begin_record(link, spml_record_for(SPML_RECORD_PUT, dest, bytes), bytes);
    if (bytes == sizeof(uint64_t)) /* the usual size needs no call */
        memcpy(out, source, sizeof(uint64_t));
    else
        memcpy(out, source, bytes);
    unlock_context(link->context);
}

static void get_contiguous(struct spml_link *link, char *dest, struct spml_target source,
                           size_t bytes)
{
    for (size_t done = 0, chunk; done < bytes; done += chunk) {
        chunk = BASE_MIN(bytes - done, GET_BYTES);
        ask(link, spml_record_for(SPML_RECORD_GET, moved(source, (ptrdiff_t)done), chunk), "", 0,
            (struct spml_result){.dest = dest + done, .count = 1, .block_bytes = chunk});
    }
}

/* One record for `count` of the transfer's blocks, which are packed on their way. */
static void add_blocks(struct spml_link *link, const struct spml_transfer *transfer,
                       struct spml_target target, char *local, size_t count)
{
    size_t block = transfer->blocks.block_bytes;
    struct spml_record_blocks blocks = {count, spml_target_stride(transfer)};
    if (!transfer->is_put) {
        ask(link, spml_record_for(SPML_RECORD_GET_BLOCKS, target, block), &blocks, sizeof blocks,
            (struct spml_result){.dest = local, spml_local_stride(transfer), count, block});
        return;
    }
    char *out = begin_record(link, spml_record_for(SPML_RECORD_PUT_BLOCKS, target, block),
                             sizeof blocks + count * block);
    memcpy(out, &blocks, sizeof blocks);
    spml_copy(&(struct spml_blocks){out + sizeof blocks, local, block, count, (ptrdiff_t)block,
                                    spml_local_stride(transfer)});
    unlock_context(link->context);
}

void spml_batched_transfer(struct spml_link *link, const struct spml_transfer *transfer)
{
    size_t block = transfer->blocks.block_bytes, all = transfer->blocks.count;
    for (size_t done = 0, count; done < all; done += count) {
        struct spml_target target =
            moved(transfer->target, (ptrdiff_t)done * spml_target_stride(transfer));
        char *local = spml_local_buffer(transfer) + (ptrdiff_t)done * spml_local_stride(transfer);
        count = all == 1 || block >= SPML_BULK_BYTES
                    ? 1
                    : BASE_MIN(all - done, RECORD_DATA_BYTES / block);
        if (count > 1)
            add_blocks(link, transfer, target, local, count);
        else if (transfer->is_put)
            spml_batched_put(link, target, local, block, transfer->nbi);
        else
            get_contiguous(link, local, target, block);
    }
    if (!transfer->is_put && !transfer->nbi)
        await_results(link);
}

void spml_batched_atomic(struct spml_link *link, struct spml_target target,
                         const struct spml_atomic *atomic, void *result, bool nbi)
{
    bool fetches = result || atomic->op == SPML_COMPARE_SWAP;
    struct spml_record record = spml_record_for(
        fetches ? SPML_RECORD_FETCH_ATOMIC : SPML_RECORD_ATOMIC, target, atomic->width);
    record.op = (uint8_t)atomic->op;
    if (!fetches) {
        memcpy(begin_record(link, record, sizeof(uint64_t)), &atomic->operand, sizeof(uint64_t));
        unlock_context(link->context);
        return;
    }
    static uint64_t discarded; /* written only under spml_lock */
    uint64_t values[] = {atomic->operand, atomic->compare};
    ask(link, record, values, sizeof values,
        (struct spml_result){
            .dest = result ? result : &discarded, .count = 1, .block_bytes = atomic->width});
    if (result && !nbi)
        await_results(link);
}

void spml_batched_send(struct spml_link *link, const void *header, size_t header_bytes,
                       const void *data, size_t data_bytes)
{
    size_t bytes = header_bytes + data_bytes;
    struct spml_record record = {.kind = SPML_RECORD_MESSAGE, .bytes = (uint32_t)bytes};
    char *out = begin_record(link, record, bytes);
    if (header_bytes)
        memcpy(out, header, header_bytes);
    if (data_bytes)
        memcpy(out + header_bytes, data, data_bytes);
    unlock_context(link->context);

    spml_lock();
    if (link->batch)
        ship(link, false);
    spml_unlock();
}
