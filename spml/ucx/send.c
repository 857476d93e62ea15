/* The sending end of the streams. */
#include <stdlib.h>

#include "rte/rte.h"
#include "spml/ucx/pinning.h"
#include "spml/ucx/stream.h"

enum { MAX_SPARE_MESSAGES = 32 };

static struct spml_message *pop(struct spml_messages *messages)
{
    struct spml_message *message = STAILQ_FIRST(messages);
    if (message)
        STAILQ_REMOVE_HEAD(messages, next);
    return message;
}

struct spml_message *spml_message_new(struct spml_worker *worker, enum spml_message_kind kind)
{
    struct spml_message *message = pop(&worker->spare_messages);
    if (message)
        worker->spare_count--;
    else /* not zeroed, so that a short message touches one page */
        message = base_realloc(NULL, 1, sizeof *message);
    message->pending = NULL;
    message->envelope = (struct spml_envelope){
        .pe = (uint32_t)rte_job.pe, .worker = (uint8_t)worker->index, .kind = (uint8_t)kind};
    message->data = message->space;
    message->bytes = 0;
    return message;
}

void spml_message_lend(struct spml_message *message, const void *data, size_t bytes)
{
    /* UCX counts the envelope when it decides whether to register the data. */
    bool in_place = spml_ucx_can_use(data, bytes, bytes + sizeof message->envelope);
    message->data = in_place ? data : memcpy(message->space, data, bytes);
    message->bytes = bytes;
}

/* The peer bounds its answers itself. Were they counted, its gets could keep this PE from ever
 * having room to send. */
static bool takes_room(const struct spml_message *message)
{
    return message->envelope.kind != SPML_MESSAGE_RESULTS;
}

static void finish(struct spml_message *message, ucs_status_t status)
{
    struct spml_worker *worker = message->peer->worker;
    if (status != UCS_OK)
        spml_peer_failed(message->peer->pe, status);
    if (takes_room(message))
        message->peer->unsent--;
    if (message->pending)
        --*message->pending;
    if (worker->spare_count == MAX_SPARE_MESSAGES) {
        free(message);
        return;
    }
    STAILQ_INSERT_HEAD(&worker->spare_messages, message, next);
    worker->spare_count++;
}

static void sent(void *request, ucs_status_t status, void *message)
{
    finish(message, status);
    ucp_request_free(request);
}

static void enqueue(struct spml_peer *peer, struct spml_message *message)
{
    message->peer = peer;
    message->envelope.number = ++peer->posted;
    message->envelope.acknowledges = peer->applied;
    if (takes_room(message))
        peer->unsent++;
    if (message->pending)
        ++*message->pending;
    STAILQ_INSERT_TAIL(&peer->worker->outbox, message, next);
}

uint64_t spml_stream_post(struct spml_peer *peer, struct spml_message *message)
{
    if (BASE_UNLIKELY(!peer->posted && !peer->applied)) {
        struct spml_message *greeting = spml_message_new(peer->worker, SPML_MESSAGE_GREETING);
        greeting->bytes = spml_greeting_write(peer->worker, greeting->space, SPML_BATCH_BYTES);
        enqueue(peer, greeting);
    }
    enqueue(peer, message);
    return peer->posted;
}

BASE_INLINE void send_message(struct spml_message *message)
{
    ucp_request_param_t params = {
        .op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA |
                        UCP_OP_ATTR_FIELD_FLAGS | UCP_OP_ATTR_FIELD_MEMORY_TYPE,
        .flags = UCP_AM_SEND_FLAG_EAGER,
        .cb.send = sent,
        .user_data = message,
        .memory_type = UCS_MEMORY_TYPE_HOST,
    };
    ucs_status_ptr_t request =
        ucp_am_send_nbx(spml_endpoint(message->peer), SPML_ACTIVE_MESSAGE_ID, &message->envelope,
                        sizeof message->envelope, message->data, message->bytes, &params);
    if (!UCS_PTR_IS_PTR(request))
        finish(message, UCS_PTR_STATUS(request));
}

void spml_stream_flush(struct spml_worker *worker)
{
    for (struct spml_message *message; (message = pop(&worker->outbox));)
        send_message(message);
}

/* A callback may make no endpoint, and a message to this PE would run it again. */
void spml_stream_flush_in_callback(struct spml_worker *worker)
{
    for (struct spml_message *message; (message = STAILQ_FIRST(&worker->outbox)) &&
                                       message->peer->endpoint && message->peer->pe != rte_job.pe;)
        send_message(pop(&worker->outbox));
}

void spml_stream_close(struct spml_worker *worker)
{
    for (; worker->spare_count; worker->spare_count--)
        free(pop(&worker->spare_messages));
}
