/* Sends each operation by UCX's own or as a record, at once or after a fence. */
#include "rte/rte.h"
#include "spml/ucx/order.h"
#include "spml/ucx/pinning.h"
#include "spml/ucx/quick.h"
#include "spml/ucx/segments.h"

/* In a session, transfers up to this size are batched. Larger ones fill a packet by themselves. */
enum { SESSION_BYTES = 1024 };

static const struct spml_key no_key;

BASE_INLINE struct spml_link *lock_link(struct spml_context *context, int pe)
{
    spml_lock(&context->worker->lock);
    struct spml_link *link = spml_table_find(&context->links, (uint32_t)pe);
    return BASE_LIKELY(link) ? link : spml_link_create(context, pe);
}

/* Ends an operation. */
BASE_INLINE void unlock_link(struct spml_link *link)
{
    struct spml_worker *worker = link->worker;
    bool hurried = BASE_UNLIKELY(link->hurries_left) && spml_batch_hurry(link);
    spml_unlock(&worker->lock);
    if (hurried)
        spml_progress_hand_over(worker);
}

/* Batches gain nothing over shared memory. */
BASE_INLINE bool session_batches(const struct spml_link *link)
{
    return BASE_UNLIKELY(link->context->in_session) &&
           !(link->peer->pe == rte_job.pe || (rte_is_local(link->peer->pe) && !link->peer->on_nic));
}

static bool ucx_can_use_buffer(const struct spml_transfer *transfer)
{
    const struct spml_blocks *blocks = &transfer->blocks;
    size_t span = (blocks->count - 1) * (size_t)spml_local_stride(transfer) + blocks->block_bytes;
    return spml_ucx_can_use(spml_local_buffer(transfer), span, blocks->block_bytes);
}

BASE_INLINE struct spml_key key_for(struct spml_link *link, const struct spml_transfer *transfer)
{
    size_t bytes = transfer->blocks.block_bytes;
    if (!link->native ||
        (session_batches(link) && bytes <= SESSION_BYTES && (transfer->is_put || transfer->nbi)) ||
        (bytes > SPML_SHORT_BYTES && !ucx_can_use_buffer(transfer)))
        return no_key;
    return spml_key(link, transfer->target.segment);
}

/* Returns false, once the fence has passed, for a transfer that would have to wait anyway. */
static __attribute__((noinline)) bool hold_transfer(struct spml_link *link, struct spml_key key,
                                                    struct spml_transfer transfer)
{
    const struct spml_blocks *blocks = &transfer.blocks;
    bool is_short = blocks->block_bytes <= SPML_SHORT_BYTES;
    if (blocks->count > 1 || !(transfer.nbi ? key.rkey || is_short : transfer.is_put && is_short)) {
        spml_link_await_fences(link);
        return false;
    }
    struct spml_call *call = spml_call_take(link->worker);
    call->kind = SPML_TRANSFER;
    call->key = key;
    call->transfer = transfer;
    if (!transfer.nbi)
        call->transfer.blocks.source = memcpy(call->data, blocks->source, blocks->block_bytes);
    spml_link_hold(link, call);
    return true;
}

BASE_INLINE void post_blocks(struct spml_link *link, struct spml_key key,
                             const struct spml_transfer *transfer, ptrdiff_t count)
{
    atomic_uint pending = 0;
    for (ptrdiff_t i = 0; i < count; i++) {
        uint64_t offset = transfer->target.offset + (uint64_t)(i * spml_target_stride(transfer));
        spml_native_block(link, key.rkey, key.base + offset,
                          spml_local_buffer(transfer) + i * spml_local_stride(transfer),
                          transfer->blocks.block_bytes, transfer->is_put,
                          transfer->nbi ? NULL : &pending);
        spml_link_throttle(link);
        SPML_WAIT_UNTIL(link->worker, pending < (i + 1 < count ? SPML_FLUSH_EVERY : 1));
    }
}

static __attribute__((noinline)) void post_strided(struct spml_link *link, struct spml_key key,
                                                   const struct spml_transfer *transfer)
{
    post_blocks(link, key, transfer, (ptrdiff_t)transfer->blocks.count);
}

BASE_INLINE void route(struct spml_context *context, const struct spml_transfer *transfer)
{
    struct spml_link *link = lock_link(context, transfer->target.pe);
    struct spml_key key = key_for(link, transfer);
    if (!spml_link_is_fenced(link, key.rkey) || !hold_transfer(link, key, *transfer)) {
        if (transfer->blocks.count > 1 && key.rkey)
            post_strided(link, key, transfer);
        else if (key.rkey)
            post_blocks(link, key, transfer, 1);
        else if (transfer->blocks.count == 1 && transfer->is_put)
            spml_batched_put(link, transfer->target, transfer->blocks.source,
                             transfer->blocks.block_bytes, transfer->nbi);
        else
            spml_batched_transfer(link, transfer);
    }
    unlock_link(link);
}

