/* Sandia's and Open MPI's names. The typed ones are stamped, so each shape is tried on one type. */
#include <shmemx.h>

#include "tests/support/check.h"

#ifndef HAVE_SHMEMX_WTIME
#error programs define their own shmemx_wtime without this
#endif

static int me, npes, right, left;

static void blocked_strides(void)
{
    static short source[6] = {1, 2, 3, 4, 5, 6}, dest[8][6];
    shmemx_short_ibput(dest[0], source, 4, 3, 2, 2, right);
    shmemx_ctx_short_ibput(SHMEM_CTX_DEFAULT, dest[1], source, 4, 3, 2, 2, right);
    shmemx_ibput(dest[2], source, 4, 3, 2, 2, right);
    shmemx_ibput(SHMEM_CTX_DEFAULT, dest[3], source, 4, 3, 2, 2, right);
    short fetched[6] = {0};
    shmemx_short_ibget(fetched, source, 4, 3, 2, 2, right);
    shmemx_ctx_short_ibget(SHMEM_CTX_DEFAULT, dest[4], source, 4, 3, 2, 2, right);
    shmemx_ibget(dest[5], source, 4, 3, 2, 2, right);
    shmemx_ibget(SHMEM_CTX_DEFAULT, dest[6], source, 4, 3, 2, 2, right);
    memcpy(dest[7], fetched, sizeof fetched); /* the destination of a get need not be symmetric */
    shmem_barrier_all();
    for (int i = 0; i < 8; i++)
        CHECK_THAT(!memcmp(dest[i], (short[]){1, 2, 0, 0, 4, 5}, sizeof dest[i]), "form %d", i);
}

static void scans(void)
{
    static long source = 3, dest[4];
    CHECK_EQ(shmemx_long_sum_inscan(SHMEM_TEAM_WORLD, &dest[0], &source, 1), 0);
    shmemx_sum_inscan(SHMEM_TEAM_WORLD, &dest[1], &source, 1);
    shmemx_long_sum_exscan(SHMEM_TEAM_WORLD, &dest[2], &source, 1);
    shmemx_sum_exscan(SHMEM_TEAM_WORLD, &dest[3], &source, 1);
    for (int i = 0; i < 4; i++)
        CHECK_EQ(dest[i], 3L * (me + (i < 2)));
}

static void signals(void)
{
    static uint64_t signal[2] = {50, 50};
    (shmemx_signal_set)(&signal[0], 1, right);
    shmemx_signal_set(SHMEM_CTX_DEFAULT, &signal[1], 2, right);
    shmem_fence();
    (shmemx_signal_add)(&signal[0], 10, right);
    shmemx_signal_add(&signal[1], 20, right);
    shmem_barrier_all();
    CHECK(signal[0] == 11 && signal[1] == 22);
}

static void exact_width_accesses(void)
{
    static int16_t narrow;
    static int64_t word, flag;
    const int64_t big = INT64_C(1) << 40;
    shmemx_int16_p(&narrow, -3, right);
    shmemx_int64_set(&word, big, right);
    shmem_quiet();
    CHECK_EQ(shmemx_int16_g(&narrow, right), -3);
    CHECK_EQ(shmemx_int64_swap(&word, big + 1, right), big);
    CHECK_EQ(shmemx_int64_cswap(&word, big + 1, big + 2, right), big + 1);
    CHECK_EQ(shmemx_int64_fadd(&word, 3, right), big + 2);
    CHECK_EQ(shmemx_int64_finc(&word, right), big + 5);
    shmemx_int64_add(&word, 5, right);
    shmemx_int64_inc(&word, right);
    shmem_quiet();
    CHECK_EQ(shmemx_int64_fetch(&word, right), big + 12);

    shmemx_int64_p(&flag, left + 1, left);
    shmemx_int64_wait(&flag, 0);
    shmem_int64_wait(&flag, 0);
    shmemx_int64_wait_until(&flag, SHMEM_CMP_GT, 0);
    CHECK_EQ(flag, me + 1);
}

