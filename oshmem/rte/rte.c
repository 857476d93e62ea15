#include "rte/rte.h"

#include <pmix.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/message.h"
#include "base/wait.h"
#include "host/limits.h"

/* What a PMIx client takes, with a margin. */
enum { LAUNCHER_FILES = 8, LAUNCHER_BYTES = 4 * BASE_MIB };

struct rte_job rte_job;

static pmix_proc_t self;
static atomic_bool connected;

/* What a job of one has published, since it has no server to keep it. */
static struct own_value {
    struct own_value *next;
    pmix_key_t key;
    size_t bytes;
    char data[];
} * own_values;

static int number_in(const char *variable, int fallback)
{
    const char *text = getenv(variable);
    return text ? (int)strtol(text, NULL, 10) : fallback;
}

bool rte_launched(void)
{
    return getenv("PMIX_NAMESPACE") != NULL;
}

int rte_expected_pe(void)
{
    static const char *const ranks[] = {"PMIX_RANK", "PMI_RANK", "SLURM_PROCID"};
    if (rte_job.n_pes)
        return rte_job.pe;
    for (size_t i = 0; i < BASE_COUNT(ranks); i++)
        if (getenv(ranks[i]))
            return number_in(ranks[i], 0);
    return 0;
}

/* Many jobs of one would each compute a wrong answer without a word. */
static void refuse_other_launchers(void)
{
    static const char *const sizes[] = {"PMI_SIZE", "SLURM_STEP_NUM_TASKS", "OMPI_COMM_WORLD_SIZE",
                                        "MV2_COMM_WORLD_SIZE", "FLUX_JOB_SIZE"};
    for (size_t i = 0; i < BASE_COUNT(sizes); i++)
        if (number_in(sizes[i], 1) > 1)
            base_fatal("a launcher without PMIx started this process (%s=%s), and PMIx is needed; "
                       "use oshrun, Open MPI's mpirun or srun --mpi=pmix",
                       sizes[i], getenv(sizes[i]));
}

static pmix_nspace_t first_namespace;

__attribute__((constructor)) static void note_namespace(void)
{
    const char *name = getenv("PMIX_NAMESPACE");
    snprintf(first_namespace, sizeof first_namespace, "%s", name ? name : "");
}

/* Under a launcher that it does not know, Open MPI 4 starts a job of one and moves PMIx there. */
static void refuse_other_namespace(void)
{
    if (*first_namespace && strncmp(self.nspace, first_namespace, PMIX_MAX_NSLEN) != 0)
        base_fatal("MPI_Init did not know the launcher, and made this process a job of one; use "
                   "oshrun, or the mpirun that came with the MPI");
}

static void check(pmix_status_t status, const char *what)
{
    if (status != PMIX_SUCCESS && status != PMIX_OPERATION_SUCCEEDED)
        base_fatal("%s failed with PMIx error %s; the launcher or another PE has probably ended",
                   what, PMIx_Error_string(status));
}

/* NULL when there is none. The caller releases it. */
static pmix_value_t *lookup(pmix_rank_t rank, const char *key)
{
    pmix_proc_t owner = self;
    owner.rank = rank;
    pmix_value_t *value = NULL;
    return PMIx_Get(&owner, key, NULL, 0, &value) == PMIX_SUCCESS ? value : NULL;
}

static pmix_value_t *require(pmix_rank_t rank, const char *key, pmix_data_type_t type)
{
    pmix_value_t *value = lookup(rank, key);
    if (!value || value->type != type)
        base_fatal("the launcher does not supply the PMIx value %s", key);
    return value;
}

static void release(pmix_value_t *value)
{
    PMIX_VALUE_RELEASE(value);
}

static void connect_to_launcher(void)
{
    const char *why = host_lack_of_room(LAUNCHER_FILES, LAUNCHER_BYTES);
    if (why)
        base_fatal("cannot reach the launcher: %s", why);
    pmix_status_t status = PMIx_Init(&self, NULL, 0);
    if (status != PMIX_SUCCESS)
        base_fatal("cannot reach the launcher (PMIx error %s); check ulimit -n and ulimit -v, or "
                   "unset PMIX_NAMESPACE to run without one",
                   PMIx_Error_string(status));
    connected = true;
    refuse_other_namespace();
    pmix_value_t *size = require(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE, PMIX_UINT32);
    rte_job.pe = (int)self.rank;
    rte_job.n_pes = (int)size->data.uint32;
    release(size);
}

