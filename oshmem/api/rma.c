/* Puts and gets. */
#include "api/access.h"

#define CONTIGUOUS(name, T, width, transfer, nbi)                                \
    API_WITH_CTX(void, name, (T * dest, const T *source, size_t nelems, int pe), \
                 transfer(routine, ctx, dest, source, nelems, width, pe, nbi))

#define PUT_AND_GET(put, get, T, width)            \
    CONTIGUOUS(put, T, width, api_put, false)      \
    CONTIGUOUS(get, T, width, api_get, false)      \
    CONTIGUOUS(put##_nbi, T, width, api_put, true) \
    CONTIGUOUS(get##_nbi, T, width, api_get, true)

#define STRIDED(strided, blocked, T, width, transfer)                                              \
    API_WITH_CTX(void, strided,                                                                    \
                 (T * dest, const T *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, int pe), \
                 transfer(routine, ctx, dest, source,                                              \
                          &(struct core_strides){dst, sst, 1, nelems, width}, pe))                 \
    API_WITH_CTX(void, blocked,                                                                    \
                 (T * dest, const T *source, ptrdiff_t dst, ptrdiff_t sst, size_t bsize,           \
                  size_t nblocks, int pe),                                                         \
                 transfer(routine, ctx, dest, source,                                              \
                          &(struct core_strides){dst, sst, bsize, nblocks, width}, pe))

/* Volatile, because each call is one access that another PE may be waiting for. The slow path takes
 * a copy's address, so that the direct one needs no stack frame. */
#define ONE_ELEMENT(name, T)                                                                  \
    BASE_INLINE void p_##name(const char *routine, shmem_ctx_t ctx, T *dest, T value, int pe) \
    {                                                                                         \
        char *view;                                                                           \
        if (core_direct(CORE_GATE_VALUE, (uintptr_t)ctx, dest, 1, sizeof(T), pe, &view))      \
            *(volatile T *)view = value;                                                      \
        else                                                                                  \
            api_put_slow(routine, ctx, dest, (T[]){value}, 1, sizeof(T), pe, false);          \
    }                                                                                         \
    BASE_INLINE T g_##name(const char *routine, shmem_ctx_t ctx, const T *source, int pe)     \
    {                                                                                         \
        char *view;                                                                           \
        if (core_direct(CORE_GATE_VALUE, (uintptr_t)ctx, source, 1, sizeof(T), pe, &view)) {  \
            T value = *(volatile T *)view;                                                    \
            core_end_get();                                                                   \
            return value;                                                                     \
        }                                                                                     \
        T copy;                                                                               \
        api_get_slow(routine, ctx, &copy, source, 1, sizeof(T), pe, false);                   \
        return copy;                                                                          \
    }                                                                                         \
    API_WITH_CTX(void, name##_p, (T * dest, T value, int pe),                                 \
                 p_##name(routine, ctx, dest, value, pe))                                     \
    API_WITH_CTX(T, name##_g, (const T *source, int pe), return g_##name(routine, ctx, source, pe))

#define TYPED(name, T, unused)                                        \
    ONE_ELEMENT(name, T)                                              \
    PUT_AND_GET(name##_put, name##_get, T, sizeof(T))                 \
    STRIDED(name##_iput, name##_ibput, T, sizeof(T), api_put_strided) \
    STRIDED(name##_iget, name##_ibget, T, sizeof(T), api_get_strided)

#define SIZED(bits)                                                   \
    PUT_AND_GET(put##bits, get##bits, void, bits / 8)                 \
    STRIDED(iput##bits, ibput##bits, void, bits / 8, api_put_strided) \
    STRIDED(iget##bits, ibget##bits, void, bits / 8, api_get_strided)

ISOMER_RMA_TYPES(TYPED, ~)
ISOMER_RMA_SIZES(SIZED)
PUT_AND_GET(putmem, getmem, void, 1)
