/* Where on its host this PE runs. */
#include "team/topo/hwloc/place.h"

#include "host/machine.h"

static const struct topo_place nowhere = {{-1, -1, -1}};

/* An object is known by its first CPU, because PEs in different cgroups count objects differently.
 * It also makes one place of NUMA nodes that serve the same cores, such as DRAM and HBM. */
struct topo_place topo_place_of(hwloc_topology_t machine, hwloc_const_cpuset_t cpus)
{
    struct topo_place place = nowhere;
    hwloc_obj_t object = hwloc_get_obj_covering_cpuset(machine, cpus);
    for (; object; object = object->parent) {
        int name = hwloc_bitmap_first(object->cpuset);
        if (hwloc_obj_type_is_dcache(object->type))
            place.at[TOPO_CACHE] = name;
        if (object->memory_arity > 0 && place.at[TOPO_NUMA] < 0)
            place.at[TOPO_NUMA] = name;
    }
    return place;
}

static struct topo_place own_place;

static void find_own_place(void)
{
    struct host_machine machine;
    own_place = nowhere;
    if (!host_machine_load(&machine, false))
        return;
    own_place = topo_place_of(machine.topology, machine.binding);
    host_machine_free(&machine);
}

struct topo_place topo_own_place(int host)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_own_place);
    struct topo_place place = own_place;
    place.at[TOPO_HOST] = host;
    return place;
}
