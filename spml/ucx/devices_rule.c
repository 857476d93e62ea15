/* Which of a host's NICs a PE takes. It reads nothing but its arguments. */
#include "spml/ucx/devices.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* The CPUs in the smallest part of the machine that holds both the PE and the NIC. */
static int distance(hwloc_topology_t machine, hwloc_const_cpuset_t binding, hwloc_obj_t home)
{
    hwloc_obj_t both = home ? home : hwloc_get_root_obj(machine);
    while (both->parent && !hwloc_bitmap_isincluded(binding, both->cpuset))
        both = both->parent;
    return hwloc_bitmap_weight(both->cpuset);
}

static void mark_nearest(hwloc_topology_t machine, hwloc_const_cpuset_t binding,
                         const hwloc_obj_t *homes, int count, bool *nearest)
{
    int least = INT_MAX;
    for (int i = 0; i < count; i++)
        least = BASE_MIN(least, distance(machine, binding, homes[i]));
    for (int i = 0; i < count; i++)
        nearest[i] = distance(machine, binding, homes[i]) == least;
}

/* `nics` are all of one kind. */
static void choose_among(hwloc_topology_t machine, const hwloc_cpuset_t *bindings, int n_local,
                         int me, struct spml_ucx_nic **nics, int count)
{
    hwloc_obj_t *homes = base_calloc((size_t)count, sizeof(hwloc_obj_t));
    bool *mine = base_calloc((size_t)count, 2 * sizeof *mine), *theirs = mine + count;
    for (int i = 0; i < count; i++)
        homes[i] = spml_ucx_device_home(machine, nics[i]->name);
    mark_nearest(machine, bindings[me], homes, count, mine);

    int sharers = 0, turn = 0, near = 0;
    for (int pe = 0; pe < n_local; pe++) {
        mark_nearest(machine, bindings[pe], homes, count, theirs);
        if (pe == me)
            turn = sharers;
        sharers += memcmp(mine, theirs, (size_t)count * sizeof *mine) == 0;
    }
    for (int i = 0; i < count; i++)
        near += mine[i];

    /* Dealt in turn: with more NICs than PEs each has several, and else one. */
    int hands = BASE_MAX(BASE_MIN(sharers, near), 1);
    for (int i = 0, dealt = 0; i < count; i++)
        nics[i]->chosen = mine[i] && dealt++ % hands == turn % hands;
    free(mine);
    free(homes);
}

/* Puts that enter a host through one NIC can be seen to land (order.c), and UCX spreads them over
 * no more anyway. The fastest network wins, then the one with most NICs here, so alike hosts agree.
 */
static void keep_one_for_rdma(struct spml_ucx_nic *nics, int count)
{
    struct spml_ucx_nic *best = NULL;
    uint64_t best_merit = 0;
    for (int first = 0; first < count; first++) {
        uint64_t merit = (uint64_t)nics[first].rdma_gbits << 32;
        for (int i = 0; i < count && nics[first].rdma_gbits; i++)
            merit += nics[i].kind == nics[first].kind;
        if (merit <= best_merit)
            continue;
        best_merit = merit;
        for (best = nics; best->kind != nics[first].kind || !best->chosen;)
            best++;
    }
    for (int i = 0; i < count; i++)
        nics[i].chosen &= !nics[i].rdma_gbits || &nics[i] == best;
}

void spml_ucx_choose_nics(hwloc_topology_t machine, const hwloc_cpuset_t *bindings, int n_local,
                          int me, struct spml_ucx_nic *nics, int count)
{
    struct spml_ucx_nic **kin = base_calloc((size_t)count, sizeof(struct spml_ucx_nic *));
    for (int first = 0; first < count; first++) {
        int found = 0;
        for (int i = 0; i < count; i++)
            if (nics[i].kind == nics[first].kind)
                kin[found++] = &nics[i];
        if (kin[0] == &nics[first])
            choose_among(machine, bindings, n_local, me, kin, found);
    }
    free(kin);
    keep_one_for_rdma(nics, count);
}
