/* scoll/hier: a team on several hosts works as one team on each host, and one of the hosts'
 * leaders. Those are ordinary teams, so shm serves the first kind and tree the second.
 *
 * A host's leader is its first member. Hosts may be uneven, and their members in any order. */
#include <stdlib.h>

#include "rte/rte.h"
#include "scoll/component.h"

enum { LOCAL_ID = 1, LEADERS_ID = 2, ID_SHIFT = 56 };

/* A longer fcollect is bound by bandwidth, and gains nothing from being staged. */
#define MOST_STAGED_BYTES (256 * BASE_KIB)

struct host {
    int leader; /* its index among the leaders */
    int count;  /* of the team's members; 0 for a host that has none */
    int next;   /* while an fcollect is unpacked, its next block */
};

struct hier {
    struct team local;
    struct team leaders; /* on the other PEs it has only its `members` */
    struct scoll_pool staging;
    struct host hosts[]; /* all of the job's */
};

static struct host *host_of(struct hier *hier, const struct team *team, int index)
{
    return &hier->hosts[rte_job.host_of[core_member(&team->members, index)]];
}

static void join_part(const struct team *team, struct team *part, uint64_t which)
{
    struct scoll_id id = {team->id.high | which << ID_SHIFT, team->id.low};
    scoll_join(part, part->members, id, team->spare);
}

/* Fills in the hosts and both lists of members. */
static struct hier *survey(const struct team *team)
{
    size_t n_hosts = (size_t)rte_job.n_hosts;
    struct hier *hier = base_calloc(1, sizeof *hier + n_hosts * sizeof hier->hosts[0]);
    int *leaders = base_calloc(n_hosts + (size_t)rte_job.n_local, sizeof *leaders);
    int *local = leaders + n_hosts, n_leaders = 0, n_local = 0;
    for (int i = 0; i < team->size; i++) {
        int pe = core_member(&team->members, i);
        struct host *host = host_of(hier, team, i);
        if (!host->count++) {
            host->leader = n_leaders;
            leaders[n_leaders++] = pe;
        }
        if (rte_is_local(pe))
            local[n_local++] = pe;
    }
    hier->local.members = core_members_listed(local, n_local);
    hier->leaders.members = core_members_listed(leaders, n_leaders);
    free(leaders);
    return hier;
}

static void release(struct hier *hier)
{
    core_members_free(&hier->local.members);
    core_members_free(&hier->leaders.members);
    free(hier->staging.memory);
    free(hier);
}

static const char *hier_refusal(void)
{
    return scoll_shm.refusal();
}

static const char *hier_attach(struct scoll_module *module)
{
    const struct team *team = module->team;
    const char *one_host = "the team is on one host";
    if (rte_job.n_hosts == 1)
        return one_host;
    if (!scoll_scratch_view(rte_job.pe))
        return hier_refusal() ? hier_refusal() : "the PEs cannot map each other's memory";

    struct hier *hier = survey(team);
    int n_leaders = hier->leaders.members.size;
    if (n_leaders == 1 || n_leaders == team->size) {
        release(hier);
        return n_leaders == 1 ? one_host : "each member has a host to itself";
    }
    join_part(team, &hier->local, LOCAL_ID);
    if (hier->local.me == 0)
        join_part(team, &hier->leaders, LEADERS_ID);
    module->state = hier;
    return NULL;
}

static void hier_detach(struct scoll_module *module, bool job_is_ending)
{
    struct hier *hier = module->state;
    if (hier->local.me == 0)
        scoll_leave(&hier->leaders, job_is_ending);
    scoll_leave(&hier->local, job_is_ending);
    release(hier);
}

static void hier_sync(struct scoll_module *module, enum scoll_operation operation,
                      const struct scoll_call *call)
{
    struct hier *hier = module->state;
    scoll_run(&hier->local, operation, call);
    if (hier->local.me == 0)
        scoll_run(&hier->leaders, operation, call);
    scoll_run(&hier->local, operation, call);
}

