/* What the files of sshmem/cuda share. */
#ifndef SSHMEM_CUDA_GPU_H
#define SSHMEM_CUDA_GPU_H

#include "sshmem/cuda/cuda.h"
#include "sshmem/cuda/driver.h"

/* The functions of sshmem_gpu_memory. Loading touches no GPU yet. */
const char *sshmem_gpu_load(void);
void sshmem_gpu_release(void);
bool sshmem_gpu_holds(const void *address);
void sshmem_gpu_zero(void *dest, size_t bytes, size_t used_bytes);
void sshmem_gpu_carry(struct spml_context *context, const struct spml_transfer *whole);

/* Filled in once sshmem_gpu_load has succeeded. */
extern BASE_HIDDEN struct sshmem_cu_driver sshmem_cu;

/* NULL for success, or a reason that names the function. */
const char *sshmem_cu_explain(sshmem_cu_result result, const char *function);
void sshmem_cu_insist(sshmem_cu_result result, const char *function);

/* Call the driver. A failure gives a reason, or ends the job. */
#define SSHMEM_CU_TRY(name, ...) sshmem_cu_explain(sshmem_cu.name(__VA_ARGS__), "cu" #name)
#define SSHMEM_CU(name, ...) sshmem_cu_insist(sshmem_cu.name(__VA_ARGS__), "cu" #name)

static inline sshmem_cu_address sshmem_cu_at(const void *address)
{
    return (uintptr_t)address;
}

/* Chooses the PE's context, unless that is done. Returns NULL, or a reason. */
const char *sshmem_gpu_open(void);
void sshmem_gpu_close(void);

/* Makes the PE's context current on a thread that has none. */
void sshmem_gpu_adopt(void);

/* Between these the PE's context is current, whatever the program has on this thread. */
void sshmem_gpu_enter(void);
void sshmem_gpu_leave(void);

/* Valid between those two. */
struct sshmem_gpu_streams {
    /* The PE's own copies. Like cudaMemcpy, they follow the work on the default stream. */
    sshmem_cu_stream own;
    /* Other PEs' puts and gets, which no kernel of this PE may hold up. */
    sshmem_cu_stream serving;
};
extern BASE_HIDDEN struct sshmem_gpu_streams sshmem_gpu_streams;

/* Also only between those two. */
void sshmem_gpu_enqueue(const struct spml_blocks *copy, sshmem_cu_stream stream);

struct sshmem_stage {
    char *memory;
    sshmem_cu_event free; /* follows the last copy that uses `memory` */
    struct sshmem_stage *next;
};

/* The SPML's way into GPU segments. Opening it twice does nothing. */
extern BASE_HIDDEN const struct spml_access sshmem_gpu_access;
void sshmem_gpu_access_open(void);
void sshmem_gpu_access_close(void);

#endif
