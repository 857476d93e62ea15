/* sshmem/ucx: UCX allocates and registers the memory, and a neighbour maps it through its remote
 * key. It is a SysV segment where UCX's sysv transport is in use, and else private memory. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucp/api/ucp.h>

#include "base/message.h"
#include "host/limits.h"
#include "sshmem/sshmem.h"

struct handle {
    uint64_t address;
    char rkey[SSHMEM_HANDLE_BYTES - sizeof(uint64_t)];
};

/* The SPML of the request that made our regions. */
static const struct spml_life_cycle *ucx;

static const char *ucx_query(const struct sshmem_request *request)
{
    const struct spml_life_cycle *ops = request->spml->life_cycle;
    if (!ops->ucx_lock)
        return base_reason("it needs spml ucx, and the job has spml %s", request->spml->base.name);
    if (request->hints & SSHMEM_HUGEPAGES)
        return "UCX cannot promise huge pages";

    size_t limit = host_read_number("/proc/sys/kernel/shmmax", "", SIZE_MAX);
    if (request->bytes > limit)
        return base_reason("%s exceeds kernel.shmmax, which is %s; raise that",
                           base_size_text(request->bytes), base_size_text(limit));
    if (ops->ucx_has_transport("sysv"))
        return sshmem_query_host(request);
    if (ops->ucx_has_transport("posix"))
        return "UCX has no sysv transport, and its posix one fills /dev/shm with untouched pages; "
               "check UCX_TLS, kernel.shmmni and kernel.shmall";
    if (request->hints & SSHMEM_DIRECT)
        return "the hint is direct, and a neighbour cannot map UCX's memory; add sysv to UCX_TLS";
    return sshmem_query_host(request);
}

/* When UCX cannot have shared memory it takes private memory, and does not say so. */
static bool is_shared(const void *address)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    bool shared = false;
    char line[256], *rest;
    while (maps && !shared && fgets(line, sizeof line, maps))
        shared = strtoull(line, &rest, 16) == (uintptr_t)address && strstr(rest, " rw-s ");
    if (maps)
        fclose(maps);
    return shared;
}

static const char *pack_handle(ucp_context_h context, ucp_mem_h memory, void *address,
                               struct sshmem_handle *packed)
{
    if (!is_shared(address))
        return "UCX got no SysV segment; raise kernel.shmmni, kernel.shmall or ulimit -n";
    void *rkey;
    size_t bytes;
    ucs_status_t status = ucp_rkey_pack(context, memory, &rkey, &bytes);
    if (status != UCS_OK)
        return base_reason("UCX cannot make a remote key: %s", ucs_status_string(status));

    struct handle handle = {.address = (uintptr_t)address};
    memcpy(handle.rkey, rkey, BASE_MIN(bytes, sizeof handle.rkey));
    ucp_rkey_buffer_release(rkey);
    if (bytes > sizeof handle.rkey)
        return "UCX's remote key is too long; name fewer devices in UCX_NET_DEVICES";
    memcpy(packed->data, &handle, sizeof handle);
    packed->length = offsetof(struct handle, rkey) + bytes;
    return NULL;
}

static const char *allocate(ucp_context_h context, const struct sshmem_request *request,
                            struct sshmem_region *region)
{
    ucp_mem_map_params_t params = {
        .field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH |
                      UCP_MEM_MAP_PARAM_FIELD_FLAGS,
        .address = request->address,
        .length = request->bytes,
        .flags = UCP_MEM_MAP_ALLOCATE | UCP_MEM_MAP_FIXED,
    };
    ucp_mem_h memory;
    ucs_status_t status = ucp_mem_map(context, &params, &memory);
    if (status != UCS_OK)
        return base_reason("UCX cannot allocate %s: %s", base_size_text(request->bytes),
                           status == UCS_ERR_NO_MEMORY
                               ? base_explain_errno(ENOMEM)
                               : base_reason("%s; check ulimit -l", ucs_status_string(status)));

    *region = (struct sshmem_region){
        .memory = {.base = request->address, .bytes = request->bytes, .registration = memory}};
    const char *failure = NULL;
    if (ucx->ucx_has_transport("sysv"))
        failure = pack_handle(context, memory, request->address, &region->handle);
    if (failure)
        ucp_mem_unmap(context, memory);
    return failure;
}

static const char *ucx_create(const struct sshmem_request *request, struct sshmem_region *region)
{
    ucx = request->spml->life_cycle;
    const char *failure = allocate(ucx->ucx_lock(), request, region);
    ucx->ucx_unlock();
    return failure;
}

static void ucx_destroy(struct sshmem_region *region)
{
    ucp_mem_unmap(ucx->ucx_lock(), region->memory.registration);
    ucx->ucx_unlock();
}

static ucs_status_t map_key(int pe, const struct handle *handle, struct sshmem_view *view)
{
    ucp_ep_h endpoint = ucx->ucx_endpoint(pe);
    ucp_rkey_h rkey;
    ucs_status_t status =
        endpoint ? ucp_ep_rkey_unpack(endpoint, handle->rkey, &rkey) : UCS_ERR_UNREACHABLE;
    if (status != UCS_OK)
        return status;
    status = ucp_rkey_ptr(rkey, handle->address, &view->base);
    if (status == UCS_OK)
        view->state = rkey;
    else
        ucp_rkey_destroy(rkey);
    return status;
}

static const char *ucx_attach(int pe, const struct sshmem_handle *packed, struct sshmem_view *view)
{
    if (view->bytes > host_address_space_left())
        return base_explain_errno(ENOMEM);
    struct handle handle;
    memcpy(&handle, packed->data, sizeof handle);
    ucx->ucx_lock();
    ucs_status_t status = map_key(pe, &handle, view);
    ucx->ucx_unlock();
    if (status != UCS_OK)
        return base_reason("UCX cannot map the memory of PE %d: %s", pe, ucs_status_string(status));
    return NULL;
}

static void ucx_detach(struct sshmem_view *view)
{
    ucx->ucx_lock();
    ucp_rkey_destroy(view->state);
    ucx->ucx_unlock();
}

static const struct sshmem_ops ucx_ops = {ucx_create, ucx_destroy, ucx_attach, ucx_detach};

const struct sshmem_component sshmem_ucx = {
    .base = {.name = "ucx", .default_priority = 100},
    .query = ucx_query,
    .ops = &ucx_ops,
};
