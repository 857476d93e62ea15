/* Sends each operation by UCX's own or as a record, at once or after a fence. */
#include "rte/rte.h"
#include "spml/ucx/order.h"
#include "spml/ucx/pinning.h"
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
    if (BASE_UNLIKELY(link->flags.hurries))
        spml_flags_unlock(link);
    else
        spml_unlock(&link->worker->lock);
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

/* Queues a transfer behind the link's fence. Only one that can later be sent without waiting may be
 * queued. For any other this waits until the fence has passed, and returns false. */
static bool hold_transfer(struct spml_link *link, struct spml_key key,
                          const struct spml_transfer *transfer)
{
    const struct spml_blocks *blocks = &transfer->blocks;
    bool is_short = blocks->block_bytes <= SPML_SHORT_BYTES;
    if (blocks->count > 1 ||
        !(transfer->nbi ? key.rkey || is_short : transfer->is_put && is_short)) {
        spml_link_await_fences(link);
        return false;
    }
    struct spml_call *call = spml_call_take(link->worker);
    call->kind = SPML_TRANSFER;
    call->key = key;
    call->transfer = *transfer;
    if (!transfer->nbi)
        call->transfer.blocks.source = memcpy(call->data, blocks->source, blocks->block_bytes);
    spml_link_hold(link, call);
    return true;
}

static void post_blocks(struct spml_link *link, struct spml_key key,
                        const struct spml_transfer *transfer)
{
    ptrdiff_t count = (ptrdiff_t)transfer->blocks.count;
    atomic_uint pending = 0;
    for (ptrdiff_t i = 0; i < count; i++) {
        uint64_t offset = transfer->target.offset + (uint64_t)(i * spml_target_stride(transfer));
        spml_native_block(link, key.rkey, key.base + offset,
                          spml_local_buffer(transfer) + i * spml_local_stride(transfer),
                          transfer->blocks.block_bytes, transfer->is_put,
                          transfer->nbi ? NULL : &pending);
        spml_link_throttle(link);
        /* Between blocks this bounds those under way, and after the last it waits for all. */
        SPML_WAIT_UNTIL(link->worker, pending < (i + 1 < count ? SPML_FLUSH_EVERY : 1));
    }
}

void spml_transfer(struct spml_context *context, const struct spml_transfer *transfer)
{
    struct spml_link *link = lock_link(context, transfer->target.pe);
    struct spml_key key = key_for(link, transfer);
    if (!spml_link_is_fenced(link, key.rkey) || !hold_transfer(link, key, transfer)) {
        if (key.rkey)
            post_blocks(link, key, transfer);
        else if (transfer->blocks.count == 1 && transfer->is_put)
            spml_batched_put(link, transfer->target, transfer->blocks.source,
                             transfer->blocks.block_bytes, transfer->nbi);
        else
            spml_batched_transfer(link, transfer);
    }
    unlock_link(link);
}

BASE_INLINE bool leads_to(const struct spml_path *path, const struct spml_context *context, int pe,
                          int segment)
{
    return path->pe == pe && path->segment == segment && path->fences == context->fences;
}

/* Makes the path the first of the two ways. Returns false if the segment has no native path now. */
static __attribute__((noinline)) bool renew(struct spml_path ways[2], struct spml_context *context,
                                            int pe, int segment)
{
    struct spml_link *link = spml_table_find(&context->links, (uint32_t)pe);
    if (!link || !link->native || context->in_session || segment >= link->peer->key_count ||
        !link->peer->keys[segment].rkey || spml_link_is_fenced(link, true))
        return false;
    ways[1] = ways[0];
    ways[0] = (struct spml_path){pe, segment, context->fences, link, link->peer->keys[segment]};
    return true;
}

/* The usual native operation comes from the lock's owner, finds its link and key made, and has
 * nothing to follow or to wait for. Then this fills in its path, and returns with the lock held. */
BASE_INLINE bool lock_path(struct spml_context *context, struct spml_target target,
                           struct spml_locker *self, struct spml_path *path)
{
    struct spml_path *ways = context->paths[(unsigned)target.pe % SPML_PATH_PEERS];
    if (!spml_lock_as_owner(&context->worker->lock, self))
        return false;
    const struct spml_path *way = ways;
    if (BASE_UNLIKELY(!leads_to(way, context, target.pe, target.segment)) &&
        !leads_to(++way, context, target.pe, target.segment))
        way = renew(ways, context, target.pe, target.segment) ? ways : NULL;
    if (BASE_LIKELY(way && !spml_link_needs_throttle(way->link))) {
        *path = *way;
        return true;
    }
    spml_unlock_as_owner(self);
    return false;
}

static __attribute__((noinline)) void
route_put_word(struct spml_context *context, struct spml_target dest, uint64_t word, unsigned width)
{
    spml_transfer(context,
                  &(struct spml_transfer){spml_one_block(NULL, &word, width), dest, true, false});
}

