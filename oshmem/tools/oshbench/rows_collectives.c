/* Collectives over all PEs. The active-set, team and non-blocking forms of a row do the same work.
 * With OSHBENCH_MPI the set rows are MPI's, for a library whose shmem_init also starts that. */
#include "row.h"

#include <shmemx.h>
#include <stdlib.h>
#include <time.h>

#ifdef OSHBENCH_MPI
#include <mpi.h>
#define BARRIER() MPI_Barrier(MPI_COMM_WORLD)
#else
#define BARRIER() shmem_barrier_all()
#endif

enum { STRIDE = 2 };

#define WORLD SHMEM_TEAM_WORLD
#define ALL 0, 0, t.npes
#define SYNC t.control->sets[0].sync
#define WORK (t.source + t.nelems) /* pWrk: with .copies = 2, what follows the source */

/* A meeting carries no data, so its check is a separate one: puts must not come after it. */
#define MEETING(name, call)                                        \
    static void meet_##name(struct trial t)                        \
    {                                                              \
        (void)t;                                                   \
        call;                                                      \
    }                                                              \
    static unsigned long run_##name(struct trial t)                \
    {                                                              \
        for (long i = 0; i < t.reps; i++)                          \
            call;                                                  \
        return 0;                                                  \
    }                                                              \
    static bool check_##name(struct trial t, unsigned long result) \
    {                                                              \
        (void)result;                                              \
        return ring_delivers(t, t.dest, meet_##name);              \
    }

/* The barrier makes dest and pSync safe to use again, and keeps a root from running ahead. */
#define THEN_BARRIER(name, call)                    \
    static unsigned long run_##name(struct trial t) \
    {                                               \
        for (long i = 0; i < t.reps; i++) {         \
            call;                                   \
            BARRIER();                              \
        }                                           \
        return 0;                                   \
    }

/* Needs no barrier: two sets of buffers take turns, and no PE can be two sums ahead. */
#define SUM_OF_ONE(name, call)                          \
    static unsigned long run_##name(struct trial t)     \
    {                                                   \
        unsigned long sum = 0;                          \
                                                        \
        for (long i = 0; i < t.reps; i++) {             \
            long *dest = &t.dest[(i & 1) * LINE_WORDS]; \
                                                        \
            call;                                       \
            sum += (unsigned long)*dest;                \
        }                                               \
        return sum;                                     \
    }

/* Likewise. */
#define ALLTOALL_OF_ONE(name, call)                 \
    static unsigned long run_##name(struct trial t) \
    {                                               \
        for (long i = 0; i < t.reps; i++) {         \
            long *dest = &t.dest[(i & 1) * t.npes]; \
                                                    \
            call;                                   \
        }                                           \
        return 0;                                   \
    }

static long sum_below(struct trial t, int npes, size_t i)
{
    long sum = 0;

    for (int pe = 0; pe < npes; pe++)
        sum += pattern(t, pe, i);
    return sum;
}

static bool check_sum_one(struct trial t, unsigned long result)
{
    return result == (unsigned long)t.reps * (unsigned long)sum_below(t, t.npes, 0);
}

static void prepare_doubles(struct trial t)
{
    for (size_t i = 0; i < t.nelems; i++)
        ((double *)t.source)[i] = (double)pattern(t, t.me, i);
}

static bool check_sum(struct trial t, unsigned long result)
{
    (void)result;
    for (size_t i = 0; i < t.nelems; i++)
        if (((double *)t.dest)[i] != (double)sum_below(t, t.npes, i))
            return false;
    return true;
}

static bool check_max(struct trial t, unsigned long result)
{
    (void)result;
    for (size_t i = 0; i < t.nelems; i++) {
        long max = 0;

        for (int pe = 0; pe < t.npes; pe++)
            max = pattern(t, pe, i) > max ? pattern(t, pe, i) : max;
        if (t.dest[i] != max)
            return false;
    }
    return true;
}

static bool check_xor(struct trial t, unsigned long result)
{
    (void)result;
    for (size_t i = 0; i < t.nelems; i++) {
        long bits = 0;

        for (int pe = 0; pe < t.npes; pe++)
            bits ^= pattern(t, pe, i);
        if (t.dest[i] != bits)
            return false;
    }
    return true;
}

/* The two forms differ on whether the root gets a copy. */
static bool check_broadcast(struct trial t, unsigned long result)
{
    (void)result;
    return t.me == 0 || holds(t, t.dest, 1, 0, 0, t.nelems);
}

static bool holds_a_block_from_each(struct trial t, size_t stride, size_t first)
{
    for (int pe = 0; pe < t.npes; pe++)
        if (!holds(t, &t.dest[(size_t)pe * t.nelems * stride], stride, pe, first, t.nelems))
            return false;
    return true;
}

static bool check_collect(struct trial t, unsigned long result)
{
    (void)result;
    return holds_a_block_from_each(t, 1, 0);
}

static bool check_alltoall(struct trial t, unsigned long result)
{
    (void)result;
    return holds_a_block_from_each(t, 1, (size_t)t.me * t.nelems);
}

static bool check_alltoalls(struct trial t, unsigned long result)
{
    (void)result;
    return holds_a_block_from_each(t, STRIDE, (size_t)t.me * t.nelems);
}

/* The rows that every form has, and those that both blocking forms have. */
/* clang-format off */
#define SHARED_ROWS(form)                                                                        \
    {"sum-one", "sum of one long", ALL_PES, .run = run_##form##_sum_one,                         \
     .check = check_sum_one},                                                                    \
    {"alltoall-one", "alltoall of one long for each PE", ALL_PES, .nelems = 1, .copies = 2,      \
     .per_pe = true, .run = run_##form##_alltoall_one, .check = check_alltoall},                 \
    {"sum", "sum of doubles, then barrier", ALL_PES, .sized = true, .copies = 2,                 \
     .prepare = prepare_doubles, .run = run_##form##_sum, .check = check_sum},                   \
    {"broadcast", "broadcast from PE 0, then barrier", ALL_PES, .sized = true,                   \
     .run = run_##form##_broadcast, .check = check_broadcast},                                   \
    {"alltoall", "alltoall of this size for each PE, then barrier", ALL_PES, .sized = true,      \
     .per_pe = true, .run = run_##form##_alltoall, .check = check_alltoall}
#define COMMON_ROWS(form)                                                                        \
    {"sync", "sync", ALL_PES, .run = run_##form##_sync, .check = check_##form##_sync},           \
    SHARED_ROWS(form),                                                                           \
    {"max", "maximum of longs, then barrier", ALL_PES, .sized = true, .copies = 2,               \
     .run = run_##form##_max, .check = check_max},                                               \
    {"xor", "exclusive or of longs, then barrier", ALL_PES, .sized = true, .copies = 2,          \
     .run = run_##form##_xor, .check = check_xor},                                               \
    {"collect", "collect of this size from each PE, then barrier", ALL_PES, .sized = true,       \
     .per_pe = true, .run = run_##form##_collect, .check = check_collect},                       \
    {"fcollect", "fcollect of this size from each PE, then barrier", ALL_PES, .sized = true,     \
     .per_pe = true, .run = run_##form##_fcollect, .check = check_collect},                      \
    {"alltoalls", "alltoalls to every other word, then barrier", ALL_PES, .sized = true,         \
     .copies = STRIDE, .per_pe = true, .run = run_##form##_alltoalls, .check = check_alltoalls}
/* clang-format on */

MEETING(barrier_all, BARRIER())

#ifdef OSHBENCH_MPI
#define COUNT (int)t.nelems
SUM_OF_ONE(mpi_sum_one, MPI_Allreduce(t.source, dest, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD))
ALLTOALL_OF_ONE(mpi_alltoall_one,
                MPI_Alltoall(t.source, 1, MPI_LONG, dest, 1, MPI_LONG, MPI_COMM_WORLD))
THEN_BARRIER(mpi_sum, MPI_Allreduce(t.source, t.dest, COUNT, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD))
THEN_BARRIER(mpi_broadcast, MPI_Bcast(t.me ? t.dest : t.source, COUNT, MPI_LONG, 0, MPI_COMM_WORLD))
THEN_BARRIER(mpi_alltoall,
             MPI_Alltoall(t.source, COUNT, MPI_LONG, t.dest, COUNT, MPI_LONG, MPI_COMM_WORLD))

static const struct row set_rows[] = {
    {"barrier-all", "barrier", ALL_PES, .run = run_barrier_all, .check = check_barrier_all},
    SHARED_ROWS(mpi),
};
#else
MEETING(sync_all, shmem_sync_all())
MEETING(set_barrier, shmem_barrier(ALL, SYNC))
MEETING(set_sync, shmem_sync(ALL, SYNC))
SUM_OF_ONE(set_sum_one, shmem_long_sum_to_all(dest, t.source, 1, ALL, t.control->sets[i & 1].work,
                                              t.control->sets[i & 1].sync))
ALLTOALL_OF_ONE(set_alltoall_one,
                shmem_alltoall64(dest, t.source, 1, ALL, t.control->sets[i & 1].sync))
THEN_BARRIER(set_sum, shmem_double_sum_to_all((double *)t.dest, (double *)t.source, (int)t.nelems,
                                              ALL, (double *)WORK, SYNC))
THEN_BARRIER(set_max, shmem_long_max_to_all(t.dest, t.source, (int)t.nelems, ALL, WORK, SYNC))
THEN_BARRIER(set_xor, shmem_long_xor_to_all(t.dest, t.source, (int)t.nelems, ALL, WORK, SYNC))
THEN_BARRIER(set_broadcast, shmem_broadcast64(t.dest, t.source, t.nelems, 0, ALL, SYNC))
THEN_BARRIER(set_collect, shmem_collect64(t.dest, t.source, t.nelems, ALL, SYNC))
THEN_BARRIER(set_fcollect, shmem_fcollect64(t.dest, t.source, t.nelems, ALL, SYNC))
THEN_BARRIER(set_alltoall, shmem_alltoall64(t.dest, t.source, t.nelems, ALL, SYNC))
THEN_BARRIER(set_alltoalls, shmem_alltoalls64(t.dest, t.source, STRIDE, 1, t.nelems, ALL, SYNC))

static const struct row set_rows[] = {
    {"barrier-all", "barrier_all", ALL_PES, .run = run_barrier_all, .check = check_barrier_all},
    {"sync-all", "sync_all", ALL_PES, .run = run_sync_all, .check = check_sync_all},
    {"barrier", "barrier", ALL_PES, .run = run_set_barrier, .check = check_set_barrier},
    COMMON_ROWS(set),
};
#endif

const struct family family_set = {"set", ROWS(set_rows)};

#if OPENSHMEM_AT_LEAST(5)
MEETING(team_sync, shmem_team_sync(WORLD))
SUM_OF_ONE(team_sum_one, shmem_long_sum_reduce(WORLD, dest, t.source, 1))
ALLTOALL_OF_ONE(team_alltoall_one, shmem_long_alltoall(WORLD, dest, t.source, 1))
THEN_BARRIER(team_sum,
             shmem_double_sum_reduce(WORLD, (double *)t.dest, (double *)t.source, t.nelems))
THEN_BARRIER(team_max, shmem_long_max_reduce(WORLD, t.dest, t.source, t.nelems))
THEN_BARRIER(team_xor, shmem_ulong_xor_reduce(WORLD, (unsigned long *)t.dest,
                                              (unsigned long *)t.source, t.nelems))
THEN_BARRIER(team_broadcast, shmem_long_broadcast(WORLD, t.dest, t.source, t.nelems, 0))
THEN_BARRIER(team_collect, shmem_long_collect(WORLD, t.dest, t.source, t.nelems))
THEN_BARRIER(team_fcollect, shmem_long_fcollect(WORLD, t.dest, t.source, t.nelems))
THEN_BARRIER(team_alltoall, shmem_long_alltoall(WORLD, t.dest, t.source, t.nelems))
THEN_BARRIER(team_alltoalls, shmem_long_alltoalls(WORLD, t.dest, t.source, STRIDE, 1, t.nelems))

#if OPENSHMEM_AT_LEAST(6)
THEN_BARRIER(inscan, shmem_long_sum_inscan(WORLD, t.dest, t.source, t.nelems))
THEN_BARRIER(exscan, shmem_long_sum_exscan(WORLD, t.dest, t.source, t.nelems))

static bool holds_sums_below(struct trial t, int npes)
{
    for (size_t i = 0; i < t.nelems; i++)
        if (t.dest[i] != sum_below(t, npes, i))
            return false;
    return true;
}

static bool check_inscan(struct trial t, unsigned long result)
{
    (void)result;
    return holds_sums_below(t, t.me + 1);
}

static bool check_exscan(struct trial t, unsigned long result)
{
    (void)result;
    return holds_sums_below(t, t.me);
}
#endif

static const struct row team_rows[] = {
    COMMON_ROWS(team),
#if OPENSHMEM_AT_LEAST(6)
    {"inscan", "inclusive scan of longs, then barrier", ALL_PES, .sized = true, .run = run_inscan,
     .check = check_inscan},
    {"exscan", "exclusive scan of longs, then barrier", ALL_PES, .sized = true, .run = run_exscan,
     .check = check_exscan},
#endif
};

const struct family family_team = {"team", ROWS(team_rows)};
#else
const struct family family_team = {.name = "team"};
#endif

#ifdef SHMEMX_REQ_INVALID
static shmemx_req_h request;

#define AT_ONCE(name, ...) (shmemx_##name##_nb(__VA_ARGS__, &request), shmemx_req_wait(&request))
#define DOUBLES (double *)t.dest, (double *)t.source, t.nelems

MEETING(nb_sync, AT_ONCE(sync, WORLD))
SUM_OF_ONE(nb_sum_one, AT_ONCE(long_sum_reduce, WORLD, dest, t.source, 1))
ALLTOALL_OF_ONE(nb_alltoall_one, AT_ONCE(long_alltoall, WORLD, dest, t.source, 1))
THEN_BARRIER(nb_sum, AT_ONCE(double_sum_reduce, WORLD, DOUBLES))
THEN_BARRIER(nb_broadcast, AT_ONCE(long_broadcast, WORLD, t.dest, t.source, t.nelems, 0))
THEN_BARRIER(nb_alltoall, AT_ONCE(long_alltoall, WORLD, t.dest, t.source, t.nelems))

enum { NAPS = 15, NAP_NS = 3000000 };
static double exposed_ns[NAPS];

static unsigned long run_sum_asleep(struct trial t)
{
    for (int i = 0; i < NAPS; i++) {
        double start = now_ns();

        shmemx_double_sum_reduce_nb(WORLD, DOUBLES, &request);
        exposed_ns[i] = now_ns() - start;
        nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
        start = now_ns();
        shmemx_req_wait(&request);
        exposed_ns[i] += now_ns() - start;
        BARRIER();
    }
    return 0;
}

static double median_exposed_ns(void)
{
    qsort(exposed_ns, NAPS, sizeof *exposed_ns, compare_doubles);
    return exposed_ns[NAPS / 2];
}

static const struct row nb_rows[] = {
    {"sync", "sync", ALL_PES, .run = run_nb_sync, .check = check_nb_sync},
    SHARED_ROWS(nb),
    {"sum-asleep", "time in a sum's start and wait, with 3 ms of sleep between", ALL_PES,
     .sized = true, .prepare = prepare_doubles, .run = run_sum_asleep, .check = check_sum,
     .gauge = median_exposed_ns, .unit = "ns"},
};

const struct family family_nb = {"nb", ROWS(nb_rows)};
#else
const struct family family_nb = {.name = "nb"};
#endif
