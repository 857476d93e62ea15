/* sshmem/ucx: UCX allocates and registers the memory. It is a SysV segment where UCX's sysv
 * transport is in use, and else private memory. A neighbour attaches it by its id: through UCX that
 * would take an endpoint for every pair of PEs on the host. */
#include <errno.h>
#include <string.h>

#include "base/message.h"
#include "host/limits.h"
#include "rte/rte.h"
#include "sshmem/sshmem.h"

static const char *ucx_query(const struct sshmem_request *request)
{
    if (request->spml != &spml_ucx)
        return base_reason("it needs spml ucx, and the job has spml %s", request->spml->base.name);
    if (request->hints & SSHMEM_HUGEPAGES)
        return "UCX cannot promise huge pages";
    if (spml_ucx_has_nic() && !base_values[BASE_SETTING_SSHMEM].set)
        return "the NIC would pin it at once, and other memory only when a peer first wants it";
    if (!rte_job.shares_ipc)
        return "the PEs of this host are in different IPC namespaces";
    const char *why = sshmem_sysv_query(request);
    if (why)
        return why;

    if (spml_ucx_has_transport("sysv")) {
        /* UCX maps a neighbour's copy at the first put, even where this PE has given up on that. */
        if (request->bytes * (size_t)(rte_job.n_local - 1) > host_address_space_left())
            return base_reason("mapping the neighbours' memory: %s", base_explain_errno(ENOMEM));
        return NULL;
    }
    if (spml_ucx_has_transport("posix"))
        return "UCX has no sysv transport, and its posix one fills /dev/shm with untouched pages; "
               "check UCX_TLS, kernel.shmmni and kernel.shmall";
    if (request->hints & SSHMEM_DIRECT)
        return "the hint is direct, and a neighbour cannot map UCX's memory; add sysv to UCX_TLS";
    return NULL;
}

static void ucx_destroy(struct sshmem_region *region)
{
    spml_ucx_free(&region->memory);
}

static const char *ucx_create(const struct sshmem_request *request, struct sshmem_region *region)
{
    *region = (struct sshmem_region){0};
    const char *why = spml_ucx_allocate(request->address, request->bytes, &region->memory);
    if (why || !spml_ucx_has_transport("sysv"))
        return why;

    /* When UCX cannot have shared memory it takes private memory, and does not say so. */
    int id = spml_ucx_sysv_id(request->address);
    if (id < 0) {
        ucx_destroy(region);
        return "UCX got no SysV segment; raise kernel.shmmni, kernel.shmall or ulimit -n";
    }
    region->handle.length = sizeof id;
    memcpy(region->handle.data, &id, sizeof id);
    return NULL;
}

static const struct sshmem_ops ucx_ops = {ucx_create, ucx_destroy, sshmem_sysv_attach,
                                          sshmem_sysv_detach};

const struct sshmem_component sshmem_ucx = {
    .base = {.name = "ucx", .default_priority = 100},
    .query = ucx_query,
    .ops = &ucx_ops,
};
