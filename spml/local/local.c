/* spml/local: for one host, where every access is a load or a store. It starts no UCX. */
#include "base/message.h"
#include "rte/rte.h"
#include "spml/spml.h"

static const char *local_query(const struct spml_request *request)
{
    if (!base_setting_on(BASE_SETTING_DIRECT))
        return "it has only loads and stores, which SHMEM_DIRECT=0 forbids";
    if (rte_job.n_hosts > 1)
        return base_reason("it serves one host, and this job has %d", rte_job.n_hosts);
    if (request->globals_refusal)
        return base_reason("the global variables cannot be shared: %s", request->globals_refusal);
    return NULL;
}

static const char *local_open(spml_receiver *receiver)
{
    (void)receiver;
    return NULL;
}

static bool local_nic_atomics(void)
{
    return false;
}

static const char *local_expose(int number, const struct spml_segment *segment)
{
    (void)number;
    (void)segment;
    return NULL;
}

static void local_withdraw(int number)
{
    (void)number;
}

static bool local_pins(int number)
{
    (void)number;
    return false;
}

static void nothing_to_release(void)
{
}

static const struct spml_life_cycle life_cycle = {
    .open = local_open,
    .nic_atomics = local_nic_atomics,
    .expose = local_expose,
    .withdraw = local_withdraw,
    .pins = local_pins,
    .stop = nothing_to_release,
    .close = nothing_to_release,
};

const struct spml_component spml_local = {
    .base = {.name = "local", .default_priority = 10},
    .query = local_query,
    .life_cycle = &life_cycle,
};
