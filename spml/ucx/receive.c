/* The receiving end of the streams. */
#include <stdlib.h>

#include "base/message.h"
#include "rte/rte.h"
#include "spml/ucx/stream.h"

/* A message that overtook an earlier one. */
struct spml_early {
    struct spml_early *next;
    struct spml_envelope envelope;
    size_t bytes;
    char data[];
};

static struct spml_batch_sink sink;
/* The answer to the message being applied. Its last message is held back until that message is
 * done, so that it also carries the acknowledgement. */
static struct spml_peer *asker;
static struct spml_message *answer;

static void next_answer(void)
{
    if (answer)
        spml_stream_post(asker, answer);
    answer = spml_message_new(SPML_MESSAGE_RESULTS);
}

static void *reserve(struct spml_batch_sink *unused, size_t bytes)
{
    (void)unused;
    if (!answer || answer->data != answer->space || bytes > SPML_BATCH_BYTES - answer->bytes)
        next_answer();
    answer->bytes += bytes;
    return answer->space + answer->bytes - bytes;
}

static void lend(struct spml_batch_sink *unused, const void *data, size_t bytes)
{
    (void)unused;
    next_answer();
    answer->data = data;
    answer->bytes = bytes;
}

/* Copies what it can of `bytes` to the result's place, and returns how many that was. */
static size_t fill(struct spml_result *result, const char *data, size_t bytes)
{
    size_t block = result->block_bytes, taken;
    if (result->count == 1) {
        taken = BASE_MIN(bytes, block - result->arrived_bytes);
        spml_copy_block(result->dest + result->arrived_bytes, data, taken);
    } else { /* blocks come all at once */
        taken = result->count * block <= bytes ? result->count * block : 0;
        spml_copy(&(struct spml_blocks){result->dest, data, block, taken / block, result->stride,
                                        (ptrdiff_t)block});
    }
    result->arrived_bytes += taken;
    return taken;
}

static const char *take_results(struct spml_peer *peer, const char *data, size_t bytes)
{
    while (bytes) {
        struct spml_result *result = STAILQ_FIRST(&peer->results);
        size_t taken = result ? fill(result, data, bytes) : 0;
        if (!taken)
            return "it has results that were not asked for";
        data += taken;
        bytes -= taken;
        if (result->arrived_bytes == result->count * result->block_bytes) {
            STAILQ_REMOVE_HEAD(&peer->results, next);
            peer->results_cost -= spml_result_cost(result);
            free(result);
        }
    }
    return NULL;
}

static const char *apply_contents(struct spml_peer *peer, const struct spml_envelope *envelope,
                                  const void *data, size_t bytes)
{
    if (envelope->acknowledges > peer->posted)
        return "it acknowledges a message that was never sent";
    if (envelope->kind == SPML_MESSAGE_BATCH)
        return spml_batch_apply(&sink, data, bytes);
    if (envelope->kind == SPML_MESSAGE_RESULTS)
        return take_results(peer, data, bytes);
    if (envelope->kind == SPML_MESSAGE_PUT && envelope->put.bytes == bytes)
        return spml_batch_apply_put(&sink, &envelope->put, data);
    return "its kind or length is wrong";
}

static void apply(struct spml_peer *peer, const struct spml_envelope *envelope, const void *data,
                  size_t bytes)
{
    asker = peer;
    const char *fault = apply_contents(peer, envelope, data, bytes);
    if (fault)
        base_fatal("a message from PE %d is damaged: %s", peer->pe, fault);
    peer->applied++;
    /* Release pairs with the loads of those who wait for the results copied above. */
    atomic_store_explicit(&peer->acknowledged, envelope->acknowledges, memory_order_release);

    if (!answer && envelope->wants_answer)
        next_answer();
    if (answer)
        spml_stream_post(peer, answer);
    answer = NULL;
}

static void keep_early(struct spml_peer *peer, const struct spml_envelope *envelope,
                       const void *data, size_t bytes)
{
    struct spml_early **place = &peer->early;
    while (*place && (*place)->envelope.number < envelope->number)
        place = &(*place)->next;
    struct spml_early *early = base_realloc(NULL, 1, sizeof *early + bytes);
    *early = (struct spml_early){*place, *envelope, bytes};
    if (bytes)
        memcpy(early->data, data, bytes);
    *place = early;
}

void spml_receive(const struct spml_envelope *envelope, const void *data, size_t bytes)
{
    if (envelope->pe >= (uint32_t)rte_job.n_pes)
        base_fatal("a message is from PE %u, which this job does not have", envelope->pe);
    struct spml_peer *peer = spml_peer((int)envelope->pe);
    if (envelope->number <= peer->applied)
        base_fatal("a message from PE %d came twice", peer->pe);
    if (envelope->number == peer->applied + 1)
        apply(peer, envelope, data, bytes);
    else
        keep_early(peer, envelope, data, bytes);

    while (peer->early && peer->early->envelope.number == peer->applied + 1) {
        struct spml_early *early = peer->early;
        peer->early = early->next;
        apply(peer, &early->envelope, early->data, early->bytes);
        free(early);
    }
}

static ucs_status_t arrived(void *unused, const void *header, size_t header_bytes, void *data,
                            size_t bytes, const ucp_am_recv_param_t *params)
{
    (void)unused;
    struct spml_envelope envelope;
    if (header_bytes != sizeof envelope || params->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV)
        base_fatal("a message has no valid envelope; check that all PEs use the same library");
    memcpy(&envelope, header, sizeof envelope);
    spml_receive(&envelope, data, bytes);
    return UCS_OK;
}

uint64_t spml_receive_settled(struct spml_peer *peer)
{
    spml_batch_settle(&sink);
    return peer->applied;
}

void spml_receive_open(const struct spml_segment *segments, spml_receiver *receiver)
{
    sink = (struct spml_batch_sink){segments, receiver, reserve, lend, NULL};
    ucp_am_handler_param_t params = {
        .field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_FLAGS |
                      UCP_AM_HANDLER_PARAM_FIELD_CB,
        .id = SPML_ACTIVE_MESSAGE_ID,
        .flags = UCP_AM_FLAG_WHOLE_MSG,
        .cb = arrived,
    };
    ucs_status_t status = ucp_worker_set_am_recv_handler(spml_worker.handle, &params);
    if (status != UCS_OK)
        base_fatal("UCX cannot receive active messages: %s", ucs_status_string(status));
}
