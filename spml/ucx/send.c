/* The sending end of the streams. */
#include <stdlib.h>

#include "rte/rte.h"
#include "spml/ucx/stream.h"

enum { MAX_SPARE_PARCELS = 32 };

STAILQ_HEAD(parcels, spml_parcel);
/* Answers are posted inside UCX's callbacks, where no endpoint may be made, so all wait here. */
static struct parcels outbox = STAILQ_HEAD_INITIALIZER(outbox);
static struct parcels spares = STAILQ_HEAD_INITIALIZER(spares);
static int spare_count;

static struct spml_parcel *pop(struct parcels *parcels)
{
    struct spml_parcel *parcel = STAILQ_FIRST(parcels);
    if (parcel)
        STAILQ_REMOVE_HEAD(parcels, next);
    return parcel;
}

struct spml_parcel *spml_parcel_new(enum spml_message_kind kind)
{
    struct spml_parcel *parcel = pop(&spares);
    if (parcel)
        spare_count--;
    else /* not zeroed, so that a short message touches one page */
        parcel = base_realloc(NULL, 1, sizeof *parcel);
    parcel->pending = NULL;
    parcel->envelope = (struct spml_envelope){.pe = (uint32_t)rte_job.pe, .kind = (uint16_t)kind};
    parcel->data = parcel->space;
    parcel->bytes = 0;
    return parcel;
}

/* The peer bounds its answers itself. Were they counted, its gets could keep this PE from ever
 * having room to send. */
static bool takes_room(const struct spml_parcel *parcel)
{
    return parcel->envelope.kind != SPML_MESSAGE_RESULTS;
}

static void finish(struct spml_parcel *parcel, ucs_status_t status)
{
    if (status != UCS_OK)
        spml_peer_failed(parcel->peer->pe, status);
    if (takes_room(parcel))
        parcel->peer->unsent--;
    if (parcel->pending)
        --*parcel->pending;
    if (spare_count == MAX_SPARE_PARCELS) {
        free(parcel);
        return;
    }
    STAILQ_INSERT_HEAD(&spares, parcel, next);
    spare_count++;
}

static void sent(void *request, ucs_status_t status, void *parcel)
{
    finish(parcel, status);
    ucp_request_free(request);
}

uint64_t spml_stream_post(struct spml_peer *peer, struct spml_parcel *parcel)
{
    parcel->peer = peer;
    parcel->envelope.number = ++peer->posted;
    parcel->envelope.acknowledges = spml_receive_settled(peer);
    if (takes_room(parcel))
        peer->unsent++;
    if (parcel->pending)
        ++*parcel->pending;
    STAILQ_INSERT_TAIL(&outbox, parcel, next);
    return peer->posted;
}

void spml_stream_flush(void)
{
    for (struct spml_parcel *parcel; (parcel = pop(&outbox));) {
        ucp_request_param_t params = {
            .op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA |
                            UCP_OP_ATTR_FIELD_FLAGS | UCP_OP_ATTR_FIELD_MEMORY_TYPE,
            .flags = UCP_AM_SEND_FLAG_EAGER,
            .cb.send = sent,
            .user_data = parcel,
            .memory_type = UCS_MEMORY_TYPE_HOST,
        };
        ucs_status_ptr_t request = ucp_am_send_nbx(
            spml_endpoint(parcel->peer, 0), SPML_ACTIVE_MESSAGE_ID, &parcel->envelope,
            sizeof parcel->envelope, parcel->data, parcel->bytes, &params);
        if (!UCS_PTR_IS_PTR(request))
            finish(parcel, UCS_PTR_STATUS(request));
    }
}

void spml_stream_close(void)
{
    for (; spare_count; spare_count--)
        free(pop(&spares));
}
