/* Operations as UCX's own puts, gets and atomics. They are inline because the usual one should cost
 * little more than UCX does. Only a blocking one waits. Everything needs the worker's lock. */
#ifndef SPML_UCX_NATIVE_H
#define SPML_UCX_NATIVE_H

#include "rte/rte.h"
#include "spml/ucx/link.h"
#include "spml/ucx/progress.h"

/* UCX may hold even one word until the target has answered, so a short put sends a copy. */
enum { SPML_SHORT_BYTES = 256 };

/* How far a link has to get. */
struct spml_goal {
    uint64_t flushed, landed, message, fences;
};

/* What outlives the caller's stack. They come from a pool. */
struct spml_call {
    STAILQ_ENTRY(spml_call) next;
    struct spml_worker *worker;

    /* For UCX, which may read an operand and write a reply until it calls back. */
    uint64_t operand, reply; /* each has its bytes at the start */
    void *result;
    struct spml_atomic atomic;
    char data[SPML_SHORT_BYTES];

    /* For an operation that order.c holds back. An atomic uses only the transfer's target. */
    enum spml_call_kind { SPML_TRANSFER, SPML_ATOMIC, SPML_SIGNAL, SPML_FENCE } kind;
    struct spml_transfer transfer;
    struct spml_key key;
    struct spml_goal goal;
    bool has_goal;
};

/* native.c */
struct spml_call *spml_call_new(struct spml_worker *worker);
void spml_call_free(struct spml_call *call);
void spml_native_close(struct spml_worker *worker);

/* UCX's callbacks. The first frees a call, and the second counts down an atomic_uint, or NULL. */
void spml_call_done(void *request, ucs_status_t status, void *call);
void spml_request_done(void *request, ucs_status_t status, void *pending);

/* Starts a link's check: a flush, or a read of the peer's probe. */
void spml_native_check(struct spml_link *link);

/* Batches gain nothing over shared memory. */
BASE_INLINE bool spml_session_batches(const struct spml_link *link)
{
    return BASE_UNLIKELY(link->context->in_session) &&
           !(link->peer->pe == rte_job.pe || (rte_is_local(link->peer->pe) && !link->peer->on_nic));
}

/* A NIC's atomics and a CPU's do not exclude each other, so with the first there is no choice.
 *
 * In Debian 12's build of UCX 1.13, the shared-memory transports' fetching and, or and xor ignore
 * their operand. Those transports use the CPU's atomics, and so does the receiver of a batch. */
BASE_INLINE bool spml_atomic_is_native(const struct spml_link *link, enum spml_atomic_op op,
                                       bool fetches)
{
    bool fetches_bitwise = fetches && (op == SPML_AND || op == SPML_OR || op == SPML_XOR);
    return BASE_LIKELY(link->cpu_atomics && !spml_session_batches(link) &&
                       !(BASE_UNLIKELY(fetches_bitwise) && rte_is_local(link->peer->pe))) ||
           spml_setup.nic_atomics;
}

/* A call that stays in the pool unless it is taken. */
BASE_INLINE struct spml_call *spml_call_peek(struct spml_worker *worker)
{
    return BASE_LIKELY(worker->spare_calls) ? worker->spare_calls : spml_call_new(worker);
}

BASE_INLINE struct spml_call *spml_call_take(struct spml_worker *worker)
{
    struct spml_call *call = spml_call_peek(worker);
    worker->spare_calls = STAILQ_NEXT(call, next);
    return call;
}

/* UCX reads only the fields that the mask names, and clearing the rest would show in the time. */
BASE_INLINE void spml_params(ucp_request_param_t *params, uint32_t flags,
                             ucp_send_nbx_callback_t callback, void *argument)
{
    params->op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA |
                           UCP_OP_ATTR_FIELD_MEMORY_TYPE | flags;
    params->cb.send = callback;
    params->user_data = argument;
    params->memory_type = UCS_MEMORY_TYPE_HOST;
}

/* Whether UCX will call back. */
BASE_INLINE bool spml_is_pending(const struct spml_link *link, ucs_status_ptr_t request)
{
    if (BASE_LIKELY(!request))
        return false;
    if (UCS_PTR_IS_ERR(request))
        spml_peer_failed(link->peer->pe, UCS_PTR_STATUS(request));
    return UCS_PTR_IS_PTR(request);
}

/* Counts an operation that a quiet must wait for. */
BASE_INLINE void spml_count_posted(struct spml_link *link, bool writes)
{
    link->posted++;
    if (writes)
        link->last_write = link->posted;
    spml_link_mark_busy(link);
}

