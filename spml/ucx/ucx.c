/* spml/ucx: reaches any PE through UCX. docs/network.md describes how. */
#include "rte/rte.h"
#include "spml/ucx/log.h"
#include "spml/ucx/progress.h"
#include "spml/ucx/segments.h"

/* Closing an endpoint needs its peer. All data has arrived by then, so giving up loses nothing. */
#define DISCONNECT_LIMIT_NS (5 * BASE_SECOND)

static atomic_uint closing; /* endpoints */
static bool stopped;

static const char *ucx_query(const struct spml_request *request)
{
    (void)request;
    return NULL;
}

static const char *ucx_open(spml_receiver *receiver)
{
    const char *failure = spml_worker_create();
    if (failure)
        return failure;
    spml_receive_open(spml_segments, receiver);
    spml_peers_open();
    return NULL;
}

static bool ucx_nic_atomics(void)
{
    return spml_worker.nic_atomics && spml_route_is_native(rte_job.pe);
}

static void ucx_avoid_nic_atomics(void)
{
    spml_worker.atomics_as_messages = true;
}

static void ucx_stop(void)
{
    /* From here on, UCX could only report peers that are quicker to leave. */
    spml_log_hush();
    stopped = true;
    spml_lock();
    spml_peers_drop_keys();
    spml_unlock();
    for (int number = 0; number < SPML_MAX_SEGMENTS; number++)
        spml_segment_withdraw(number);
}

static void ucx_disconnect(void)
{
    /* Peers need this PE's help to close over a network, even in a job that never used it. */
    if (spml_worker.has_nic || spml_ucx_has_transport("tcp"))
        spml_progress_start();
    closing = 0;
    spml_lock();
    spml_peers_disconnect(&closing);
    spml_unlock();
    uint64_t deadline = base_now_ns() + DISCONNECT_LIMIT_NS;
    SPML_WAIT_UNTIL((spml_progress(), closing == 0) || base_now_ns() > deadline);
}

/* It also follows an `open` that another PE could not match, with nothing in between. */
static void ucx_close(void)
{
    if (!stopped)
        spml_log_hush();
    stopped = false;
    spml_progress_stop();
    spml_worker_destroy();
    spml_stream_close();
    spml_peers_close();
    spml_log_resume();
}

static bool goes_native(const struct spml_link *link, struct spml_target target)
{
    return link->native && !spml_segments[target.segment].access;
}

static void ucx_transfer(struct spml_context *context, const struct spml_transfer *transfer)
{
    struct spml_link *link = spml_link(context, transfer->target.pe);
    if (goes_native(link, transfer->target))
        spml_native_transfer(link, transfer);
    else
        spml_batched_transfer(link, transfer);
}

static void ucx_put_word(struct spml_context *context, struct spml_target dest, uint64_t word,
                         unsigned width)
{
    struct spml_link *link = spml_link(context, dest.pe);
    if (goes_native(link, dest))
        spml_native_transfer(
            link, &(struct spml_transfer){spml_one_block(NULL, &word, width), dest, true, false});
    else
        spml_batched_put(link, dest, &word, width, false);
}

/* In Debian 12's build of UCX 1.13, the shared-memory transports' fetching and, or and xor ignore
 * their operand. Those transports use the CPU's atomics, and so does the receiver of a message. */
static bool ucx_may_lose(int pe, const struct spml_atomic *atomic, bool fetches)
{
    bool bitwise = atomic->op == SPML_AND || atomic->op == SPML_OR || atomic->op == SPML_XOR;
    return fetches && bitwise && rte_is_local(pe) && !spml_worker.nic_atomics;
}

static void ucx_atomic(struct spml_context *context, struct spml_target target,
                       const struct spml_atomic *atomic, void *result, bool nbi)
{
    struct spml_link *link = spml_link(context, target.pe);
    if (link->native && !spml_worker.atomics_as_messages &&
        !ucx_may_lose(target.pe, atomic, result != NULL))
        spml_native_atomic(link, target, atomic, result, nbi);
    else
        spml_batched_atomic(link, target, atomic, result, nbi);
}

static void ucx_send(struct spml_context *context, int pe, const void *header, size_t header_bytes,
                     const void *data, size_t data_bytes)
{
    spml_batched_send(spml_link(context, pe), header, header_bytes, data, data_bytes);
}

static const struct spml_life_cycle life_cycle = {
    .open = ucx_open,
    .nic_atomics = ucx_nic_atomics,
    .avoid_nic_atomics = ucx_avoid_nic_atomics,
    .expose = spml_segment_expose,
    .withdraw = spml_segment_withdraw,
    .serve = spml_progress_start,
    .stop = ucx_stop,
    .disconnect = ucx_disconnect,
    .close = ucx_close,
};

static const struct spml_ops ucx_ops = {
    .progress = spml_progress,
    .sleep = spml_sleep,
    .context_create = spml_context_create,
    .context_destroy = spml_context_destroy,
    .transfer = ucx_transfer,
    .put_word = ucx_put_word,
    .atomic = ucx_atomic,
    .send = ucx_send,
    .fence = spml_fence,
    .quiet = spml_quiet,
    .quiet_before = spml_quiet_before,
    .is_native = spml_route_is_native,
};

const struct spml_component spml_ucx = {
    .base = {.name = "ucx", .default_priority = 100},
    .query = ucx_query,
    .life_cycle = &life_cycle,
    .ops = &ucx_ops,
};