/* Copies the leader's `dest` to the rest of its host. */
static void hand_down(struct hier *hier, const struct scoll_call *call)
{
    struct scoll_call down = *call;
    down.source = call->dest;
    down.root = 0;
    scoll_run(&hier->local, SCOLL_BROADCAST, &down);
}

static void hier_broadcast(struct scoll_module *module, enum scoll_operation operation,
                           const struct scoll_call *call)
{
    struct hier *hier = module->state;
    const struct team *team = module->team;
    int root_pe = core_member(&team->members, call->root);
    if (rte_is_local(root_pe)) {
        struct scoll_call here = *call;
        here.root = core_member_index(&hier->local.members, root_pe);
        scoll_run(&hier->local, operation, &here);
    }
    if (hier->local.me == 0) {
        struct scoll_call across = *call;
        across.root = host_of(hier, team, call->root)->leader;
        across.source = team->me == call->root ? call->source : call->dest;
        across.root_keeps_dest = true;
        scoll_run(&hier->leaders, operation, &across);
    }
    if (!rte_is_local(root_pe))
        hand_down(hier, call);
}

static void hier_reduce(struct scoll_module *module, enum scoll_operation operation,
                        const struct scoll_call *call)
{
    struct hier *hier = module->state;
    scoll_run(&hier->local, operation, call);
    if (hier->local.me == 0) {
        struct scoll_call across = *call;
        across.source = call->dest;
        scoll_run(&hier->leaders, operation, &across);
    }
    hand_down(hier, call);
}

/* From blocks grouped by host, in the leaders' order, to the team's order. */
static void unpack(struct hier *hier, const struct team *team, char *dest, const char *grouped,
                   size_t bytes)
{
    for (int i = 0, first = 0; i < hier->leaders.members.size; i++) {
        struct host *host = &hier->hosts[rte_job.host_of[core_member(&hier->leaders.members, i)]];
        host->next = first;
        first += host->count;
    }
    for (int i = 0; i < team->size; i++)
        memcpy(dest + (size_t)i * bytes, grouped + (size_t)host_of(hier, team, i)->next++ * bytes,
               bytes);
}

static bool hosts_are_even(struct hier *hier, const struct team *team)
{
    for (int i = 0; i < rte_job.n_hosts; i++)
        if (hier->hosts[i].count && hier->hosts[i].count * hier->leaders.members.size != team->size)
            return false;
    return true;
}

static void hier_fcollect(struct scoll_module *module, enum scoll_operation operation,
                          const struct scoll_call *call)
{
    struct hier *hier = module->state;
    const struct team *team = module->team;
    size_t total_bytes = (size_t)team->size * scoll_bytes(call);
    if (total_bytes > MOST_STAGED_BYTES) {
        scoll_pass(module, operation, call);
        return;
    }

    /* Until the end, `dest` holds only this host's blocks. */
    scoll_run(&hier->local, operation, call);
    if (hier->local.me == 0) {
        struct scoll_call across = {
            .dest = scoll_reserve(&hier->staging, total_bytes),
            .source = call->dest,
            .nelems = call->nelems * (size_t)hier->local.size,
            .width = call->width,
            .private_buffers = true,
            .dest_room = total_bytes,
        };
        scoll_run(&hier->leaders, hosts_are_even(hier, team) ? SCOLL_FCOLLECT : SCOLL_COLLECT,
                  &across);
        unpack(hier, team, call->dest, across.dest, scoll_bytes(call));
    }
    struct scoll_call all = *call;
    all.nelems *= (size_t)team->size;
    hand_down(hier, &all);
}

const struct scoll_component scoll_hier = {
    .base = {.name = "hier", .default_priority = 40},
    .functions =
        {
            [SCOLL_SYNC] = hier_sync,
            [SCOLL_BROADCAST] = hier_broadcast,
            [SCOLL_FCOLLECT] = hier_fcollect,
            [SCOLL_REDUCE] = hier_reduce,
        },
    .refusal = hier_refusal,
    .attach = hier_attach,
    .detach = hier_detach,
};
