/* A link is what one context has to do with one peer. It is made at first use.
 *
 * A batched link sends everything down the peer's stream, which keeps it in order, so a fence has
 * nothing to do there. A native link posts UCX's own operations. It uses the stream only for
 * messages, keys, device memory and a few atomics, and a fence on it is a quiet. */
#ifndef SPML_UCX_LINK_H
#define SPML_UCX_LINK_H

#include "spml/ucx/stream.h"

/* All of it needs spml_lock, unless it says otherwise. */
struct spml_link {
    struct spml_context *context; /* these three never change */
    struct spml_peer *peer;
    bool native;

    bool busy; /* a quiet may have something to wait for */
    LIST_ENTRY(spml_link) among_busy;
    /* The requests of non-blocking operations that UCX has not completed. New ones count in one
     * half, so that a quiet can see the other reach zero while other threads keep posting. */
    atomic_uint requests[2];
    atomic_bool newer_half; /* needs no lock, and orders nothing */

    /* The open batch. Adding to it needs only the context's lock; replacing it needs both. */
    struct spml_message *batch;
    struct spml_results batch_results;
    size_t batch_results_cost;
    TAILQ_ENTRY(spml_link) among_open;
    bool overdue; /* it would have left, but the peer lagged */

    uint64_t last_message;    /* the number of this link's last one in the stream */
    uint64_t last_answered;   /* of the last one that the peer will answer */
    uint64_t posted, flushed; /* counts of native operations that need a flush */
};

struct spml_context {
    atomic_bool locked;
    _Atomic(_Atomic(struct spml_link *) *) links; /* by PE */
    atomic_bool has_native_links;
    int rail; /* chosen with the first native link */
    LIST_HEAD(, spml_link) busy;
    size_t busy_count;
};

/* context.c */
struct spml_context *spml_context_create(bool private_use);
void spml_context_destroy(struct spml_context *context);
bool spml_route_is_native(int pe);
struct spml_link *spml_link_create(struct spml_context *context, int pe);
void spml_link_mark_busy(struct spml_link *link); /* needs spml_lock */
void spml_fence(struct spml_context *context, int pe);
void spml_quiet(struct spml_context *context, int pe);
bool spml_quiet_before(struct spml_context *context, int pe);

/* The link, if it has been made. Acquire pairs with the stores in spml_link_create. */
static inline struct spml_link *spml_link_find(struct spml_context *context, int pe)
{
    _Atomic(struct spml_link *) *links =
        atomic_load_explicit(&context->links, memory_order_acquire);
    return links ? atomic_load_explicit(&links[pe], memory_order_acquire) : NULL;
}

static inline struct spml_link *spml_link(struct spml_context *context, int pe)
{
    struct spml_link *link = spml_link_find(context, pe);
    return BASE_LIKELY(link) ? link : spml_link_create(context, pe);
}

static inline atomic_uint *spml_link_requests(struct spml_link *link)
{
    return &link->requests[atomic_load_explicit(&link->newer_half, memory_order_relaxed)];
}

/* The operations of spml.h, as batches (batched.c) and as UCX's own (native.c). */
void spml_batched_put(struct spml_link *link, struct spml_target dest, const void *source,
                      size_t bytes, bool nbi);
void spml_batched_transfer(struct spml_link *link, const struct spml_transfer *transfer);
void spml_batched_atomic(struct spml_link *link, struct spml_target target,
                         const struct spml_atomic *atomic, void *result, bool nbi);
void spml_batched_send(struct spml_link *link, const void *header, size_t header_bytes,
                       const void *data, size_t data_bytes);

void spml_native_transfer(struct spml_link *link, const struct spml_transfer *transfer);
void spml_native_atomic(struct spml_link *link, struct spml_target target,
                        const struct spml_atomic *atomic, void *result, bool nbi);

/* The rest need spml_lock. */

/* Starts a flush of the link's native operations, which *pending counts until it is done. */
void spml_native_flush(struct spml_link *link, atomic_uint *pending);

/* Sends the link's batch, has the peer answer, and returns the number to be acknowledged. */
uint64_t spml_batch_complete(struct spml_link *link);

/* Whether the link has records under way, and no result is owed. A peer may read the data of a
 * result after it has applied later records. */
bool spml_batch_only_writes(struct spml_link *link);

/* Sends the open batches of all contexts, but for peers that lag. Returns whether any left. */
bool spml_batches_ship(void);

/* Sends those that a lagging peer held back, if it has caught up. */
void spml_batches_ship_overdue(void);

/* Sends all that have waited long enough. Returns when to call again, or 0 if none is open. */
uint64_t spml_batches_ship_aged(void);

#endif
