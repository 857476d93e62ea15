/* The standard's routines. shmem.h and pshmem.h each include this, with their own ISOMER_NAME. */

/* Declares shmem_<name> and shmem_ctx_<name>. */
#define ISOMER_WITH_CTX(Result, name, ...)         \
    Result ISOMER_NAME(shmem_##name)(__VA_ARGS__); \
    Result ISOMER_NAME(shmem_ctx_##name)(shmem_ctx_t ctx, __VA_ARGS__);

/* Start-up, shut-down and queries */

void ISOMER_NAME(shmem_init)(void);
int ISOMER_NAME(shmem_init_thread)(int requested, int *provided);
void ISOMER_NAME(shmem_finalize)(void);
__attribute__((__noreturn__)) void ISOMER_NAME(shmem_global_exit)(int status);
void ISOMER_NAME(shmem_query_initialized)(int *initialized);
void ISOMER_NAME(shmem_query_thread)(int *provided);
int ISOMER_NAME(shmem_my_pe)(void);
int ISOMER_NAME(shmem_n_pes)(void);
int ISOMER_NAME(shmem_pe_accessible)(int pe);
int ISOMER_NAME(shmem_addr_accessible)(const void *addr, int pe);
void *ISOMER_NAME(shmem_ptr)(const void *dest, int pe);
void ISOMER_NAME(shmem_info_get_version)(int *major, int *minor);
void ISOMER_NAME(shmem_info_get_name)(char *name);
void ISOMER_NAME(shmem_pcontrol)(int level, ...);

/* The symmetric heap */

void *ISOMER_NAME(shmem_malloc)(size_t size);
void *ISOMER_NAME(shmem_malloc_with_hints)(size_t size, long hints);
void *ISOMER_NAME(shmem_calloc)(size_t count, size_t size);
void *ISOMER_NAME(shmem_align)(size_t alignment, size_t size);
void *ISOMER_NAME(shmem_realloc)(void *ptr, size_t size);
void ISOMER_NAME(shmem_free)(void *ptr);

/* Teams */

int ISOMER_NAME(shmem_team_my_pe)(shmem_team_t team);
int ISOMER_NAME(shmem_team_n_pes)(shmem_team_t team);
int ISOMER_NAME(shmem_team_get_config)(shmem_team_t team, long config_mask,
                                       shmem_team_config_t *config);
int ISOMER_NAME(shmem_team_translate_pe)(shmem_team_t src_team, int src_pe, shmem_team_t dest_team);
void *ISOMER_NAME(shmem_team_ptr)(shmem_team_t team, const void *dest, int pe);
int ISOMER_NAME(shmem_team_split_strided)(shmem_team_t parent_team, int start, int stride, int size,
                                          const shmem_team_config_t *config, long config_mask,
                                          shmem_team_t *new_team);
int ISOMER_NAME(shmem_team_split_2d)(shmem_team_t parent_team, int xrange,
                                     const shmem_team_config_t *xaxis_config, long xaxis_mask,
                                     shmem_team_t *xaxis_team,
                                     const shmem_team_config_t *yaxis_config, long yaxis_mask,
                                     shmem_team_t *yaxis_team);
void ISOMER_NAME(shmem_team_destroy)(shmem_team_t team);

/* Contexts */

int ISOMER_NAME(shmem_ctx_create)(long options, shmem_ctx_t *ctx);
int ISOMER_NAME(shmem_team_create_ctx)(shmem_team_t team, long options, shmem_ctx_t *ctx);
void ISOMER_NAME(shmem_ctx_destroy)(shmem_ctx_t ctx);
int ISOMER_NAME(shmem_ctx_get_team)(shmem_ctx_t ctx, shmem_team_t *team);
void ISOMER_NAME(shmem_ctx_session_start)(shmem_ctx_t ctx, long options,
                                          const shmem_ctx_session_config_t *config,
                                          long config_mask);
void ISOMER_NAME(shmem_ctx_session_stop)(shmem_ctx_t ctx);

/* Puts and gets: shmem_long_put, shmem_put64, shmem_putmem and so on */

#define ISOMER_CONTIGUOUS(put, get, T)                                                \
    ISOMER_WITH_CTX(void, put, T *dest, const T *source, size_t nelems, int pe)       \
    ISOMER_WITH_CTX(void, get, T *dest, const T *source, size_t nelems, int pe)       \
    ISOMER_WITH_CTX(void, put##_nbi, T *dest, const T *source, size_t nelems, int pe) \
    ISOMER_WITH_CTX(void, get##_nbi, T *dest, const T *source, size_t nelems, int pe) \
    ISOMER_WITH_CTX(void, put##_signal, T *dest, const T *source, size_t nelems,      \
                    uint64_t *sig_addr, uint64_t signal, int sig_op, int pe)          \
    ISOMER_WITH_CTX(void, put##_signal_nbi, T *dest, const T *source, size_t nelems,  \
                    uint64_t *sig_addr, uint64_t signal, int sig_op, int pe)
#define ISOMER_STRIDED(name, T)                                                         \
    ISOMER_WITH_CTX(void, name, T *dest, const T *source, ptrdiff_t dst, ptrdiff_t sst, \
                    size_t nelems, int pe)
#define ISOMER_BLOCKED(name, T)                                                         \
    ISOMER_WITH_CTX(void, name, T *dest, const T *source, ptrdiff_t dst, ptrdiff_t sst, \
                    size_t bsize, size_t nblocks, int pe)

#define ISOMER_TYPED_RMA(name, T, unused)                     \
    ISOMER_WITH_CTX(void, name##_p, T *dest, T value, int pe) \
    ISOMER_WITH_CTX(T, name##_g, const T *source, int pe)     \
    ISOMER_CONTIGUOUS(name##_put, name##_get, T)              \
    ISOMER_STRIDED(name##_iput, T)                            \
    ISOMER_STRIDED(name##_iget, T)                            \
    ISOMER_BLOCKED(name##_ibput, T)                           \
    ISOMER_BLOCKED(name##_ibget, T)
#define ISOMER_SIZED_RMA(bits)                    \
    ISOMER_CONTIGUOUS(put##bits, get##bits, void) \
    ISOMER_STRIDED(iput##bits, void)              \
    ISOMER_STRIDED(iget##bits, void)              \
    ISOMER_BLOCKED(ibput##bits, void)             \
    ISOMER_BLOCKED(ibget##bits, void)

ISOMER_RMA_TYPES(ISOMER_TYPED_RMA, ~)
ISOMER_RMA_SIZES(ISOMER_SIZED_RMA)
ISOMER_CONTIGUOUS(putmem, getmem, void)

/* Atomics */

#define ISOMER_EXTENDED_AMO(name, T, unused)                                          \
    ISOMER_WITH_CTX(T, name##_atomic_fetch, const T *source, int pe)                  \
    ISOMER_WITH_CTX(void, name##_atomic_fetch_nbi, T *fetch, const T *source, int pe) \
    ISOMER_WITH_CTX(void, name##_atomic_set, T *dest, T value, int pe)                \
    ISOMER_WITH_CTX(T, name##_atomic_swap, T *dest, T value, int pe)                  \
    ISOMER_WITH_CTX(void, name##_atomic_swap_nbi, T *fetch, T *dest, T value, int pe)
#define ISOMER_STANDARD_AMO(name, T, unused)                                                  \
    ISOMER_WITH_CTX(T, name##_atomic_compare_swap, T *dest, T cond, T value, int pe)          \
    ISOMER_WITH_CTX(void, name##_atomic_compare_swap_nbi, T *fetch, T *dest, T cond, T value, \
                    int pe)                                                                   \
    ISOMER_WITH_CTX(void, name##_atomic_inc, T *dest, int pe)                                 \
    ISOMER_WITH_CTX(T, name##_atomic_fetch_inc, T *dest, int pe)                              \
    ISOMER_WITH_CTX(void, name##_atomic_fetch_inc_nbi, T *fetch, T *dest, int pe)
#define ISOMER_COMBINING_AMO(name, T, op)                                 \
    ISOMER_WITH_CTX(void, name##_atomic##op, T *dest, T value, int pe)    \
    ISOMER_WITH_CTX(T, name##_atomic_fetch##op, T *dest, T value, int pe) \
    ISOMER_WITH_CTX(void, name##_atomic_fetch##op##_nbi, T *fetch, T *dest, T value, int pe)

ISOMER_EXTENDED_TYPES(ISOMER_EXTENDED_AMO, ~)
ISOMER_AMO_TYPES(ISOMER_STANDARD_AMO, ~)
ISOMER_AMO_TYPES(ISOMER_COMBINING_AMO, _add)
ISOMER_BITWISE_TYPES(ISOMER_COMBINING_AMO, _and)
ISOMER_BITWISE_TYPES(ISOMER_COMBINING_AMO, _or)
ISOMER_BITWISE_TYPES(ISOMER_COMBINING_AMO, _xor)

/* Signals */

ISOMER_WITH_CTX(void, signal_add, uint64_t *sig_addr, uint64_t signal, int pe)
ISOMER_WITH_CTX(void, signal_set, uint64_t *sig_addr, uint64_t signal, int pe)
uint64_t ISOMER_NAME(shmem_signal_fetch)(const uint64_t *sig_addr);
uint64_t ISOMER_NAME(shmem_signal_wait_until)(uint64_t *sig_addr, int cmp, uint64_t cmp_value);

/* Waits and tests */

#define ISOMER_WAIT_ONE(name, T, unused)                                         \
    void ISOMER_NAME(shmem_##name##_wait_until)(T * ivar, int cmp, T cmp_value); \
    int ISOMER_NAME(shmem_##name##_test)(T * ivar, int cmp, T cmp_value);
#define ISOMER_WAIT_SET(wait, test, suffix, T, values)                                           \
    void ISOMER_NAME(wait##_all##suffix)(T * ivars, size_t nelems, const int *status, int cmp,   \
                                         values);                                                \
    int ISOMER_NAME(test##_all##suffix)(T * ivars, size_t nelems, const int *status, int cmp,    \
                                        values);                                                 \
    size_t ISOMER_NAME(wait##_any##suffix)(T * ivars, size_t nelems, const int *status, int cmp, \
                                           values);                                              \
    size_t ISOMER_NAME(test##_any##suffix)(T * ivars, size_t nelems, const int *status, int cmp, \
                                           values);                                              \
    size_t ISOMER_NAME(wait##_some##suffix)(T * ivars, size_t nelems, size_t * indices,          \
                                            const int *status, int cmp, values);                 \
    size_t ISOMER_NAME(test##_some##suffix)(T * ivars, size_t nelems, size_t * indices,          \
                                            const int *status, int cmp, values);
#define ISOMER_WAIT_MANY(name, T, prefix)                                             \
    ISOMER_WAIT_SET(prefix##name##_wait_until, prefix##name##_test, , T, T cmp_value) \
    ISOMER_WAIT_SET(prefix##name##_wait_until, prefix##name##_test, _vector, T, const T *cmp_values)

ISOMER_WAIT_TYPES(ISOMER_WAIT_ONE, ~)
ISOMER_AMO_TYPES(ISOMER_WAIT_MANY, shmem_)
ISOMER_SHORTS(ISOMER_WAIT_MANY, shmemx_) /* not in the standard, but programs use their generics */

/* Ordering and locks */

void ISOMER_NAME(shmem_fence)(void);
void ISOMER_NAME(shmem_ctx_fence)(shmem_ctx_t ctx);
void ISOMER_NAME(shmem_quiet)(void);
void ISOMER_NAME(shmem_ctx_quiet)(shmem_ctx_t ctx);
ISOMER_WITH_CTX(void, pe_quiet, const int *target_pes, size_t npes)
void ISOMER_NAME(shmem_set_lock)(long *lock);
int ISOMER_NAME(shmem_test_lock)(long *lock);
void ISOMER_NAME(shmem_clear_lock)(long *lock);

/* Collectives */

void ISOMER_NAME(shmem_barrier_all)(void);
void ISOMER_NAME(shmem_sync_all)(void);
int ISOMER_NAME(shmem_team_sync)(shmem_team_t team);

#define ISOMER_DATA_COLLECTIVES(prefix, T, suffix)                                            \
    int ISOMER_NAME(prefix##_broadcast##suffix)(shmem_team_t team, T * dest, const T *source, \
                                                size_t nelems, int PE_root);                  \
    int ISOMER_NAME(prefix##_collect##suffix)(shmem_team_t team, T * dest, const T *source,   \
                                              size_t nelems);                                 \
    int ISOMER_NAME(prefix##_fcollect##suffix)(shmem_team_t team, T * dest, const T *source,  \
                                               size_t nelems);                                \
    int ISOMER_NAME(prefix##_alltoall##suffix)(shmem_team_t team, T * dest, const T *source,  \
                                               size_t nelems);                                \
    int ISOMER_NAME(prefix##_alltoalls##suffix)(shmem_team_t team, T * dest, const T *source, \
                                                ptrdiff_t dst, ptrdiff_t sst, size_t nelems);
#define ISOMER_TYPED_COLLECTIVES(name, T, unused) ISOMER_DATA_COLLECTIVES(shmem_##name, T, )
#define ISOMER_REDUCTION(name, T, op) \
    int ISOMER_NAME(shmem_##name##op)(shmem_team_t team, T * dest, const T *source, size_t nreduce);

ISOMER_RMA_TYPES(ISOMER_TYPED_COLLECTIVES, ~)
ISOMER_DATA_COLLECTIVES(shmem, void, mem)
ISOMER_LOGICAL_TYPES(ISOMER_REDUCTION, _and_reduce)
ISOMER_LOGICAL_TYPES(ISOMER_REDUCTION, _or_reduce)
ISOMER_LOGICAL_TYPES(ISOMER_REDUCTION, _xor_reduce)
ISOMER_RMA_TYPES(ISOMER_REDUCTION, _max_reduce)
ISOMER_RMA_TYPES(ISOMER_REDUCTION, _min_reduce)
ISOMER_ARITHMETIC_TYPES(ISOMER_REDUCTION, _sum_reduce)
ISOMER_ARITHMETIC_TYPES(ISOMER_REDUCTION, _prod_reduce)
ISOMER_ARITHMETIC_TYPES(ISOMER_REDUCTION, _sum_inscan)
ISOMER_ARITHMETIC_TYPES(ISOMER_REDUCTION, _sum_exscan)

/* Deprecated. They carry no warning attribute, because old programs build with -Werror. */

void ISOMER_NAME(start_pes)(int npes);
int ISOMER_NAME(_my_pe)(void);
int ISOMER_NAME(_num_pes)(void);
void *ISOMER_NAME(shmalloc)(size_t size);
void *ISOMER_NAME(shmemalign)(size_t alignment, size_t size);
void *ISOMER_NAME(shrealloc)(void *ptr, size_t size);
void ISOMER_NAME(shfree)(void *ptr);
void ISOMER_NAME(shmem_wait)(long *ivar, long cmp_value);
void ISOMER_NAME(shmem_wait_until)(long *ivar, int cmp, long cmp_value);
void ISOMER_NAME(shmem_clear_cache_inv)(void);
void ISOMER_NAME(shmem_set_cache_inv)(void);
void ISOMER_NAME(shmem_clear_cache_line_inv)(void *dest);
void ISOMER_NAME(shmem_set_cache_line_inv)(void *dest);
void ISOMER_NAME(shmem_udcflush)(void);
void ISOMER_NAME(shmem_udcflush_line)(void *dest);

#define ISOMER_OLD_WAIT(name, T, unused) \
    void ISOMER_NAME(shmem_##name##_wait)(T * ivar, T cmp_value);
#define ISOMER_OLD_EXTENDED_AMO(name, T, unused)                     \
    T ISOMER_NAME(shmem_##name##_fetch)(const T *source, int pe);    \
    void ISOMER_NAME(shmem_##name##_set)(T * dest, T value, int pe); \
    T ISOMER_NAME(shmem_##name##_swap)(T * dest, T value, int pe);
#define ISOMER_OLD_STANDARD_AMO(name, T, unused)                            \
    T ISOMER_NAME(shmem_##name##_cswap)(T * dest, T cond, T value, int pe); \
    void ISOMER_NAME(shmem_##name##_inc)(T * dest, int pe);                 \
    T ISOMER_NAME(shmem_##name##_finc)(T * dest, int pe);                   \
    void ISOMER_NAME(shmem_##name##_add)(T * dest, T value, int pe);        \
    T ISOMER_NAME(shmem_##name##_fadd)(T * dest, T value, int pe);

ISOMER_OLD_INTEGERS(ISOMER_OLD_WAIT, ~)
ISOMER_OLD_EXTENDED(ISOMER_OLD_EXTENDED_AMO, ~)
ISOMER_SIGNED(ISOMER_OLD_STANDARD_AMO, ~)

#define ISOMER_OLD_COLLECTIVES(bits)                                                         \
    void ISOMER_NAME(shmem_broadcast##bits)(void *dest, const void *source, size_t nelems,   \
                                            int PE_root, ISOMER_ACTIVE_SET, long *pSync);    \
    void ISOMER_NAME(shmem_collect##bits)(void *dest, const void *source, size_t nelems,     \
                                          ISOMER_ACTIVE_SET, long *pSync);                   \
    void ISOMER_NAME(shmem_fcollect##bits)(void *dest, const void *source, size_t nelems,    \
                                           ISOMER_ACTIVE_SET, long *pSync);                  \
    void ISOMER_NAME(shmem_alltoall##bits)(void *dest, const void *source, size_t nelems,    \
                                           ISOMER_ACTIVE_SET, long *pSync);                  \
    void ISOMER_NAME(shmem_alltoalls##bits)(void *dest, const void *source, ptrdiff_t dst,   \
                                            ptrdiff_t sst, size_t nelems, ISOMER_ACTIVE_SET, \
                                            long *pSync);
#define ISOMER_OLD_REDUCTION(name, T, op)                                                         \
    void ISOMER_NAME(shmem_##name##op)(T * dest, const T *source, int nreduce, ISOMER_ACTIVE_SET, \
                                       T *pWrk, long *pSync);

void ISOMER_NAME(shmem_barrier)(ISOMER_ACTIVE_SET, long *pSync);
void ISOMER_NAME(shmem_sync)(ISOMER_ACTIVE_SET, long *pSync);
ISOMER_OLD_SIZES(ISOMER_OLD_COLLECTIVES)
ISOMER_OLD_INTEGERS(ISOMER_OLD_REDUCTION, _and_to_all)
ISOMER_OLD_INTEGERS(ISOMER_OLD_REDUCTION, _or_to_all)
ISOMER_OLD_INTEGERS(ISOMER_OLD_REDUCTION, _xor_to_all)
ISOMER_OLD_ORDERED(ISOMER_OLD_REDUCTION, _max_to_all)
ISOMER_OLD_ORDERED(ISOMER_OLD_REDUCTION, _min_to_all)
ISOMER_OLD_ARITHMETIC(ISOMER_OLD_REDUCTION, _sum_to_all)
ISOMER_OLD_ARITHMETIC(ISOMER_OLD_REDUCTION, _prod_to_all)
