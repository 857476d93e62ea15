/* A peer is what one worker knows of a worker of another PE. It is made at first contact. */
#ifndef SPML_UCX_PEER_H
#define SPML_UCX_PEER_H

#include "spml/ucx/worker.h"

enum { SPML_BATCH_AUTO, SPML_BATCH_ON, SPML_BATCH_OFF }; /* SHMEM_SPML_UCX_BATCH's words */

/* How to reach a segment of the peer's. */
struct spml_key {
    ucp_rkey_h rkey; /* NULL if UCX cannot, so that batches must */
    uint64_t base;
};

/* All of it needs the worker's lock, but waits read the atomics without. */
struct spml_peer {
    ucp_ep_h endpoint;     /* made at first use */
    struct spml_key *keys; /* by segment; a base of 0 is one not yet asked for */
    int key_count;
    struct spml_key probe; /* to SPML_PROBE_SEGMENT */

    struct spml_worker *worker;
    int pe;
    void *address; /* until there is an endpoint */
    struct spml_transports transports;
    bool native; /* puts and gets are UCX's own */
    bool on_nic; /* the endpoint has a lane on an RDMA NIC */

    /* The two streams of messages: see stream.h. */
    uint64_t posted;               /* the number of our last message */
    _Atomic uint64_t acknowledged; /* the last of ours that the peer has applied */
    _Atomic uint64_t last_for_gpu; /* the last of ours for its GPU */
    uint64_t applied;              /* the last of the peer's that we have applied */
    atomic_uint unsent;            /* still with UCX; answers do not count */
    struct spml_kept *kept;        /* received and not yet applied; by number */
    STAILQ_ENTRY(spml_peer) among_gpu_turns;
    STAILQ_HEAD(, spml_results) results; /* what the peer still owes us */
    atomic_size_t results_cost;          /* the memory that those take, in bytes */
};

/* Tells the launcher how to reach this PE's main worker. */
void spml_peers_publish(void);

/* Whether puts and gets to `pe` are UCX's own. It connects to no one. */
bool spml_is_native(int pe);

/* The rest need the worker's lock. */

/* The main worker of `pe`. It lets go of the lock if it must ask the launcher. */
struct spml_peer *spml_peer_of(struct spml_worker *worker, int pe);

/* The sender of a message. The first one, a greeting, says how to answer. */
struct spml_peer *spml_peer_from(struct spml_worker *worker, int pe, int index);

/* Writing returns the greeting's length, and reading whether it was long enough to be one. */
size_t spml_greeting_write(const struct spml_worker *worker, char *out, size_t room);
bool spml_greeting_read(struct spml_peer *peer, const char *greeting, size_t bytes);

ucp_ep_h spml_endpoint(struct spml_peer *peer);

/* Frees what the peers hold, before the worker is destroyed. */
void spml_peers_clear(struct spml_worker *worker);

/* Ends the job if an operation on `pe` failed; -1 if it is not known on which. */
void spml_peer_failed(int pe, ucs_status_t status);

#endif
