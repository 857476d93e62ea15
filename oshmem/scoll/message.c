#include "scoll/message.h"

#include "base/wait.h"
#include "rte/rte.h"
#include "scoll/queue.h"
#include "spml/spml.h"

/* Marks the empty message with which a receiver asks for the rest of a long one. */
#define READY_STEP 0x80000000U

enum { QUEUE_FRAGMENT_BYTES = 8 * 1024, SPML_FRAGMENT_BYTES = 56 * 1024 };
_Static_assert(QUEUE_FRAGMENT_BYTES + sizeof(struct scoll_header) <= SCOLL_QUEUE_MAX_MESSAGE,
               "fits");
_Static_assert(SPML_FRAGMENT_BYTES + sizeof(struct scoll_header) <= SPML_MAX_MESSAGE, "fits");

static struct spml_context *context;
static atomic_bool context_used;

void scoll_messages_start(void)
{
    scoll_match_start();
    if (spml())
        context = spml()->context_create(false);
}

void scoll_quiet(void)
{
    /* What went into a queue is already there. */
    if (atomic_load(&context_used))
        spml()->quiet(context, SPML_ALL_PES);
}

void scoll_messages_stop(void)
{
    if (context)
        spml()->context_destroy(context);
    context = NULL;
    atomic_store(&context_used, false);
    scoll_match_stop();
}

static struct scoll_tag tag_of(const struct team *team, unsigned step, int sender)
{
    return (struct scoll_tag){team->id, team->round, step, sender};
}

/* Two PEs may be filling each other's queues, so one that finds no room empties its own. */
static bool push_or_drain(void *queue, const struct scoll_header *header, const void *data,
                          size_t bytes)
{
    if (scoll_queue_push(queue, header, sizeof *header, data, bytes))
        return true;
    scoll_queue_drain();
    return false;
}

/* Sends from header->offset up to `end`, in one fragment at least. */
static void send_fragments(int pe, struct scoll_header *header, const char *data, size_t end)
{
    void *queue = scoll_scratch_view(pe);
    size_t most = queue ? QUEUE_FRAGMENT_BYTES : SPML_FRAGMENT_BYTES;
    do {
        size_t bytes = BASE_MIN(end - header->offset, most);
        const char *fragment = bytes ? data + header->offset : NULL;
        if (queue) {
            BASE_WAIT_UNTIL(push_or_drain(queue, header, fragment, bytes), .peer = pe);
        } else {
            /* Relaxed: a quiet that must cover this send is ordered after it by its caller. */
            atomic_store_explicit(&context_used, true, memory_order_relaxed);
            spml()->send(context, pe, header, sizeof *header, fragment, bytes);
        }
        header->offset += bytes;
    } while (header->offset < end);
}

void scoll_send(const struct team *team, int to, unsigned step, const void *data, size_t bytes)
{
    int pe = core_member(&team->members, to);
    struct scoll_header header = {.tag = tag_of(team, step, rte_job.pe), .total_bytes = bytes};
    send_fragments(pe, &header, data, BASE_MIN(bytes, SCOLL_EAGER_BYTES));
    if (bytes > SCOLL_EAGER_BYTES) {
        scoll_take(team, to, step | READY_STEP, NULL, 0);
        send_fragments(pe, &header, data, bytes);
    }
}

void scoll_post(struct scoll_incoming *receive, const struct team *team, int from, unsigned step,
                void *buffer, size_t bytes)
{
    receive->entry.tag = tag_of(team, step, core_member(&team->members, from));
    receive->buffer = buffer;
    receive->bytes = bytes;
    scoll_match_post(receive);
    if (bytes > SCOLL_EAGER_BYTES)
        scoll_send(team, from, step | READY_STEP, NULL, 0);
}

static size_t still_missing(struct scoll_incoming *receive)
{
    scoll_queue_drain();
    /* Acquire pairs with the release in match.c's deliver. */
    return atomic_load_explicit(&receive->missing, memory_order_acquire);
}

void scoll_await(struct scoll_incoming *receive)
{
    int sender = receive->entry.tag.sender;
    /* A wait for each fragment, so that a long message does not look like idleness. */
    for (size_t missing; (missing = still_missing(receive));)
        BASE_WAIT_UNTIL(still_missing(receive) != missing, .peer = sender,
                        .in_transit = scoll_queue_busy);
    if (receive->sent_bytes != receive->bytes)
        scoll_fail_on_size(sender, receive->sent_bytes, receive->bytes);
}

void scoll_take(const struct team *team, int from, unsigned step, void *buffer, size_t bytes)
{
    struct scoll_incoming receive;
    scoll_post(&receive, team, from, step, buffer, bytes);
    scoll_await(&receive);
}

void scoll_exchange(const struct team *team, unsigned step, int to, const void *data,
                    size_t data_bytes, int from, void *buffer, size_t buffer_bytes)
{
    struct scoll_incoming receive;
    scoll_post(&receive, team, from, step, buffer, buffer_bytes);
    scoll_send(team, to, step, data, data_bytes);
    scoll_await(&receive);
}
