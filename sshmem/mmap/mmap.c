/* sshmem/mmap: a memfd, which neighbours open through /proc. */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/message.h"
#include "host/limits.h"
#include "host/memfile.h"
#include "sshmem/sshmem.h"

static struct host_memfile file_of(const struct sshmem_handle *handle)
{
    struct host_memfile file;
    memcpy(&file, handle->data, sizeof file);
    return file;
}

static const char *mmap_create(const struct sshmem_request *request, struct sshmem_region *region)
{
    struct host_memfile file;
    const char *why = host_memfile_create(&file, "isomer-heap", request->bytes,
                                          request->hints & SSHMEM_HUGEPAGES ? MFD_HUGETLB : 0);
    if (why)
        return why;
    if (mmap(request->address, request->bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
             file.fd, 0) == MAP_FAILED) {
        why = base_explain_errno(errno);
        close(file.fd);
        return base_reason("cannot map %s: %s", base_size_text(request->bytes), why);
    }
    *region = (struct sshmem_region){.memory = {.base = request->address, .bytes = request->bytes},
                                     .handle.length = sizeof file};
    memcpy(region->handle.data, &file, sizeof file);
    return NULL;
}

static void mmap_destroy(struct sshmem_region *region)
{
    munmap(region->memory.base, region->memory.bytes);
    struct host_memfile file = file_of(&region->handle);
    host_memfile_close(&file);
}

static const char *mmap_attach(const struct sshmem_handle *handle, struct sshmem_view *view)
{
    struct host_memfile file = file_of(handle);
    return host_memfile_map(&file, 0, view->bytes, &view->base);
}

static void mmap_detach(struct sshmem_view *view)
{
    munmap(view->base, view->bytes);
}

static const struct sshmem_ops mmap_ops = {mmap_create, mmap_destroy, mmap_attach, mmap_detach};

const struct sshmem_component sshmem_mmap = {
    .base = {.name = "mmap", .default_priority = 40},
    .query = sshmem_query_host,
    .ops = &mmap_ops,
};