static void exact_width_bits(void)
{
    static uint32_t bits = 0xc;
    CHECK_EQ(shmemx_uint32_atomic_fetch_and(&bits, 0x6, right), 0xc);
    CHECK_EQ(shmemx_uint32_atomic_fetch_or(&bits, 0x5, right), 0x4);
    CHECK_EQ(shmemx_uint32_atomic_fetch_xor(&bits, 0x3, right), 0x5);
    shmemx_uint32_atomic_and(&bits, 0x3, right);
    shmem_fence();
    shmemx_uint32_atomic_or(&bits, 0xa, right);
    shmem_fence();
    shmemx_uint32_atomic_xor(&bits, 0x9, right);
    shmem_barrier_all();
    CHECK_EQ(bits, 0x3);
}

/* Three PEs give 3, 6 and 7. */
#define REDUCES(routine, T, expected)                               \
    do {                                                            \
        static T source, dest, work[SHMEM_REDUCE_MIN_WRKDATA_SIZE]; \
        static long sync[SHMEM_REDUCE_SYNC_SIZE];                   \
        source = (T[]){3, 6, 7}[me];                                \
        routine(&dest, &source, 1, 0, 0, 3, work, sync);            \
        CHECK_EQ(dest, expected);                                   \
    } while (0)
static void exact_width_reductions(void)
{
    REDUCES(shmemx_int16_and_to_all, int16_t, 2);
    REDUCES(shmemx_int32_or_to_all, int32_t, 7);
    REDUCES(shmemx_int64_xor_to_all, int64_t, 2);
    REDUCES(shmemx_int16_max_to_all, int16_t, 7);
    REDUCES(shmemx_int32_min_to_all, int32_t, 3);
    REDUCES(shmemx_int64_sum_to_all, int64_t, 16);
    REDUCES(shmem_int32_prod_to_all, int32_t, 126);
}

/* SHMEM_HINT_PSYNC has the bit of SHMEMX_MALLOC_CUDA. */
static void hints_give_host_memory(void)
{
    long *block = shmemx_malloc_with_hint(sizeof *block, SHMEM_HINT_PSYNC);
    shmem_long_p(block, me, right);
    shmem_barrier_all();
    CHECK_EQ(*block, left);
    shmem_free(block);
}

/* PE 0 has allocated all its blocks before the others begin. */
static void no_barrier_means_none(void)
{
    static int go;
    long *blocks[3];
    if (me)
        shmem_int_wait_until(&go, SHMEM_CMP_EQ, 1);
    for (int i = 0; i < 3; i++)
        blocks[i] = shmem_malloc_with_hints(sizeof(long), SHMEMX_MALLOC_NO_BARRIER | i);
    for (int pe = 1; !me && pe < npes; pe++)
        shmem_int_atomic_set(&go, 1, pe);
    shmem_barrier_all();
    for (int i = 0; i < 3; i++) {
        shmem_long_p(blocks[i], me, right);
        shmem_barrier_all();
        CHECK_EQ(*blocks[i], left);
        shmem_free(blocks[i]);
    }
}

static void the_heap_size_is_the_same_everywhere_and_can_be_had(void)
{
    size_t bytes = shmemx_heap_size();
    const char *fixed = getenv("SHMEM_SYMMETRIC_SIZE");
    if (fixed)
        CHECK_EQ(bytes, strtol(fixed, NULL, 10));
    else
        CHECK(bytes > 128 << 20);
    char *all = shmem_malloc_with_hints(bytes, SHMEMX_MALLOC_NO_BARRIER);
    CHECK(all);
    shmem_barrier_all();
    shmem_char_p(&all[bytes - 1], 7, right);
    shmem_barrier_all();
    CHECK(all[bytes - 1] == 7 && shmemx_heap_size() == bytes);
    shmem_free(all);
}

int main(int argc, char **argv)
{
    shmem_init();
    me = shmem_my_pe();
    npes = shmem_n_pes();
    CHECK_EQ(npes, 3);
    right = (me + 1) % npes;
    left = (me + npes - 1) % npes;
    RUN_CASES(argc, argv, CASE(blocked_strides), CASE(scans), CASE(signals),
              CASE(exact_width_accesses), CASE(exact_width_bits), CASE(exact_width_reductions),
              CASE(hints_give_host_memory), CASE(no_barrier_means_none),
              CASE(the_heap_size_is_the_same_everywhere_and_can_be_had));
    shmem_finalize();
}
