/* Operations as UCX's own puts, gets and atomics. */
#include <stdlib.h>

#include "spml/ucx/progress.h"
#include "spml/ucx/segments.h"

/* UCX queues without limit, so a link is flushed after this many operations. */
enum { MAX_UNFLUSHED = 2048 };

/* UCX may hold even one word until the target has answered, so short blocking puts use a copy. */
enum { MAX_COPIED_BYTES = 256 };

static void counted(void *request, ucs_status_t status, void *pending)
{
    if (status != UCS_OK)
        spml_peer_failed(-1, status);
    --*(atomic_uint *)pending;
    ucp_request_free(request);
}

static ucp_request_param_t request_params(ucp_send_nbx_callback_t callback, void *argument)
{
    return (ucp_request_param_t){
        .op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA |
                        UCP_OP_ATTR_FIELD_MEMORY_TYPE,
        .cb.send = callback,
        .user_data = argument,
        .memory_type = UCS_MEMORY_TYPE_HOST,
    };
}

/* Counts the request in *pending, and returns true, unless it is complete already. */
static bool track(const struct spml_link *link, ucs_status_ptr_t request, atomic_uint *pending)
{
    if (UCS_PTR_IS_ERR(request))
        spml_peer_failed(link->peer->pe, UCS_PTR_STATUS(request));
    if (request)
        ++*pending;
    return request != NULL;
}

static ucp_ep_h endpoint_of(const struct spml_link *link)
{
    return link->peer->rails[link->context->rail].endpoint;
}

void spml_native_flush(struct spml_link *link, atomic_uint *pending)
{
    ucp_request_param_t params = request_params(counted, pending);
    track(link, ucp_ep_flush_nbx(endpoint_of(link), &params), pending);
}

/* Ends the posting of an operation that a quiet must wait for, and releases spml_lock. */
static void unlock_posted(struct spml_link *link)
{
    spml_link_mark_busy(link);
    bool full = ++link->posted - link->flushed >= MAX_UNFLUSHED;
    spml_unlock();
    if (full)
        spml_quiet(link->context, link->peer->pe);
}

struct put_copy {
    atomic_uint *pending;
    char data[MAX_COPIED_BYTES];
};

static void copy_sent(void *request, ucs_status_t status, void *copy)
{
    counted(request, status, ((struct put_copy *)copy)->pending);
    free(copy);
}

void spml_native_transfer(struct spml_link *link, const struct spml_transfer *transfer)
{
    atomic_uint own = 0, *pending = transfer->nbi ? spml_link_requests(link) : &own;
    size_t bytes = transfer->blocks.block_bytes;
    ucp_request_param_t params = request_params(counted, pending);
    for (ptrdiff_t i = 0; i < (ptrdiff_t)transfer->blocks.count; i++) {
        const struct spml_remote_key *key = spml_lock_key(link, transfer->target.segment);
        uint64_t address =
            key->base + transfer->target.offset + (uint64_t)(i * spml_target_stride(transfer));
        char *block = spml_local_buffer(transfer) + i * spml_local_stride(transfer);
        struct put_copy *copy = NULL;
        if (transfer->is_put && !transfer->nbi && bytes <= MAX_COPIED_BYTES) {
            copy = base_realloc(NULL, 1, sizeof *copy);
            copy->pending = pending = spml_link_requests(link);
            block = memcpy(copy->data, block, bytes);
            params = request_params(copy_sent, copy);
        }
        ucp_ep_h endpoint = endpoint_of(link);
        if (!track(link,
                   transfer->is_put
                       ? ucp_put_nbx(endpoint, block, bytes, address, key->rkey, &params)
                       : ucp_get_nbx(endpoint, block, bytes, address, key->rkey, &params),
                   pending))
            free(copy);
        unlock_posted(link);
    }
    SPML_WAIT_UNTIL(own == 0);
}

/* UCX may read an atomic's operand, and write its reply, until the request completes. */
struct atomic_call {
    uint64_t operand, reply; /* each holds `width` bytes at its start */
    void *result;
    unsigned width;
    atomic_uint *pending;
};

static void end_call(struct atomic_call *call)
{
    if (call->result)
        spml_copy_block(call->result, &call->reply, call->width);
    free(call);
}

static void atomic_done(void *request, ucs_status_t status, void *call)
{
    atomic_uint *pending = ((struct atomic_call *)call)->pending;
    end_call(call);
    counted(request, status, pending);
}

static struct atomic_call *new_call(const struct spml_atomic *atomic, void *result,
                                    atomic_uint *pending)
{
    struct atomic_call *call = base_realloc(NULL, 1, sizeof *call);
    *call = (struct atomic_call){.result = result, .width = atomic->width, .pending = pending};
    if (atomic->op == SPML_COMPARE_SWAP) { /* UCX takes the new value in the reply's place */
        spml_value_write(&call->operand, atomic->compare, atomic->width);
        spml_value_write(&call->reply, atomic->operand, atomic->width);
    } else if (atomic->op != SPML_FETCH) {
        spml_value_write(&call->operand, atomic->operand, atomic->width);
    }
    return call;
}

void spml_native_atomic(struct spml_link *link, struct spml_target target,
                        const struct spml_atomic *atomic, void *result, bool nbi)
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
    bool waits = result && !nbi;
    atomic_uint own = 0, *pending = waits ? &own : spml_link_requests(link);
    struct atomic_call *call = new_call(atomic, result, pending);
    ucp_request_param_t params = request_params(atomic_done, call);
    params.op_attr_mask |= UCP_OP_ATTR_FIELD_DATATYPE;
    params.datatype = ucp_dt_make_contig(atomic->width);
    if (result || atomic->op == SPML_SWAP || atomic->op == SPML_COMPARE_SWAP) {
        params.op_attr_mask |= UCP_OP_ATTR_FIELD_REPLY_BUFFER;
        params.reply_buffer = &call->reply;
    }

    const struct spml_remote_key *key = spml_lock_key(link, target.segment);
    ucs_status_ptr_t request = ucp_atomic_op_nbx(endpoint_of(link), ops[atomic->op], &call->operand,
                                                 1, key->base + target.offset, key->rkey, &params);
    if (!track(link, request, pending))
        end_call(call);
    if (waits)
        spml_unlock();
    else
        unlock_posted(link);
    SPML_WAIT_UNTIL(own == 0);
}
