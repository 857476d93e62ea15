/* Non-blocking collectives, for shmemx.h. The names are those proposed for the standard. */
#ifndef ISOMER_REQUESTS_H
#define ISOMER_REQUESTS_H

typedef struct isomer_request *shmemx_req_h;
#define SHMEMX_REQ_INVALID ISOMER_CAST(shmemx_req_h, 0L)

/* clang-format off */

/* Calls X(name, type, ending) for each typed routine that has a reduction's arguments. The lists
 * are the TYPES ones or the DISTINCT ones. */
#define ISOMER_NB_PLAIN(X, LIST)                                                                   \
    ISOMER_RMA_##LIST(X, _alltoall_nb) ISOMER_RMA_##LIST(X, _fcollect_nb)                          \
    ISOMER_RMA_##LIST(X, _max_reduce_nb) ISOMER_RMA_##LIST(X, _min_reduce_nb)                      \
    ISOMER_ARITHMETIC_##LIST(X, _sum_reduce_nb) ISOMER_ARITHMETIC_##LIST(X, _prod_reduce_nb)       \
    ISOMER_NB_LOGICAL(ISOMER_LOGICAL_##LIST, X)
#define ISOMER_NB_LOGICAL(TYPES, X)                                                                \
    TYPES(X, _and_reduce_nb) TYPES(X, _or_reduce_nb) TYPES(X, _xor_reduce_nb)

/* clang-format on */

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Each starts its blocking twin and returns 0, without waiting for another PE. Leave the buffers
 * alone until a test or wait has completed the request. */
#define ISOMER_NB_PROTOTYPE(name, T, op)                                              \
    int shmemx_##name##op(shmem_team_t team, T *dest, const T *source, size_t nelems, \
                          shmemx_req_h *request);
#define ISOMER_NB_BROADCAST_PROTOTYPE(name, T, op)                                                 \
    int shmemx_##name##op(shmem_team_t team, T *dest, const T *source, size_t nelems, int PE_root, \
                          shmemx_req_h *request);

int shmemx_sync_nb(shmem_team_t team, shmemx_req_h *request);
ISOMER_NB_PLAIN(ISOMER_NB_PROTOTYPE, TYPES)
ISOMER_NB_LOGICAL(ISOMER_OLD_INTEGERS, ISOMER_NB_PROTOTYPE)
ISOMER_NB_PROTOTYPE(alltoallmem, void, _nb)
ISOMER_NB_PROTOTYPE(fcollectmem, void, _nb)
ISOMER_RMA_TYPES(ISOMER_NB_BROADCAST_PROTOTYPE, _broadcast_nb)
ISOMER_NB_BROADCAST_PROTOTYPE(broadcastmem, void, _nb)

/* Both return 0 when the collective is complete, and then set *request to SHMEMX_REQ_INVALID. A
 * test returns 1 when it is not yet. An invalid request gives a negative result. */
int shmemx_req_test(shmemx_req_h *request);
int shmemx_req_wait(shmemx_req_h *request);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#ifdef ISOMER_GENERICS_H

#define ISOMER_NB_GENERIC(TYPES, op, team, dest, ...) \
    ISOMER_CHOOSE(ISOMER_##TYPES##_DISTINCT, ISOMER_EXTRA_CASE, op, dest)(team, dest, __VA_ARGS__)

#define shmemx_broadcast_nb(...) ISOMER_NB_GENERIC(RMA, _broadcast_nb, __VA_ARGS__)
#define shmemx_alltoall_nb(...) ISOMER_NB_GENERIC(RMA, _alltoall_nb, __VA_ARGS__)
#define shmemx_fcollect_nb(...) ISOMER_NB_GENERIC(RMA, _fcollect_nb, __VA_ARGS__)
#define shmemx_max_reduce_nb(...) ISOMER_NB_GENERIC(RMA, _max_reduce_nb, __VA_ARGS__)
#define shmemx_min_reduce_nb(...) ISOMER_NB_GENERIC(RMA, _min_reduce_nb, __VA_ARGS__)
#define shmemx_sum_reduce_nb(...) ISOMER_NB_GENERIC(ARITHMETIC, _sum_reduce_nb, __VA_ARGS__)
#define shmemx_prod_reduce_nb(...) ISOMER_NB_GENERIC(ARITHMETIC, _prod_reduce_nb, __VA_ARGS__)
#define shmemx_and_reduce_nb(...) ISOMER_NB_GENERIC(LOGICAL, _and_reduce_nb, __VA_ARGS__)
#define shmemx_or_reduce_nb(...) ISOMER_NB_GENERIC(LOGICAL, _or_reduce_nb, __VA_ARGS__)
#define shmemx_xor_reduce_nb(...) ISOMER_NB_GENERIC(LOGICAL, _xor_reduce_nb, __VA_ARGS__)

#elif defined(ISOMER_OVERLOADS_H)

#define ISOMER_NB_OVERLOAD(name, T, op)                                                     \
    ISOMER_EXTRA int shmemx##op(shmem_team_t team, T *dest, const T *source, size_t nelems, \
                                shmemx_req_h *request)                                      \
    {                                                                                       \
        return shmemx_##name##op(team, dest, source, nelems, request);                      \
    }
#define ISOMER_NB_BROADCAST_OVERLOAD(name, T, op)                                           \
    ISOMER_EXTRA int shmemx##op(shmem_team_t team, T *dest, const T *source, size_t nelems, \
                                int PE_root, shmemx_req_h *request)                         \
    {                                                                                       \
        return shmemx_##name##op(team, dest, source, nelems, PE_root, request);             \
    }
#define ISOMER_NB_COMPLEX(as, name, Real, op)                                                      \
    ISOMER_CXX_COMPLEX(Real)                                                                       \
    int as##op(shmem_team_t team, Complex<Real> *dest, const Complex<Real> *source, size_t nelems, \
               shmemx_req_h *request)                                                              \
    {                                                                                              \
        return shmemx_##name##op(team, reinterpret_cast<isomer_##name *>(dest),                    \
                                 reinterpret_cast<const isomer_##name *>(source), nelems,          \
                                 request);                                                         \
    }
#define ISOMER_NB_COMPLEXES(op)                             \
    ISOMER_NB_COMPLEX(shmemx, complexf, float, op)          \
    ISOMER_NB_COMPLEX(shmemx, complexd, double, op)         \
    ISOMER_NB_COMPLEX(shmemx_complexf, complexf, float, op) \
    ISOMER_NB_COMPLEX(shmemx_complexd, complexd, double, op)

extern "C++" {
ISOMER_NB_PLAIN(ISOMER_NB_OVERLOAD, DISTINCT)
ISOMER_RMA_DISTINCT(ISOMER_NB_BROADCAST_OVERLOAD, _broadcast_nb)
ISOMER_NB_COMPLEXES(_sum_reduce_nb)
ISOMER_NB_COMPLEXES(_prod_reduce_nb)
}

#endif

#endif
