/* sshmem/sysv: a System V segment. Linux lets neighbours attach one that is marked for removal, so
 * it is marked at once and disappears with its last user. */
#include <errno.h>
#include <string.h>
#include <sys/shm.h>

#include "base/message.h"
#include "host/limits.h"
#include "rte/rte.h"
#include "sshmem/sshmem.h"

const char *sshmem_sysv_query(const struct sshmem_request *request)
{
    size_t limit = host_read_number("/proc/sys/kernel/shmmax", "", SIZE_MAX);
    if (request->bytes > limit)
        return base_reason("%s exceeds kernel.shmmax, which is %s; raise that",
                           base_size_text(request->bytes), base_size_text(limit));
    return sshmem_query_host(request);
}

static const char *explain_shmget(int error, bool huge)
{
    if (error == ENOSPC)
        return "the host's SysV limits are reached; raise kernel.shmmni or kernel.shmall";
    if (error == EPERM && huge)
        return "SysV huge pages are only for the group vm.hugetlb_shm_group";
    return base_explain_errno(error);
}

static const char *sysv_create(const struct sshmem_request *request, struct sshmem_region *region)
{
    bool huge = request->hints & SSHMEM_HUGEPAGES;
    int id = shmget(IPC_PRIVATE, request->bytes, 0600 | (huge ? SHM_HUGETLB : SHM_NORESERVE));
    if (id < 0)
        return base_reason("shmget: %s", explain_shmget(errno, huge));
    void *base = shmat(id, request->address, SHM_REMAP);
    int error = errno;
    shmctl(id, IPC_RMID, NULL);
    if (base == (void *)-1)
        return base_reason("shmat: %s", base_explain_errno(error));

    *region = (struct sshmem_region){.memory = {.base = base, .bytes = request->bytes},
                                     .handle.length = sizeof id};
    memcpy(region->handle.data, &id, sizeof id);
    return NULL;
}

static void sysv_destroy(struct sshmem_region *region)
{
    shmdt(region->memory.base);
}

const char *sshmem_sysv_attach(const struct sshmem_handle *handle, struct sshmem_view *view)
{
    if (!rte_job.shares_ipc)
        return "the PEs of this host are in different IPC namespaces";
    int id;
    memcpy(&id, handle->data, sizeof id);
    void *base = shmat(id, view->base, 0);
    if (base == (void *)-1 && view->base)
        base = shmat(id, NULL, 0);
    if (base == (void *)-1)
        return base_reason("shmat: %s", base_explain_errno(errno));
    view->base = base;
    return NULL;
}

void sshmem_sysv_detach(struct sshmem_view *view)
{
    shmdt(view->base);
}

static const struct sshmem_ops sysv_ops = {sysv_create, sysv_destroy, sshmem_sysv_attach,
                                           sshmem_sysv_detach};

const struct sshmem_component sshmem_sysv = {
    .base = {.name = "sysv", .default_priority = 30},
    .query = sshmem_sysv_query,
    .ops = &sysv_ops,
};
