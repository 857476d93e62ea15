#include "spml/ucx/worker.h"

#include <stdlib.h>

#include "base/message.h"
#include "spml/ucx/native.h"
#include "spml/ucx/sysv.h"

struct spml_worker *spml_workers[SPML_MAX_WORKERS];
atomic_int spml_worker_count;

static pthread_mutex_t pool_lock = PTHREAD_MUTEX_INITIALIZER;
static bool pool_is_full;

static struct spml_worker *add_worker(ucp_worker_h handle)
{
    /* A line of padding keeps two workers apart. */
    struct spml_worker *worker = base_calloc(1, sizeof *worker + BASE_CACHE_LINE);
    spml_lock_init(&worker->lock);
    worker->handle = handle;
    worker->index = spml_worker_count;
    worker->peers = spml_table_new(4);
    TAILQ_INIT(&worker->ordering);
    TAILQ_INIT(&worker->open_links);
    STAILQ_INIT(&worker->outbox);
    STAILQ_INIT(&worker->spare_messages);
    STAILQ_INIT(&worker->spare_results);
    STAILQ_INIT(&worker->gpu_turns);
    ucs_status_t status = ucp_worker_get_efd(handle, &worker->event_fd);
    if (status != UCS_OK)
        base_fatal("UCX cannot wake a sleeping PE: %s", ucs_status_string(status));
    spml_receive_open(worker);
    spml_sysv_restrict();
    spml_workers[worker->index] = worker;
    spml_worker_count++; /* publishes the entry to the loads in progress.c */
    return worker;
}

const char *spml_workers_open(void)
{
    ucp_worker_h handle;
    const char *failure = spml_setup_start(&handle);
    if (!failure)
        add_worker(handle);
    return failure;
}

void spml_workers_close(void)
{
    for (; spml_worker_count; spml_worker_count--) {
        struct spml_worker *worker = spml_workers[spml_worker_count - 1];
        spml_peers_clear(worker);
        ucp_worker_destroy(worker->handle); /* and its endpoints, whose callbacks need the peers */
        spml_table_free(&worker->peers);
        spml_stream_close(worker);
        spml_results_close(worker);
        spml_native_close(worker);
        free(worker);
    }
    pool_is_full = false;
    spml_setup_stop();
}

/* One that no context uses, else a new one, else the least used. */
static struct spml_worker *choose_private(void)
{
    struct spml_worker *best = spml_workers[SPML_MAIN_WORKER];
    for (int i = SPML_MAIN_WORKER + 1; i < spml_worker_count; i++)
        if (best->index == SPML_MAIN_WORKER || spml_workers[i]->contexts < best->contexts)
            best = spml_workers[i];
    if (pool_is_full || (best->index != SPML_MAIN_WORKER && !best->contexts))
        return best;

    ucp_worker_h handle;
    const char *failure = spml_setup_another_worker(&handle);
    if (failure)
        base_debug("contexts share %d UCX workers, because %s", spml_worker_count, failure);
    else
        best = add_worker(handle);
    pool_is_full = failure || spml_worker_count == SPML_MAX_WORKERS;
    return best;
}

struct spml_worker *spml_worker_take(bool private_use)
{
    pthread_mutex_lock(&pool_lock);
    struct spml_worker *worker = private_use ? choose_private() : spml_workers[SPML_MAIN_WORKER];
    worker->contexts++;
    pthread_mutex_unlock(&pool_lock);
    return worker;
}

void spml_worker_give_back(struct spml_worker *worker)
{
    pthread_mutex_lock(&pool_lock);
    worker->contexts--;
    pthread_mutex_unlock(&pool_lock);
}
