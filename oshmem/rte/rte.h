/* The launcher, as PMIx shows it: who we are, an exchange of small values, and abort. */
#ifndef RTE_H
#define RTE_H

#include "base/util.h"

struct rte_job {
    int pe, n_pes;
    int n_hosts;
    int *host_of;   /* for each PE, from 0 to n_hosts - 1 in order of first appearance */
    int n_local;    /* the PEs of this host, this one included */
    int *local_pes; /* ascending */
    int local_index;
};
extern BASE_HIDDEN struct rte_job rte_job;

/* Whether a PMIx launcher started this process, and the PE number that it will have. */
bool rte_launched(void);
int rte_expected_pe(void);

/* Connects and fills rte_job; with no launcher, as a job of one. Later calls do nothing, because
 * PMIx cannot be started twice. */
void rte_start(void);

/* Only at exit. */
void rte_stop(void);

/* Makes a value readable by every PE after the next rte_fence. A key is published once in a
 * process's life, because PMIx caches; put a counter in a key that is needed again. */
void rte_publish(const char *key, const void *data, size_t bytes);

/* Waits for all PEs, driving the SPML meanwhile. */
void rte_fence(void);

/* A copy of what `pe` published, to free. It does not drive the SPML. `bytes` may be NULL. */
__attribute__((returns_nonnull)) void *rte_fetch(int pe, const char *key, size_t *bytes);

/* Asks the launcher to end the job. The caller then exits. */
void rte_abort(int status);

static inline bool rte_is_local(int pe)
{
    return rte_job.host_of[pe] == rte_job.host_of[rte_job.pe];
}

/* The place in `local_pes` of a PE of this host. */
int rte_local_index(int pe);

#endif