static __attribute__((noinline)) void native_put_word(struct spml_context *context,
                                                      struct spml_target dest, uint64_t word,
                                                      unsigned width)
{
    struct spml_locker *self = spml_self;
    struct spml_path path;
    if (!lock_path(context, dest, self, &path)) {
        route_put_word(context, dest, word, width);
        return;
    }
    struct spml_call *call = spml_call_peek(context->worker);
    spml_count_posted(path.link, true);
    memcpy(call->data, &word, sizeof word);
    spml_native_copy(path.link, path.key.rkey, path.key.base + dest.offset, call, width);
    spml_unlock_as_owner(self);
}

void spml_put_word(struct spml_context *context, struct spml_target dest, uint64_t word,
                   unsigned width)
{
    if (context->has_native_links)
        native_put_word(context, dest, word, width);
    else
        route_put_word(context, dest, word, width);
}

static __attribute__((noinline)) void route_get_word(struct spml_context *context,
                                                     struct spml_target source, void *dest,
                                                     unsigned width, bool nbi)
{
    spml_transfer(context,
                  &(struct spml_transfer){spml_one_block(dest, NULL, width), source, false, nbi});
}

static __attribute__((noinline)) void native_get_word(struct spml_context *context,
                                                      struct spml_target source, void *dest,
                                                      unsigned width, bool nbi)
{
    struct spml_locker *self = spml_self;
    struct spml_path path;
    if (!lock_path(context, source, self, &path)) {
        route_get_word(context, source, dest, width, nbi);
        return;
    }
    atomic_uint pending = 0;
    spml_native_block(path.link, path.key.rkey, path.key.base + source.offset, dest, width, false,
                      nbi ? NULL : &pending);
    spml_unlock_as_owner(self);
    SPML_WAIT_UNLOCKED(context->worker, pending == 0);
}

/* quick.h takes addresses. The public routines try it themselves, so the calls below serve the
 * reads that shmemx_forall has made non-blocking. */
BASE_INLINE const char *address_of(struct spml_target target)
{
    return (const char *)spml_segments[target.segment].base + target.offset;
}

void spml_get_word(struct spml_context *context, struct spml_target source, void *dest,
                   unsigned width, bool nbi)
{
    if (context->has_native_links)
        native_get_word(context, source, dest, width, nbi);
    else if (!nbi || !spml_quick_get(context, source.pe, dest, address_of(source), width))
        route_get_word(context, source, dest, width, nbi);
}

/* A NIC's atomics and a CPU's do not exclude each other, so with the first there is no choice.
 *
 * In Debian 12's build of UCX 1.13, the shared-memory transports' fetching and, or and xor ignore
 * their operand. Those transports use the CPU's atomics, and so does the receiver of a batch. */
BASE_INLINE bool is_for_ucx(const struct spml_link *link, const struct spml_atomic *atomic,
                            bool fetches)
{
    bool bitwise = atomic->op == SPML_AND || atomic->op == SPML_OR || atomic->op == SPML_XOR;
    return spml_setup.nic_atomics || (link->cpu_atomics && !session_batches(link) &&
                                      !(fetches && bitwise && rte_is_local(link->peer->pe)));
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
    struct spml_key key =
        is_for_ucx(link, atomic, result) ? spml_key(link, target.segment) : no_key;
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

static __attribute__((noinline)) void native_atomic(struct spml_context *context,
                                                    struct spml_target target,
                                                    const struct spml_atomic *atomic, void *result,
                                                    bool nbi)
{
    struct spml_locker *self = spml_self;
    struct spml_path path;
    if (!lock_path(context, target, self, &path)) {
        route_atomic(context, target, atomic, result, nbi);
    } else if (is_for_ucx(path.link, atomic, result)) {
        spml_native_atomic(path.link, path.key, target.offset, atomic, result, nbi);
        if (result) /* a wait may have changed how the lock is held */
            spml_unlock(&context->worker->lock);
        else
            spml_unlock_as_owner(self);
    } else {
        spml_unlock_as_owner(self);
        route_atomic(context, target, atomic, result, nbi);
    }
}

void spml_atomic(struct spml_context *context, struct spml_target target,
                 const struct spml_atomic *atomic, void *result, bool nbi)
{
    if (context->has_native_links)
        native_atomic(context, target, atomic, result, nbi);
    else if (!nbi || !spml_quick_atomic(context, target.pe, address_of(target), *atomic, result))
        route_atomic(context, target, atomic, result, nbi);
}

void spml_signal(struct spml_context *context, struct spml_target target,
                 const struct spml_atomic *atomic)
{
    struct spml_link *link = lock_link(context, target.pe);
    struct spml_key key = is_for_ucx(link, atomic, false) ? spml_key(link, target.segment) : no_key;
    if (spml_link_is_fenced(link, key.rkey) || !spml_link_signal_may_go(link, key.rkey))
        hold_atomic(link, SPML_SIGNAL, key, target, atomic, NULL);
    else if (key.rkey)
        spml_native_atomic(link, key, target.offset, atomic, NULL, false);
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