/* Puts the data of the call that spml_call_peek gave. The caller has counted it. */
BASE_INLINE void spml_native_copy(struct spml_link *link, ucp_rkey_h rkey, uint64_t address,
                                  struct spml_call *call, size_t bytes)
{
    ucp_request_param_t params;
    spml_params(&params, 0, spml_call_done, call);
    if (spml_is_pending(link,
                        ucp_put_nbx(link->endpoint, call->data, bytes, address, rkey, &params)))
        spml_call_take(link->worker)->result = NULL;
}

/* One block. `pending` counts it while the buffer is in use; NULL leaves that to a quiet. */
BASE_INLINE void spml_native_block(struct spml_link *link, ucp_rkey_h rkey, uint64_t address,
                                   char *buffer, size_t bytes, bool is_put, atomic_uint *pending)
{
    if (is_put && pending && bytes <= SPML_SHORT_BYTES) {
        struct spml_call *call = spml_call_peek(link->worker);
        spml_count_posted(link, true);
        spml_copy_block(call->data, buffer, bytes);
        spml_native_copy(link, rkey, address, call, bytes);
        return;
    }
    /* Without the flag, UCX picks zero-copy as if nobody waited for the acknowledgement. */
    ucp_request_param_t params;
    spml_params(&params, is_put && pending ? UCP_OP_ATTR_FLAG_FAST_CMPL : 0, spml_request_done,
                pending);
    if (is_put || !pending)
        spml_count_posted(link, is_put);
    ucp_ep_h endpoint = link->endpoint;
    ucs_status_ptr_t request = is_put
                                   ? ucp_put_nbx(endpoint, buffer, bytes, address, rkey, &params)
                                   : ucp_get_nbx(endpoint, buffer, bytes, address, rkey, &params);
    if (spml_is_pending(link, request) && pending)
        ++*pending;
}

/* For a compare-and-swap, UCX takes the comparand as the operand, and the new value in the reply.
 */
BASE_INLINE ucs_status_ptr_t spml_post_atomic(struct spml_link *link, struct spml_key key,
                                              size_t offset, const struct spml_atomic *atomic,
                                              uint64_t *operand, uint64_t *reply,
                                              ucp_request_param_t *params)
{
    static const ucp_atomic_op_t ops[] = {
        [SPML_FETCH] = UCP_ATOMIC_OP_ADD,
        [SPML_SWAP] = UCP_ATOMIC_OP_SWAP,
        [SPML_COMPARE_SWAP] = UCP_ATOMIC_OP_CSWAP,
        [SPML_ADD] = UCP_ATOMIC_OP_ADD,
        [SPML_AND] = UCP_ATOMIC_OP_AND,
        [SPML_OR] = UCP_ATOMIC_OP_OR,
        [SPML_XOR] = UCP_ATOMIC_OP_XOR,
    };
    if (atomic->op == SPML_COMPARE_SWAP) {
        spml_value_write(operand, atomic->compare, atomic->width);
        spml_value_write(reply, atomic->operand, atomic->width);
    } else {
        spml_value_write(operand, atomic->op == SPML_FETCH ? 0 : atomic->operand, atomic->width);
    }
    params->op_attr_mask |= UCP_OP_ATTR_FIELD_DATATYPE;
    params->datatype = ucp_dt_make_contig(atomic->width);
    params->reply_buffer = reply;
    return ucp_atomic_op_nbx(link->endpoint, ops[atomic->op], operand, 1, key.base + offset,
                             key.rkey, params);
}

BASE_INLINE void spml_native_atomic(struct spml_link *link, struct spml_key key, size_t offset,
                                    const struct spml_atomic *atomic, void *result, bool nbi)
{
    ucp_request_param_t params;
    if (result && !nbi) {
        atomic_uint pending = 1;
        uint64_t operand, reply;
        spml_params(&params, UCP_OP_ATTR_FIELD_REPLY_BUFFER, spml_request_done, &pending);
        if (spml_is_pending(link,
                            spml_post_atomic(link, key, offset, atomic, &operand, &reply, &params)))
            SPML_WAIT_UNTIL(link->worker, pending == 0);
        spml_copy_block(result, &reply, atomic->width);
        if (spml_setup.nic_atomics) /* a NIC may answer before its write has landed */
            spml_count_posted(link, true);
        return;
    }
    struct spml_call *call = spml_call_peek(link->worker);
    spml_count_posted(link, true);
    bool replies = result || atomic->op == SPML_SWAP || atomic->op == SPML_COMPARE_SWAP;
    spml_params(&params, replies ? UCP_OP_ATTR_FIELD_REPLY_BUFFER : 0, spml_call_done, call);
    if (spml_is_pending(link, spml_post_atomic(link, key, offset, atomic, &call->operand,
                                               &call->reply, &params))) {
        spml_call_take(link->worker)->result = result;
        call->atomic.width = atomic->width;
    } else if (result) {
        spml_copy_block(result, &call->reply, atomic->width);
    }
}

#endif
