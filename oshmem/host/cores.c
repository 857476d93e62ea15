#include "host/cores.h"

#include "base/util.h"
#include "host/machine.h"

void host_share_of(hwloc_topology_t topology, hwloc_const_cpuset_t part, hwloc_obj_type_t unit,
                   int index, int count, hwloc_cpuset_t cpus)
{
    int64_t units = hwloc_get_nbobjs_inside_cpuset_by_type(topology, part, unit);
    int64_t first = index * units / count, end = (index + 1) * units / count;
    hwloc_bitmap_zero(cpus);
    for (int64_t i = first; i < units && i < BASE_MAX(end, first + 1); i++) {
        hwloc_obj_t each = hwloc_get_obj_inside_cpuset_by_type(topology, part, unit, (unsigned)i);
        hwloc_bitmap_or(cpus, cpus, each->cpuset);
    }
}

void host_bind_to_share(int index, int count)
{
    struct host_machine machine;
    if (count == 1 || !host_machine_load(&machine, false))
        return;
    hwloc_topology_t topology = machine.topology;
    if (hwloc_topology_restrict(topology, machine.binding, 0) == 0 &&
        count <= hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE)) {
        host_share_of(topology, hwloc_get_root_obj(topology)->cpuset, HWLOC_OBJ_CORE, index, count,
                      machine.binding);
        hwloc_set_cpubind(topology, machine.binding, HWLOC_CPUBIND_PROCESS);
    }
    host_machine_free(&machine);
}
