#include "sshmem/sshmem.h"

#include "base/message.h"
#include "host/limits.h"

extern const struct sshmem_component sshmem_ucx, sshmem_mmap, sshmem_sysv, sshmem_cuda;

static const struct base_component *const components[] = {
    &sshmem_ucx.base, &sshmem_mmap.base, &sshmem_sysv.base, &sshmem_cuda.base, NULL,
};

const struct base_framework sshmem_framework = {"sshmem", BASE_SETTING_SSHMEM, components};

size_t sshmem_huge_page_bytes(void)
{
    return host_read_number("/proc/meminfo", "Hugepagesize:", 2048) * BASE_KIB;
}

const char *sshmem_query_host(const struct sshmem_request *request)
{
    if (request->hints & SSHMEM_CUDA)
        return "it supplies host memory, and the hint is cuda";
    if (!(request->hints & SSHMEM_HUGEPAGES))
        return NULL;
    size_t needed = request->bytes / sshmem_huge_page_bytes();
    size_t available = host_read_number("/proc/meminfo", "HugePages_Free:", 0) -
                       host_read_number("/proc/meminfo", "HugePages_Rsvd:", 0) +
                       host_read_number("/proc/sys/vm/nr_overcommit_hugepages", "", 0);
    if (available < needed)
        return base_reason("the hint hugepages needs %zu huge pages and %zu are free; raise "
                           "vm.nr_hugepages",
                           needed, available);
    return NULL;
}