static int by_value(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

int rte_local_index(int pe)
{
    const int *found =
        bsearch(&pe, rte_job.local_pes, (size_t)rte_job.n_local, sizeof pe, by_value);
    return (int)(found - rte_job.local_pes);
}

static void find_local_pes(void)
{
    pmix_value_t *peers = require(PMIX_RANK_WILDCARD, PMIX_LOCAL_PEERS, PMIX_STRING);
    char *next = peers->data.string;
    rte_job.local_pes = base_calloc(strlen(next) / 2 + 1, sizeof(int));
    for (char *end; *next; next = end + (*end != '\0'))
        rte_job.local_pes[rte_job.n_local++] = (int)strtol(next, &end, 10);
    release(peers);
    qsort(rte_job.local_pes, (size_t)rte_job.n_local, sizeof(int), by_value);
    rte_job.local_index = rte_local_index(rte_job.pe);
}

/* Launchers differ in the node numbers they register, but all list a PE's neighbours. So the first
 * PE of each host publishes its list, and the lowest PE not yet placed is always such a one. */
static void find_hosts(void)
{
    if (rte_job.local_index == 0)
        rte_publish("host", rte_job.local_pes, (size_t)rte_job.n_local * sizeof(int));
    rte_fence();
    memset(rte_job.host_of, -1, (size_t)rte_job.n_pes * sizeof(int));
    rte_job.n_hosts = 0;
    for (int first = 0; first < rte_job.n_pes; first++) {
        if (rte_job.host_of[first] >= 0)
            continue;
        size_t bytes;
        int *pes = rte_fetch(first, "host", &bytes);
        for (size_t i = 0; i < bytes / sizeof *pes; i++)
            rte_job.host_of[pes[i]] = rte_job.n_hosts;
        rte_job.n_hosts++;
        free(pes);
    }
}

void rte_start(void)
{
    if (rte_job.n_pes)
        return;
    if (rte_launched()) {
        connect_to_launcher();
        find_local_pes();
    } else {
        refuse_other_launchers();
        rte_job.n_pes = rte_job.n_local = 1;
        rte_job.local_pes = base_calloc(1, sizeof(int));
    }
    rte_job.n_hosts = 1;
    rte_job.host_of = base_calloc((size_t)rte_job.n_pes, sizeof(int));
    if (rte_job.n_local < rte_job.n_pes)
        find_hosts();
}

void rte_stop(void)
{
    if (atomic_exchange(&connected, false) && PMIx_Initialized())
        PMIx_Finalize(NULL, 0);
}

/* PMIx drops keys that start with "pmix", and MPI may share the store. */
static void full_key(pmix_key_t full, const char *key)
{
    snprintf(full, sizeof(pmix_key_t), "isomer.%s", key);
}

void rte_publish(const char *key, const void *data, size_t bytes)
{
    if (!connected) {
        struct own_value *own = base_calloc(1, sizeof *own + bytes);
        full_key(own->key, key);
        own->bytes = bytes;
        memcpy(own->data, data, bytes);
        own->next = own_values;
        own_values = own;
        return;
    }
    pmix_key_t full;
    full_key(full, key);
    pmix_value_t value = {.type = PMIX_BYTE_OBJECT, .data.bo = {(char *)data, bytes}};
    check(PMIx_Put(PMIX_GLOBAL, full, &value), "publishing a value");
}

struct fence {
    pmix_status_t status;
    atomic_bool done;
};

static void fence_done(pmix_status_t status, void *argument)
{
    struct fence *fence = argument;
    fence->status = status;
    fence->done = true; /* pairs with the load in rte_fence, which then reads the status */
}

void rte_fence(void)
{
    if (!connected)
        return;
    check(PMIx_Commit(), "committing values");
    pmix_info_t collect = {.key = PMIX_COLLECT_DATA,
                           .value = {.type = PMIX_BOOL, .data.flag = true}};
    struct fence fence = {0};
    pmix_status_t status = PMIx_Fence_nb(NULL, 0, &collect, 1, fence_done, &fence);
    if (status == PMIX_SUCCESS) {
        BASE_WAIT_UNTIL(fence.done, .peer = BASE_NO_PEER);
        status = fence.status;
    }
    if (status != PMIX_SUCCESS && status != PMIX_OPERATION_SUCCEEDED) {
        /* A PE has probably died. The launcher knows which and how, so it gets to speak first. */
        uint64_t deadline = base_now_ns() + 4 * BASE_SECOND;
        BASE_WAIT_UNTIL(base_now_ns() > deadline, .peer = BASE_NO_PEER);
    }
    check(status, "waiting for the other PEs");
}

static void *copy_of(const void *data, size_t size, size_t *bytes)
{
    if (bytes)
        *bytes = size;
    void *copy = base_calloc(size + 1, 1);
    return size ? memcpy(copy, data, size) : copy;
}

void *rte_fetch(int pe, const char *key, size_t *bytes)
{
    pmix_key_t full;
    full_key(full, key);
    for (struct own_value *own = own_values; own; own = own->next)
        if (strcmp(own->key, full) == 0)
            return copy_of(own->data, own->bytes, bytes);

    pmix_value_t *value = connected ? lookup((pmix_rank_t)pe, full) : NULL;
    if (!value || value->type != PMIX_BYTE_OBJECT)
        base_fatal("PE %d did not publish %s; check that all PEs run the same program and Isomer",
                   pe, full);
    void *copy = copy_of(value->data.bo.bytes, value->data.bo.size, bytes);
    release(value);
    return copy;
}

void rte_abort(int status)
{
    if (connected)
        PMIx_Abort(status, "", NULL, 0);
}