/* The routing is out of line, so that the quick operations need no stack frame. */
static __attribute__((noinline)) void route_transfer(struct spml_context *context,
                                                     const struct spml_transfer *transfer)
{
    route(context, transfer);
}

BASE_INLINE bool quick_transfer(struct spml_context *context, const struct spml_transfer *transfer)
{
    const struct spml_blocks *blocks = &transfer->blocks;
    uint64_t word;
    if (blocks->count > 1 || blocks->block_bytes > sizeof word ||
        spml_segments[transfer->target.segment].access)
        return false;
    if (!transfer->is_put)
        return transfer->nbi &&
               spml_quick_get(context, blocks->dest, transfer->target, blocks->block_bytes);
    if (blocks->block_bytes != sizeof word)
        return false;
    memcpy(&word, blocks->source, sizeof word);
    return spml_quick_put(context, transfer->target, word, sizeof word);
}

void spml_transfer(struct spml_context *context, const struct spml_transfer *transfer)
{
    if (!quick_transfer(context, transfer))
        route_transfer(context, transfer);
}

/* The compiler leaves only what applies to one word. */
static __attribute__((noinline)) void
route_word(struct spml_context *context, struct spml_target dest, uint64_t word, unsigned width)
{
    route(context,
          &(struct spml_transfer){spml_one_block(NULL, &word, BASE_MIN(width, sizeof word)), dest,
                                  true, false});
}

void spml_put_word(struct spml_context *context, struct spml_target dest, uint64_t word,
                   unsigned width)
{
    if (!spml_quick_put(context, dest, word, width))
        route_word(context, dest, word, width);
}

/* A NIC's atomics and a CPU's do not exclude each other, so with the first there is no choice.
 *
 * In Debian 12's build of UCX 1.13, the shared-memory transports' fetching and, or and xor ignore
 * their operand. Those transports use the CPU's atomics, and so does the receiver of a batch. */
BASE_INLINE struct spml_key atomic_key(struct spml_link *link, int segment,
                                       const struct spml_atomic *atomic, bool fetches)
{
    bool bitwise = atomic->op == SPML_AND || atomic->op == SPML_OR || atomic->op == SPML_XOR;
    if (spml_setup.nic_atomics || (link->cpu_atomics && !session_batches(link) &&
                                   !(fetches && bitwise && rte_is_local(link->peer->pe))))
        return spml_key(link, segment);
    return no_key;
}

static void hold_atomic(struct spml_link *link, enum spml_call_kind kind, struct spml_key key,
                        struct spml_target target, const struct spml_atomic *atomic, void *result)
{
    struct spml_call *call = spml_call_take(link->worker);
    call->kind = kind;
    call->key = key;
    call->transfer.target = target;
    call->atomic = *atomic;
    call->result = result;
    spml_link_hold(link, call);
}

static __attribute__((noinline)) void route_atomic(struct spml_context *context,
                                                   struct spml_target target,
                                                   const struct spml_atomic *atomic, void *result,
                                                   bool nbi)
{
    struct spml_link *link = lock_link(context, target.pe);
    struct spml_key key = atomic_key(link, target.segment, atomic, result);
    bool fenced = spml_link_is_fenced(link, key.rkey);
    if (fenced && (nbi || !result)) {
        hold_atomic(link, SPML_ATOMIC, key, target, atomic, result);
    } else {
        if (fenced)
            spml_link_await_fences(link);
        if (key.rkey) {
            spml_native_atomic(link, key, target.offset, atomic, result, nbi);
            spml_link_throttle(link);
        } else {
            spml_batched_atomic(link, target, atomic, result, nbi);
        }
    }
    unlock_link(link);
}

void spml_atomic(struct spml_context *context, struct spml_target target,
                 const struct spml_atomic *atomic, void *result, bool nbi)
{
    if ((result && !nbi) || !spml_quick_atomic(context, target, *atomic, result))
        route_atomic(context, target, atomic, result, nbi);
}

void spml_signal(struct spml_context *context, struct spml_target target,
                 const struct spml_atomic *atomic)
{
    struct spml_link *link = lock_link(context, target.pe);
    struct spml_key key = atomic_key(link, target.segment, atomic, false);
    if (spml_link_is_fenced(link, key.rkey) || key.rkey || link->held_count ||
        link->flushed != link->posted)
        hold_atomic(link, SPML_SIGNAL, key, target, atomic, NULL);
    else
        spml_batched_atomic(link, target, atomic, NULL, false);
    spml_unlock(&link->worker->lock);
}

void spml_send(struct spml_context *context, int pe, const void *header, size_t header_bytes,
               const void *data, size_t data_bytes)
{
    struct spml_link *link = lock_link(context, pe);
    if (spml_link_is_fenced(link, false))
        spml_link_await_fences(link);
    spml_batched_send(link, header, header_bytes, data, data_bytes);
    spml_unlock(&link->worker->lock);
}
