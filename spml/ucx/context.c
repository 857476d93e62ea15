/* Contexts, their links, and the completion of what those carry. */
#include <stdlib.h>

#include "rte/rte.h"
#include "spml/ucx/link.h"
#include "spml/ucx/progress.h"

enum { BATCH_AUTO, BATCH_ON, BATCH_OFF }; /* SHMEM_SPML_UCX_BATCH's words */

static unsigned rail_users[SPML_RAILS];

bool spml_route_is_native(int pe)
{
    int64_t batch = base_setting_number(BASE_SETTING_SPML_UCX_BATCH);
    if (batch != BATCH_AUTO)
        return batch == BATCH_OFF;
    if (rte_is_local(pe))
        return spml_worker.has_shared_memory || spml_worker.has_nic;
    return spml_worker.has_nic && spml_peer_has_nic(pe);
}

struct spml_context *spml_context_create(bool private_use)
{
    (void)private_use; /* the progress thread shares every context */
    /* A line of padding keeps the locks of two contexts apart. */
    return base_calloc(1, sizeof(struct spml_context) + BASE_CACHE_LINE);
}

void spml_context_destroy(struct spml_context *context)
{
    _Atomic(struct spml_link *) *links = context->links;
    if (links) {
        spml_quiet(context, SPML_ALL_PES);
        spml_lock();
        rail_users[context->rail] -= context->has_native_links;
        spml_unlock();
        for (int pe = 0; pe < rte_job.n_pes; pe++)
            free(links[pe]);
        free(links);
    }
    free(context);
}

static void choose_rail(struct spml_context *context)
{
    for (int rail = 0; rail < SPML_RAILS; rail++)
        if (rail_users[rail] < rail_users[context->rail])
            context->rail = rail;
    rail_users[context->rail]++;
    context->has_native_links = true;
}

struct spml_link *spml_link_create(struct spml_context *context, int pe)
{
    spml_lock();
    if (!context->links)
        context->links = base_calloc((size_t)rte_job.n_pes, sizeof *context->links);
    struct spml_link *link = context->links[pe];
    if (!link) {
        link = base_calloc(1, sizeof *link);
        link->context = context;
        link->peer = spml_peer(pe);
        link->native = spml_route_is_native(pe);
        STAILQ_INIT(&link->batch_results);
        if (link->native && !context->has_native_links)
            choose_rail(context);
        context->links[pe] = link;
    }
    spml_unlock();
    return link;
}

void spml_link_mark_busy(struct spml_link *link)
{
    if (link->busy)
        return;
    link->busy = true;
    LIST_INSERT_HEAD(&link->context->busy, link, among_busy);
    link->context->busy_count++;
}

/* What one quiet waits for on one link. Other threads may add to the link meanwhile. */
struct goal {
    struct spml_link *link;
    uint64_t message, posted;
};

static struct goal start_goal(struct spml_link *link, atomic_uint *flushes)
{
    if (link->flushed != link->posted)
        spml_native_flush(link, flushes);
    return (struct goal){link, spml_batch_complete(link), link->posted};
}

/* Turns new requests away from the half, but only once the other has drained: two quiets could
 * otherwise keep both in use. */
static bool half_drained(struct spml_link *link, bool half)
{
    if (!link->requests[half])
        return true;
    if (!link->requests[!half])
        atomic_store_explicit(&link->newer_half, !half, memory_order_relaxed);
    return false;
}

static void await_goal(const struct goal *goal)
{
    SPML_WAIT_UNTIL(goal->link->peer->acknowledged >= goal->message);
    SPML_WAIT_UNTIL(half_drained(goal->link, false));
    SPML_WAIT_UNTIL(half_drained(goal->link, true));
}

static void end_goal(const struct goal *goal)
{
    struct spml_link *link = goal->link;
    link->flushed = BASE_MAX(link->flushed, goal->posted);
    if (link->busy && !link->batch && !link->requests[0] && !link->requests[1] &&
        link->flushed == link->posted && link->last_message <= link->peer->acknowledged) {
        link->busy = false;
        LIST_REMOVE(link, among_busy);
        link->context->busy_count--;
    }
}

/* Which of a context's links to complete; by default, all. */
struct scope {
    struct spml_link *only, *except;
    bool native_only;
};

/* Every link is asked before any is waited for, so a quiet takes one round trip. */
static void complete(struct spml_context *context, struct scope scope)
{
    struct goal few[8], *goals = few;
    size_t count = 0;
    atomic_uint flushes = 0;

    spml_lock();
    if (scope.only) {
        goals[count++] = start_goal(scope.only, &flushes);
    } else {
        if (context->busy_count > BASE_COUNT(few))
            goals = base_calloc(context->busy_count, sizeof *goals);
        for (struct spml_link *link = LIST_FIRST(&context->busy); link;
             link = LIST_NEXT(link, among_busy))
            if (link != scope.except && (link->native || !scope.native_only))
                goals[count++] = start_goal(link, &flushes);
    }
    spml_unlock();
    if (count) {
        SPML_WAIT_UNTIL(flushes == 0);
        for (size_t i = 0; i < count; i++)
            await_goal(&goals[i]);
        spml_lock();
        for (size_t i = 0; i < count; i++)
            end_goal(&goals[i]);
        spml_unlock();
    }
    if (goals != few)
        free(goals);
}

void spml_quiet(struct spml_context *context, int pe)
{
    struct spml_link *link = pe == SPML_ALL_PES ? NULL : spml_link_find(context, pe);
    if (link || (pe == SPML_ALL_PES && context->links))
        complete(context, (struct scope){.only = link});
}

bool spml_quiet_before(struct spml_context *context, int pe)
{
    struct spml_link *link = spml_link_find(context, pe);
    spml_lock();
    bool in_order = link && !link->native && spml_batch_only_writes(link);
    spml_unlock();
    complete(context, (struct scope){.except = in_order ? link : NULL});
    return in_order;
}

/* UCX's own fence does not order one transport against another, so this one flushes. */
void spml_fence(struct spml_context *context, int pe)
{
    struct spml_link *link = pe == SPML_ALL_PES ? NULL : spml_link_find(context, pe);
    if (link ? link->native : pe == SPML_ALL_PES && context->has_native_links)
        complete(context, (struct scope){.only = link, .native_only = true});
}
