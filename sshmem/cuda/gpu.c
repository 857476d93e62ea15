/* The PE's CUDA context. It is chosen at the first use of GPU memory and not at start-up,
 * because a program picks its GPU once it knows its PE number. */
#include "sshmem/cuda/gpu.h"

#include "base/message.h"
#include "rte/rte.h"

struct sshmem_gpu_streams sshmem_gpu_streams;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic(sshmem_cu_context) context; /* its store publishes the streams to every load */

static const char *choose_device(sshmem_cu_context current, int *device)
{
    int count, unified;
    const char *why;
    if (current)
        why = SSHMEM_CU_TRY(CtxGetDevice, device);
    else if (!(why = SSHMEM_CU_TRY(DeviceGetCount, &count)))
        why = SSHMEM_CU_TRY(DeviceGet, device, rte_job.local_index % count);
    if (why || (why = SSHMEM_CU_TRY(DeviceGetAttribute, &unified,
                                    SSHMEM_CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING, *device)))
        return why;
    return unified ? NULL : base_reason("CUDA device %d has no unified addressing", *device);
}

/* A primary context is never released: the last release would free the program's memory too. */
static const char *choose_context(sshmem_cu_context *chosen)
{
    sshmem_cu_context current;
    int device;
    const char *why;
    if ((why = SSHMEM_CU_TRY(CtxGetCurrent, &current)) || (why = choose_device(current, &device)) ||
        (why = SSHMEM_CU_TRY(DevicePrimaryCtxRetain, chosen, device)))
        return why;
    base_debug("using CUDA device %d", device);
    if (!current || current == *chosen)
        return NULL;
    *chosen = current; /* the program made its own, and its kernels see only that one's memory */
    return SSHMEM_CU_TRY(DevicePrimaryCtxRelease, device);
}

static const char *create_streams(struct sshmem_gpu_streams *streams)
{
    const char *why = SSHMEM_CU_TRY(StreamCreate, &streams->own, SSHMEM_CU_STREAM_DEFAULT);
    if (!why &&
        (why = SSHMEM_CU_TRY(StreamCreate, &streams->serving, SSHMEM_CU_STREAM_NON_BLOCKING)))
        sshmem_cu.StreamDestroy(streams->own);
    return why;
}

static const char *open_locked(void)
{
    sshmem_cu_context chosen;
    const char *why;
    if ((why = choose_context(&chosen)) || (why = SSHMEM_CU_TRY(CtxPushCurrent, chosen)))
        return why;
    why = create_streams(&sshmem_gpu_streams);
    sshmem_gpu_leave();
    if (!why)
        context = chosen;
    return why;
}

const char *sshmem_gpu_open(void)
{
    if (context)
        return NULL;
    pthread_mutex_lock(&lock);
    const char *why = context ? NULL : open_locked();
    pthread_mutex_unlock(&lock);
    return why;
}

void sshmem_gpu_close(void)
{
    if (!context)
        return;
    sshmem_gpu_enter();
    sshmem_cu.StreamDestroy(sshmem_gpu_streams.own);
    sshmem_cu.StreamDestroy(sshmem_gpu_streams.serving);
    sshmem_gpu_leave();
    context = NULL;
}

void sshmem_gpu_adopt(void)
{
    sshmem_cu_context current;
    SSHMEM_CU(CtxGetCurrent, &current);
    if (!current)
        SSHMEM_CU(CtxSetCurrent, context);
}

void sshmem_gpu_enter(void)
{
    const char *why = sshmem_gpu_open();
    if (why)
        base_fatal("cannot use the GPU: %s", why);
    SSHMEM_CU(CtxPushCurrent, context);
}

void sshmem_gpu_leave(void)
{
    SSHMEM_CU(CtxPopCurrent, &(sshmem_cu_context){NULL});
}
