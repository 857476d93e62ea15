#include "spml/ucx/native.h"

#include <stdlib.h>

struct spml_call *spml_call_new(struct spml_worker *worker)
{
    struct spml_call *call = base_calloc(1, sizeof *call);
    call->worker = worker;
    return worker->spare_calls = call;
}

/* It goes second, since UCX may call back while the first is being posted. */
void spml_call_free(struct spml_call *call)
{
    struct spml_call *first = call->worker->spare_calls;
    struct spml_call **place = first ? &STAILQ_NEXT(first, next) : &call->worker->spare_calls;
    STAILQ_NEXT(call, next) = *place;
    *place = call;
}

void spml_native_close(struct spml_worker *worker)
{
    while (worker->spare_calls)
        free(spml_call_take(worker));
}

void spml_request_done(void *request, ucs_status_t status, void *pending)
{
    if (status != UCS_OK)
        spml_peer_failed(-1, status);
    if (pending)
        --*(atomic_uint *)pending;
    ucp_request_free(request);
}

void spml_call_done(void *request, ucs_status_t status, void *argument)
{
    struct spml_call *call = argument;
    spml_request_done(request, status, NULL);
    if (call->result)
        spml_copy_block(call->result, &call->reply, call->atomic.width);
    spml_call_free(call);
}

/* The read takes the way that the writes took. Where only atomics are UCX's, that is an atomic's,
 * since a get might go through shared memory. */
void spml_native_check(struct spml_link *link)
{
    static const struct spml_atomic fetch = {.op = SPML_FETCH, .width = sizeof link->check_reply};
    const struct spml_peer *peer = link->peer;
    ucp_request_param_t params;
    ucs_status_ptr_t request;
    spml_params(&params, 0, spml_request_done, &link->check_requests);
    if (link->check == SPML_FLUSH) {
        request = ucp_ep_flush_nbx(peer->endpoint, &params);
    } else if (link->native) {
        request = ucp_get_nbx(peer->endpoint, &link->check_reply, sizeof link->check_reply,
                              peer->probe.base, peer->probe.rkey, &params);
    } else {
        params.op_attr_mask |= UCP_OP_ATTR_FIELD_REPLY_BUFFER;
        request = spml_post_atomic(link, peer->probe, 0, &fetch, &link->check_operand,
                                   &link->check_reply, &params);
    }
    if (spml_is_pending(link, request))
        link->check_requests++;
}
