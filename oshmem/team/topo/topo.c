#include "team/topo/topo.h"

extern const struct topo_component topo_hwloc, topo_unity;

static const struct base_component *const components[] = {&topo_hwloc.base, &topo_unity.base, NULL};

const struct base_framework topo_framework = {"topo", BASE_SETTING_TOPO, components};

/* Hosts are always known, so a mapping can do without whatever else a PE fails to find out. */
static const char *never_refuse(const struct base_component *component, void *argument)
{
    (void)component, (void)argument;
    return NULL;
}

const struct topo_component *topo_select(bool reorder, const char **why)
{
    if (!reorder)
        return &topo_unity;
    return (const struct topo_component *)base_select(&topo_framework, never_refuse, NULL, why);
}

int *topo_map(const struct topo_component *component, const struct topo_request *request)
{
    int *pe_of_node = base_calloc((size_t)request->shape->nodes, sizeof *pe_of_node);
    topo_mapping *map =
        request->shape->kind == TOPO_GRID ? component->map_grid : component->map_graph;
    map(request, pe_of_node);
    return pe_of_node;
}
