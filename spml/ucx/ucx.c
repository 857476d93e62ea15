/* spml/ucx: reaches any PE through UCX. docs/network.md describes how. */
#include "spml/ucx/log.h"
#include "spml/ucx/progress.h"
#include "spml/ucx/segments.h"

static bool serving;

static const char *ucx_query(const struct spml_request *request)
{
    (void)request;
    return NULL;
}

static const char *ucx_open(spml_receiver *receiver)
{
    spml_deliver = receiver;
    const char *failure = spml_workers_open();
    if (!failure)
        spml_peers_publish();
    return failure;
}

static bool ucx_nic_atomics(void)
{
    return spml_setup.transports.atomics == SPML_NIC_ATOMICS &&
           base_setting_number(BASE_SETTING_SPML_UCX_BATCH) != SPML_BATCH_ON;
}

static void ucx_use_nic_atomics(void)
{
    spml_setup.nic_atomics = true;
}

/* A peer's first access registers a segment, at any time. */
static bool ucx_pins(int number)
{
    return (spml_ucx_has_nic() || spml_ucx_has_transport("knem")) &&
           (serving || spml_segments[number].registration);
}

static void ucx_serve(void)
{
    serving = true;
    spml_progress_start();
}

/* Nothing is under way once all PEs have stopped, so the endpoints need no farewell. */
static void ucx_stop(void)
{
    spml_setup.stopped = true;
    spml_log_silence(true);
}

static void ucx_close(void)
{
    ucx_stop(); /* it also follows an `open` that another PE could not match */
    spml_progress_stop();
    serving = false;
    for (int number = 0; number <= SPML_PROBE_SEGMENT; number++)
        spml_segment_withdraw(number);
    spml_workers_close();
    spml_log_silence(false);
}

static const struct spml_life_cycle life_cycle = {
    .open = ucx_open,
    .nic_atomics = ucx_nic_atomics,
    .use_nic_atomics = ucx_use_nic_atomics,
    .expose = spml_segment_expose,
    .withdraw = spml_segment_withdraw,
    .pins = ucx_pins,
    .serve = ucx_serve,
    .stop = ucx_stop,
    .close = ucx_close,
};

static const struct spml_ops ucx_ops = {
    .progress = spml_progress,
    .sleep = spml_sleep,
    .context_create = spml_context_create,
    .context_destroy = spml_context_destroy,
    .session = spml_session,
    .transfer = spml_transfer,
    .atomic = spml_atomic,
    .signal = spml_signal,
    .send = spml_send,
    .fence = spml_fence,
    .quiet = spml_quiet,
    .quiet_before = spml_quiet_before,
    .is_native = spml_is_native,
};

const struct spml_component spml_ucx = {
    .base = {.name = "ucx", .default_priority = 100},
    .query = ucx_query,
    .life_cycle = &life_cycle,
    .ops = &ucx_ops,
};
