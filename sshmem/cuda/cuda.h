/* GPU memory as scoll/cuda needs it, beyond the table in sshmem.h. Safe from any thread, once that
 * table's `load` has succeeded. A failure ends the job. */
#ifndef SSHMEM_CUDA_H
#define SSHMEM_CUDA_H

#include "sshmem/sshmem.h"

#define SSHMEM_STAGE_BYTES BASE_MIB

extern const struct sshmem_memory sshmem_gpu_memory;

/* A pinned buffer of SSHMEM_STAGE_BYTES. They are kept for reuse. */
struct sshmem_stage;
struct sshmem_stage *sshmem_stage_take(void);
void sshmem_stage_give_back(struct sshmem_stage *stage);
/* Returns its memory, once the copies that named it are done. */
char *sshmem_stage_await(struct sshmem_stage *stage);

/* Begins a copy between memory of any kinds. They take effect in order. `stage` may be NULL. */
void sshmem_gpu_copy(struct spml_blocks blocks, struct sshmem_stage *stage);
/* Waits for all that any thread has begun. */
void sshmem_gpu_settle(void);

#endif
