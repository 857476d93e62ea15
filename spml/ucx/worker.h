/* This PE's one UCX worker, and its endpoints. */
#ifndef SPML_UCX_WORKER_H
#define SPML_UCX_WORKER_H

#include <sys/queue.h>
#include <ucp/api/ucp.h>

#include "spml/spml.h"

/* A flush waits for all that an endpoint carries, so contexts that post UCX's own operations are
 * spread over this many endpoints to each peer. Messages use the first. */
enum { SPML_RAILS = 8 };

struct spml_worker {
    ucp_context_h context;
    ucp_worker_h handle;
    bool has_nic;             /* one that does RDMA */
    bool nic_atomics;         /* UCX chose it for atomics */
    bool atomics_as_messages; /* the PEs differ in that, so UCX may do none */
    bool has_shared_memory;
};
extern BASE_HIDDEN struct spml_worker spml_worker;

/* setup.c: makes the context and the worker, or returns why not. */
const char *spml_worker_create(void);
void spml_worker_destroy(void);

struct spml_remote_key {
    ucp_rkey_h rkey; /* NULL until first use */
    uint64_t base;
};

struct spml_rail {
    ucp_ep_h endpoint;
    struct spml_remote_key *keys; /* by segment */
    int key_count;
};

/* Made at first contact. All of it needs spml_lock, but waits read the atomics without. */
struct spml_peer {
    int pe;
    struct spml_rail rails[SPML_RAILS];

    /* The two streams of messages: see stream.h. */
    uint64_t posted;                                /* the number of our last message */
    _Atomic uint64_t acknowledged;                  /* the last of ours that the peer has applied */
    uint64_t applied;                               /* the last of the peer's that we have */
    atomic_uint unsent;                             /* still with UCX; answers do not count */
    struct spml_early *early;                       /* arrived before their turn; sorted */
    STAILQ_HEAD(spml_results, spml_result) results; /* what the peer still owes us */
    atomic_size_t results_cost;
};

/* peer.c. These need spml_lock, but for the first two. */
void spml_peers_open(void); /* publishes this PE's address */
bool spml_peer_has_nic(int pe);
struct spml_peer *spml_peer(int pe);
ucp_ep_h spml_try_endpoint(struct spml_peer *peer, int rail, const char **why);
ucp_ep_h spml_endpoint(struct spml_peer *peer, int rail);
void spml_peers_drop_keys(void);
void spml_peers_disconnect(atomic_uint *pending); /* counts the closes under way */
void spml_peers_close(void);

/* Ends the job because an operation on `pe` failed; -1 if it is not known on which. */
_Noreturn void spml_peer_failed(int pe, ucs_status_t status);

#endif
