/* Loads the CUDA driver. It stays loaded, since the program may be using it too. */
#include <dlfcn.h>
#include <string.h>

#include "base/message.h"
#include "sshmem/cuda/gpu.h"

struct sshmem_cu_driver sshmem_cu;

static const char *failure;

const char *sshmem_cu_explain(sshmem_cu_result result, const char *function)
{
    if (result == SSHMEM_CUDA_SUCCESS)
        return NULL;
    const char *text = NULL;
    if (sshmem_cu.GetErrorString(result, &text) != SSHMEM_CUDA_SUCCESS || !text)
        text = "the driver has no text for it";
    return base_reason("%s failed with CUDA error %u: %s", function, result, text);
}

void sshmem_cu_insist(sshmem_cu_result result, const char *function)
{
    if (result != SSHMEM_CUDA_SUCCESS)
        base_fatal("%s; check the GPU buffer and its length, and the program's earlier kernels",
                   sshmem_cu_explain(result, function));
}

static const char *find_functions(void *library)
{
#define ROW(name, suffix, parameters) {"cu" #name #suffix, &sshmem_cu.name},
    static const struct {
        const char *symbol;
        void *member;
    } rows[] = {SSHMEM_CU_FUNCTIONS(ROW)};

    for (size_t i = 0; i < BASE_COUNT(rows); i++) {
        void *function = dlsym(library, rows[i].symbol);
        if (!function)
            return base_reason("the CUDA driver has no %s; install one for CUDA 11.1 or later",
                               rows[i].symbol);
        memcpy(rows[i].member, &function, sizeof function);
    }
    return NULL;
}

static const char *load(void)
{
    void *library = dlopen(SSHMEM_CU_LIBRARY, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return base_reason("no CUDA driver: %s", dlerror());
    const char *why = find_functions(library);
    if (why)
        return why;
    int count = 0;
    sshmem_cu_result result = sshmem_cu.Init(0);
    if (result != SSHMEM_CUDA_ERROR_NO_DEVICE && (why = sshmem_cu_explain(result, "cuInit")))
        return base_reason("no usable CUDA driver: %s", why);
    if (result == SSHMEM_CUDA_SUCCESS && (why = SSHMEM_CU_TRY(DeviceGetCount, &count)))
        return why;
    return count ? NULL : "no CUDA device; check nvidia-smi and CUDA_VISIBLE_DEVICES";
}

static void load_and_remember(void)
{
    failure = load();
}

const char *sshmem_gpu_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_and_remember);
    return failure;
}

bool sshmem_gpu_holds(const void *address)
{
    /* It needs no context, and leaves the type at 0 for memory that it has never seen. */
    unsigned attribute = SSHMEM_CU_POINTER_ATTRIBUTE_MEMORY_TYPE, type = 0;
    sshmem_cu_result result =
        sshmem_cu.PointerGetAttributes(1, &attribute, (void *[]){&type}, sshmem_cu_at(address));
    if (result != SSHMEM_CUDA_ERROR_INVALID_CONTEXT) /* cuda.h allows that answer too */
        sshmem_cu_insist(result, "cuPointerGetAttributes");
    return type == SSHMEM_CU_MEMORYTYPE_DEVICE;
}
