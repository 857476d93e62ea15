/* The peers that this PE talks to, each connected at first use. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "base/message.h"
#include "rte/rte.h"
#include "spml/ucx/log.h"
#include "spml/ucx/worker.h"

/* Long enough for a launcher to end the job, and to name the PE that really failed. */
#define FAILURE_GRACE_NS (3 * BASE_SECOND)

static struct spml_peer **peers; /* by PE */
/* What is published under it is the worker's address, then a byte: whether the PE has a NIC. */
static char address_key[32];

/* Over TCP a peer takes a socket, or two if both ends connect at once. The usual soft limit would
 * stop at a thousand peers, and the program should keep the descriptors that it had. */
static void allow_sockets(void)
{
    struct rlimit files;
    if (rte_job.n_hosts == 1 || getrlimit(RLIMIT_NOFILE, &files) != 0)
        return;
    files.rlim_cur += BASE_MIN(2 * (rlim_t)rte_job.n_pes, files.rlim_max - files.rlim_cur);
    setrlimit(RLIMIT_NOFILE, &files);
}

void spml_peers_open(void)
{
    static unsigned opens;
    if (!opens)
        allow_sockets();
    snprintf(address_key, sizeof address_key, "ucx.address.%u", opens++);
    peers = base_calloc((size_t)rte_job.n_pes, sizeof(struct spml_peer *));

    ucp_address_t *address;
    size_t bytes;
    ucs_status_t status = ucp_worker_get_address(spml_worker.handle, &address, &bytes);
    if (status != UCS_OK)
        base_fatal("UCX has no address for this PE: %s", ucs_status_string(status));
    unsigned char *value = memcpy(base_calloc(bytes + 1, 1), address, bytes);
    value[bytes] = spml_worker.has_nic;
    rte_publish(address_key, value, bytes + 1);
    free(value);
    ucp_worker_release_address(spml_worker.handle, address);
}

bool spml_peer_has_nic(int pe)
{
    size_t bytes;
    unsigned char *value = rte_fetch(pe, address_key, &bytes);
    bool has_nic = value[bytes - 1];
    free(value);
    return has_nic;
}

struct spml_peer *spml_peer(int pe)
{
    if (!peers[pe]) {
        peers[pe] = base_calloc(1, sizeof(struct spml_peer));
        peers[pe]->pe = pe;
        STAILQ_INIT(&peers[pe]->results);
    }
    return peers[pe];
}

ucp_ep_h spml_try_endpoint(struct spml_peer *peer, int rail, const char **why)
{
    ucp_ep_h *endpoint = &peer->rails[rail].endpoint;
    if (*endpoint)
        return *endpoint;
    void *address = rte_fetch(peer->pe, address_key, NULL);
    ucp_ep_params_t params = {.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS, .address = address};
    spml_log_hush();
    ucs_status_t status = ucp_ep_create(spml_worker.handle, &params, endpoint);
    spml_log_resume();
    free(address);
    if (status != UCS_OK) {
        *why = spml_log_explain(status);
        *endpoint = NULL;
    }
    return *endpoint;
}

static _Noreturn void give_up(int pe, const char *why)
{
    spml_log_hush();
    struct timespec grace = base_timespec(FAILURE_GRACE_NS);
    while (nanosleep(&grace, &grace) != 0)
        continue;
    if (pe < 0)
        base_fatal("a transfer failed: %s; check that all PEs run and can reach each other", why);
    base_fatal("cannot reach PE %d: %s; check that it runs, and UCX_TLS and UCX_NET_DEVICES", pe,
               why);
}

void spml_peer_failed(int pe, ucs_status_t status)
{
    give_up(pe, ucs_status_string(status));
}

ucp_ep_h spml_endpoint(struct spml_peer *peer, int rail)
{
    const char *why = NULL;
    ucp_ep_h endpoint = spml_try_endpoint(peer, rail, &why);
    if (!endpoint)
        give_up(peer->pe, why);
    return endpoint;
}

/* A peer that has gone needs no farewell, so a failure counts as done. */
static void closed(void *request, ucs_status_t status, void *pending)
{
    (void)status;
    --*(atomic_uint *)pending;
    ucp_request_free(request);
}

void spml_peers_drop_keys(void)
{
    for (int pe = 0; pe < rte_job.n_pes; pe++)
        for (int i = 0; peers[pe] && i < SPML_RAILS; i++) {
            struct spml_rail *rail = &peers[pe]->rails[i];
            for (int segment = 0; segment < rail->key_count; segment++)
                if (rail->keys[segment].rkey)
                    ucp_rkey_destroy(rail->keys[segment].rkey);
            free(rail->keys);
            *rail = (struct spml_rail){.endpoint = rail->endpoint};
        }
}

void spml_peers_disconnect(atomic_uint *pending)
{
    ucp_request_param_t params = {.op_attr_mask =
                                      UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA,
                                  .cb.send = closed,
                                  .user_data = pending};
    for (int pe = 0; pe < rte_job.n_pes; pe++)
        for (int i = 0; peers[pe] && i < SPML_RAILS; i++) {
            ucp_ep_h *endpoint = &peers[pe]->rails[i].endpoint;
            if (*endpoint && UCS_PTR_IS_PTR(ucp_ep_close_nbx(*endpoint, &params)))
                ++*pending;
            *endpoint = NULL;
        }
}

void spml_peers_close(void)
{
    for (int pe = 0; pe < rte_job.n_pes; pe++)
        free(peers[pe]);
    free(peers);
    peers = NULL;
}
