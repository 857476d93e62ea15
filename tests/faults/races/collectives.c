/* What collectives order, and their buffers. */
#include "cases.h"

CALLS_CASE(sync_of_another_team, "nothing orders the two PEs")
{
    static long data[N];
    shmem_team_t pair;
    shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, repaired ? 2 : 1, 2, NULL, 0, &pair);
    if (me == 0)
        shmem_long_put(data, values, N, 1); /* RACE */
    shmem_quiet();
    if (pair != SHMEM_TEAM_INVALID)
        shmem_team_sync(pair);
    if (me == 2)
        keep(shmem_long_g(data, 1)); /* RACE */
    shmem_team_destroy(pair);
}

CALLS_CASE(sync_of_an_active_set, "shmem_sync completes no puts")
{
    static long data[N], sync[SHMEM_SYNC_SIZE];
    if (me == 0)
        shmem_long_put(data, values, N, 1); /* RACE */
    if (me != 1)
        repaired ? shmem_barrier(0, 1, 2, sync) : shmem_sync(0, 1, 2, sync);
    if (me == 2)
        keep(shmem_long_g(data, 1)); /* RACE */
}

CALLS_CASE(broadcast_from_another_root, "nothing orders the two PEs")
{
    static long data[N], dest, source;
    if (me == 0)
        shmem_long_put(data, values, N, 1); /* RACE */
    shmem_quiet();
    shmem_long_broadcast(SHMEM_TEAM_WORLD, &dest, &source, 1, repaired ? 0 : 2);
    if (me == 2)
        keep(shmem_long_g(data, 1)); /* RACE */
}

CALLS_CASE(scan_for_reduction, "nothing orders the two PEs")
{
    static long data[N], sum;
    if (me == 2)
        shmem_long_put(data, values, N, 1); /* RACE */
    shmem_quiet();
    (repaired ? shmem_long_sum_reduce : shmem_long_sum_inscan)(SHMEM_TEAM_WORLD, &sum, &sum, 1);
    if (me == 0)
        keep(shmem_long_g(data, 1)); /* RACE */
}

CALLS_CASE(put_into_a_source, "reads it in shmem_long_sum_reduce")
{
    static long dest[N], source[N];
    if (me == 0)
        shmem_long_put(source, values, N, 1); /* RACE */
    repaired ? shmem_barrier_all() : shmem_quiet();
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, dest, source, N); /* RACE */
}

CALLS_CASE(get_from_a_dest, "byte 40 of*writes it in shmem_long_collect")
{
    static long dest[6], source[3];
    shmem_long_collect(SHMEM_TEAM_WORLD, dest, source, (size_t)me + 1); /* RACE */
    if (repaired)
        shmem_sync_all();
    if (me == 1)
        keep(shmem_long_g(&dest[5], 0)); /* RACE */
}

CALLS_CASE(gap_of_a_strided_dest, "shmem_long_alltoalls")
{
    static long dest[6], source[3];
    if (me == 0)
        keep(shmem_long_g(&dest[repaired ? 3 : 4], 1));            /* RACE */
    shmem_long_alltoalls(SHMEM_TEAM_WORLD, dest, source, 2, 1, 1); /* RACE */
}

CALLS_CASE(allocation_of_nothing, "nothing orders the two PEs")
{
    static long data[N];
    if (me == 0)
        shmem_long_put(data, values, N, 1); /* RACE */
    void *block = shmem_malloc(repaired ? 8 : 0);
    if (me == 2)
        keep(shmem_long_g(data, 1)); /* RACE */
    shmem_free(block);
}

CALLS_CASE(free_under_a_put, "shmem_free completes only the default context")
{
    long *block = shmem_malloc(sizeof values);
    shmem_ctx_t ctx;
    shmem_ctx_create(0, &ctx);
    if (me == 0)
        shmem_ctx_long_put(ctx, block, values, N, 1); /* RACE */
    if (repaired)
        shmem_ctx_destroy(ctx);
    shmem_free(block); /* RACE */
    if (!repaired)
        shmem_ctx_destroy(ctx);
}

CASE(result_of_a_request_read_early, "a non-blocking collective uses its buffers until it is done")
{
    static long dest, source;
    shmemx_req_h request;
    shmemx_long_sum_reduce_nb(SHMEM_TEAM_WORLD, &dest, &source, 1, &request); /* RACE */
    keep(source);
    shmem_barrier_all();
    if (repaired)
        shmemx_req_wait(&request);
    keep(dest); /* RACE */
    shmemx_req_wait(&request);
}

CALLS_CASE(put_after_the_start_of_a_sync, "nothing orders the two PEs")
{
    static long data[N];
    shmemx_req_h request;
    if (!repaired)
        shmemx_sync_nb(SHMEM_TEAM_WORLD, &request);
    if (me == 0)
        shmem_long_put(data, values, N, 1); /* RACE */
    shmem_quiet();
    if (repaired)
        shmemx_sync_nb(SHMEM_TEAM_WORLD, &request);
    while (shmemx_req_test(&request))
        continue;
    if (me == 2)
        keep(shmem_long_g(data, 1)); /* RACE */
}

CALLS_CASE(pairs_of_an_alltoallv, "shmemx_alltoallvmem")
{
    static char dest[6], source[3];
    size_t received[3];
    if (me == 0)
        keep(shmem_char_g(&dest[repaired ? 3 : 4], 1)); /* RACE */
    size_t to[] = {0, 2, 4}, from[] = {0, 1, 2}, sent[] = {1, 1, 1};
    shmemx_alltoallvmem(SHMEM_TEAM_WORLD, dest, to, received, source, from, sent); /* RACE */
}
