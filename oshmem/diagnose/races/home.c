#include "diagnose/races/home.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/message.h"
#include "host/memfile.h"
#include "rte/rte.h"
#include "team/agree.h"

/* Only the pages that are touched cost memory. The host's part takes the place of one home. */
#define HOME_BYTES (16 * BASE_GIB)
enum { FIRST_BLOCK = 1 << 24 }; /* the references below it are the low ones */

struct races_host *races_host;

struct races_home *races_home(int pe)
{
    return (struct races_home *)((char *)races_host + (size_t)(pe + 1) * HOME_BYTES);
}

static void prepare_own_home(void)
{
    struct races_home *home = races_home(rte_job.local_index);
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ADAPTIVE_NP);
    pthread_mutex_init(&home->lock, &attributes);
    pthread_mutexattr_destroy(&attributes);
    home->pe = rte_job.local_index;
    home->next_low = (races_ref)(base_round_up(sizeof *home, BASE_CACHE_LINE) / RACES_UNIT);
    home->next_block = FIRST_BLOCK;
    races_host->width = 3 * (unsigned)rte_job.n_local;
}

const char *races_homes_create(void)
{
    if (rte_job.n_local > RACES_MAX_PES)
        return base_reason("this host has more than %d PEs", RACES_MAX_PES);
    struct team *host = team_find(TEAM_HOST);
    size_t bytes = (size_t)(rte_job.n_local + 1) * HOME_BYTES;
    struct host_memfile own = {.fd = -1};
    struct host_memfile *files = base_calloc((size_t)rte_job.n_local, sizeof own);
    const char *why = NULL;
    if (rte_job.local_index == 0)
        why = host_memfile_create(&own, "isomer-races", bytes, 0);
    team_gather(host, files, &own, sizeof own);

    void *view = NULL;
    if (files[0].fd >= 0 && !(why = host_memfile_map(&files[0], 0, bytes, &view))) {
        madvise(view, bytes, MADV_DONTDUMP);
        races_host = view;
        prepare_own_home();
    }
    why = team_agree(host, why, NULL, 0);
    free(files);
    if (own.fd >= 0)
        close(own.fd);
    if (!why)
        return NULL;
    if (view)
        munmap(view, bytes);
    races_host = NULL;
    return why;
}

struct races_home *races_home_enter(int pe)
{
    struct races_home *home = races_home(pe);
    pthread_mutex_lock(&home->lock);
    return home;
}

void races_home_leave(struct races_home *home)
{
    pthread_mutex_unlock(&home->lock);
}

static races_ref *unused_list(struct races_home *home, enum races_pool pool, size_t bytes)
{
    return &home->unused[pool][__builtin_ctzll(races_room(bytes) / RACES_UNIT)];
}

/* An unused block is linked through its third word. It keeps the first two, which tell the holder
 * of a stale reference that it is unused. */
static races_ref *link_of(struct races_home *home, races_ref block)
{
    return (races_ref *)races_at(home, block) + 2;
}

races_ref races_allocate(struct races_home *home, enum races_pool pool, size_t bytes)
{
    races_ref *list = unused_list(home, pool, bytes), block = *list;
    if (block) {
        *list = *link_of(home, block);
        return block;
    }
    /* Accesses get low references, which fit in a history's entry. So do pages: every access reads
     * one, and close together they stay in the cache. */
    races_ref *next =
        pool == RACES_ACCESSES || pool == RACES_PAGES ? &home->next_low : &home->next_block;
    block = *next;
    *next += (races_ref)(races_room(bytes) / RACES_UNIT);
    if (home->next_low > FIRST_BLOCK || home->next_block > HOME_BYTES / RACES_UNIT)
        base_fatal("the race finder has run out of room; use less data, or set "
                   "SHMEM_CHECK_RACES=0");
    return block;
}

void races_free(struct races_home *home, enum races_pool pool, races_ref block, size_t bytes)
{
    races_ref *list = unused_list(home, pool, bytes);
    *link_of(home, block) = *list;
    *list = block;
}
