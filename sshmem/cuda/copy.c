/* The PE's own copies. They share one stream, so they take effect in order. */
#include <stdlib.h>

#include "base/message.h"
#include "sshmem/cuda/gpu.h"

/* Counts of copies, so that a quiet with none under way does not call the driver. They order no
 * data: the driver's synchronisation does. */
static _Atomic uint64_t begun, finished;

static pthread_mutex_t pool_lock = PTHREAD_MUTEX_INITIALIZER;
static struct sshmem_stage *pool;

static struct sshmem_cu_side side_of(const void *address, ptrdiff_t stride)
{
    return (struct sshmem_cu_side){.memory_type = SSHMEM_CU_MEMORYTYPE_UNIFIED,
                                   .address = sshmem_cu_at(address),
                                   .pitch = (size_t)stride};
}

/* The driver may refuse a pitch: one over its limit, or one that it did not choose itself. */
static bool enqueue_2d(const struct spml_blocks *copy, sshmem_cu_stream stream)
{
    if (BASE_MIN(copy->dest_stride, copy->source_stride) < (ptrdiff_t)copy->block_bytes)
        return false;
    struct sshmem_cu_2d rows = {side_of(copy->source, copy->source_stride),
                                side_of(copy->dest, copy->dest_stride), copy->block_bytes,
                                copy->count};
    return sshmem_cu.Memcpy2DAsync(&rows, stream) == SSHMEM_CUDA_SUCCESS;
}

void sshmem_gpu_enqueue(const struct spml_blocks *copy, sshmem_cu_stream stream)
{
    size_t count = copy->count, bytes = copy->block_bytes;
    if (copy->dest_stride == copy->source_stride && copy->dest_stride == (ptrdiff_t)bytes) {
        bytes *= count;
        count = 1;
    }
    if (!bytes || (count > 1 && enqueue_2d(copy, stream)))
        return;
    for (ptrdiff_t i = 0; i < (ptrdiff_t)count; i++) {
        char *dest = (char *)copy->dest + i * copy->dest_stride;
        const char *source = (const char *)copy->source + i * copy->source_stride;
        if (dest != source)
            SSHMEM_CU(MemcpyAsync, sshmem_cu_at(dest), sshmem_cu_at(source), bytes, stream);
    }
}

void sshmem_gpu_copy(struct spml_blocks blocks, struct sshmem_stage *stage)
{
    sshmem_gpu_enter();
    sshmem_gpu_enqueue(&blocks, sshmem_gpu_streams.own);
    if (stage)
        SSHMEM_CU(EventRecord, stage->free, sshmem_gpu_streams.own);
    sshmem_gpu_leave();
    begun++;
}

void sshmem_gpu_zero(void *dest, size_t bytes, size_t used_bytes)
{
    (void)used_bytes; /* even new memory is dirty */
    sshmem_gpu_enter();
    SSHMEM_CU(MemsetD8Async, sshmem_cu_at(dest), 0, bytes, sshmem_gpu_streams.own);
    sshmem_gpu_leave();
    begun++;
}

void sshmem_gpu_settle(void)
{
    uint64_t goal = begun;
    if (finished >= goal)
        return;
    sshmem_gpu_enter();
    SSHMEM_CU(StreamSynchronize, sshmem_gpu_streams.own);
    sshmem_gpu_leave();
    finished = goal; /* undoing another thread's later count only costs one more call */
}

/* ---- Pinned buffers ---- */

static struct sshmem_stage *new_stage(void)
{
    struct sshmem_stage *stage = base_calloc(1, sizeof *stage);
    void *memory;
    sshmem_gpu_enter();
    const char *why = SSHMEM_CU_TRY(MemHostAlloc, &memory, SSHMEM_STAGE_BYTES, 0);
    if (why)
        base_fatal("cannot pin %s of host memory: %s", base_size_text(SSHMEM_STAGE_BYTES), why);
    SSHMEM_CU(EventCreate, &stage->free, SSHMEM_CU_EVENT_DISABLE_TIMING);
    sshmem_gpu_leave();
    stage->memory = memory;
    return stage;
}

struct sshmem_stage *sshmem_stage_take(void)
{
    pthread_mutex_lock(&pool_lock);
    struct sshmem_stage *stage = pool;
    if (stage)
        pool = stage->next;
    pthread_mutex_unlock(&pool_lock);
    return stage ? stage : new_stage();
}

void sshmem_stage_give_back(struct sshmem_stage *stage)
{
    pthread_mutex_lock(&pool_lock);
    stage->next = pool;
    pool = stage;
    pthread_mutex_unlock(&pool_lock);
}

char *sshmem_stage_await(struct sshmem_stage *stage)
{
    sshmem_gpu_enter();
    SSHMEM_CU(EventSynchronize, stage->free);
    sshmem_gpu_leave();
    return stage->memory;
}

void sshmem_gpu_release(void)
{
    sshmem_gpu_access_close();
    while (pool) {
        struct sshmem_stage *stage = sshmem_stage_take();
        sshmem_gpu_enter();
        sshmem_cu.EventDestroy(stage->free);
        sshmem_cu.MemFreeHost(stage->memory);
        sshmem_gpu_leave();
        free(stage);
    }
    sshmem_gpu_close();
}
