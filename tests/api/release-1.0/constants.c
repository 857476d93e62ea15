/* What the headers of release 1.0.0 compiled into programs. */
#include <shmemx.h>

#define HOLDS(constant, value) _Static_assert((constant) == (value), #constant " has changed");

/* clang-format off */
HOLDS(SHMEM_MAJOR_VERSION, 1)          HOLDS(SHMEM_MINOR_VERSION, 6)
HOLDS(SHMEM_MAX_NAME_LEN, 256)
HOLDS(SHMEM_THREAD_SINGLE, 0)          HOLDS(SHMEM_THREAD_FUNNELED, 1)
HOLDS(SHMEM_THREAD_SERIALIZED, 2)      HOLDS(SHMEM_THREAD_MULTIPLE, 3)
HOLDS(SHMEM_CMP_EQ, 1)                 HOLDS(SHMEM_CMP_NE, 2)
HOLDS(SHMEM_CMP_GT, 3)                 HOLDS(SHMEM_CMP_GE, 4)
HOLDS(SHMEM_CMP_LT, 5)                 HOLDS(SHMEM_CMP_LE, 6)
HOLDS(SHMEM_SIGNAL_SET, 1)             HOLDS(SHMEM_SIGNAL_ADD, 2)
HOLDS(SHMEM_MALLOC_ATOMICS_REMOTE, 1)  HOLDS(SHMEM_MALLOC_SIGNAL_REMOTE, 2)
HOLDS(SHMEMX_MALLOC_CUDA, 65536)
HOLDS(SHMEM_CTX_SERIALIZED, 1)         HOLDS(SHMEM_CTX_PRIVATE, 2)
HOLDS(SHMEM_CTX_NOSTORE, 4)
HOLDS(SHMEM_CTX_SESSION_BATCH, 1)      HOLDS(SHMEM_CTX_SESSION_TOTAL_OPS, 1)
HOLDS(SHMEM_TEAM_NUM_CONTEXTS, 1)
HOLDS(SHMEM_SYNC_VALUE, 0)             HOLDS(SHMEM_SYNC_SIZE, 8)
HOLDS(SHMEM_BARRIER_SYNC_SIZE, 8)      HOLDS(SHMEM_BCAST_SYNC_SIZE, 8)
HOLDS(SHMEM_REDUCE_SYNC_SIZE, 8)       HOLDS(SHMEM_COLLECT_SYNC_SIZE, 8)
HOLDS(SHMEM_ALLTOALL_SYNC_SIZE, 8)     HOLDS(SHMEM_ALLTOALLS_SYNC_SIZE, 8)
HOLDS(SHMEM_REDUCE_MIN_WRKDATA_SIZE, 8)

HOLDS(sizeof(shmem_ctx_t), sizeof(void *))
HOLDS(sizeof(shmem_team_t), sizeof(void *))
/* clang-format on */

/* The struct is its one field, of this type. */
#define HOLDS_ONLY(Struct, field, T) \
    HOLDS(sizeof(Struct), sizeof(T)) \
    HOLDS(_Generic((Struct){0}.field, T : 1, default : 0), 1)

                                                        HOLDS_ONLY(shmem_team_config_t,
                                                                   num_contexts, int)
                                                            HOLDS_ONLY(shmem_ctx_session_config_t,
                                                                       total_ops, size_t)

    /* To the compiler, a handle is no integer constant. */
    int main(void)
{
    return (uintptr_t)SHMEM_CTX_INVALID != 0 || (uintptr_t)SHMEM_CTX_DEFAULT != 1 ||
           (uintptr_t)SHMEM_TEAM_INVALID != 0 || (uintptr_t)SHMEM_TEAM_WORLD != 1 ||
           (uintptr_t)SHMEM_TEAM_SHARED != 2 || (uintptr_t)SHMEMX_TEAM_NODE != 3;
}
