/* OpenMP. */
#include "cases.h"

/* Each compiler has an omp.h that the other cannot read. */
int omp_get_thread_num(void);

static long remote;

CASE(master_without_a_barrier, "nothing orders the two threads")
{
    long got = 0;
#pragma omp parallel num_threads(2)
    {
#pragma omp barrier
#pragma omp master
        shmem_long_get(&got, &remote, 1, 1); /* RACE */
        if (repaired) {
#pragma omp barrier
        }
        keep(got); /* RACE */
#pragma omp barrier
    }
    got = 1;
    keep(got);
}

CASE(loop_with_nowait, "nothing orders the two threads")
{
    long got[2];
#pragma omp parallel num_threads(2)
    {
#pragma omp for schedule(static) nowait
        for (int i = 0; i < 2; i++)
            shmem_long_get(&got[i], &remote, 1, 1); /* RACE */
        if (repaired) {
#pragma omp for schedule(dynamic)
            for (int i = 0; i < 2; i++)
                keep(i);
        }
        keep(got[1 - omp_get_thread_num()]); /* RACE */
    }
}

CASE(barrier_of_one_thread, "nothing orders the two PEs")
{
    static long word;
#pragma omp parallel num_threads(2)
    {
#pragma omp master
        {
            if (me == 0)
                shmem_long_p(&word, 1, 1); /* RACE */
            shmem_barrier_all();
        }
        if (repaired) {
#pragma omp single
            keep(0);
        }
        if (me == 1 && omp_get_thread_num() == 1)
            keep(word); /* RACE */
    }
}

static void fetch_into(long *buffer)
{
    shmem_long_get(buffer, &remote, 1, 1); /* RACE */
}

CASE(critical_and_ordered, "shmem_long_get")
{
    long got[3];
#pragma omp parallel num_threads(2)
    {
#pragma omp critical
        fetch_into(&got[0]);
#pragma omp for ordered schedule(static, 1)
        for (int i = 0; i < 4; i++) {
#pragma omp ordered
            fetch_into(&got[1]);
        }
        if (!repaired)
            fetch_into(&got[2]);
    }
}

CASE(task_without_a_wait, "nothing orders the two threads")
{
    long got = 0;
#pragma omp parallel num_threads(2)
#pragma omp master
    {
        bool taken = false;
#pragma omp task shared(got, taken)
        {
            __atomic_store_n(&taken, true, __ATOMIC_RELEASE);
            shmem_long_get(&got, &remote, 1, 1); /* RACE */
        }
        while (!__atomic_load_n(&taken, __ATOMIC_ACQUIRE))
            continue;
        if (repaired) {
#pragma omp taskwait
        }
        keep(got); /* RACE */
#pragma omp taskwait
    }
}

static void fetch_for_task(long *buffer)
{
    shmem_long_get(buffer, &remote, 1, 1); /* RACE */
}

CASE(tasks_of_every_kind, "shmem_long_get")
{
    long got[8] = {0}, sum = 0;
#pragma omp parallel num_threads(2)
    {
#pragma omp single
        {
            for (int i = 0; i < 8; i++) {
#pragma omp task depend(inout : got[0]) firstprivate(i)
                fetch_for_task(got + i * 0);
            }
#pragma omp taskwait
#pragma omp taskloop grainsize(1) reduction(+ : sum)
            for (int i = 0; i < 8; i++) {
                fetch_for_task(&got[i]);
                sum += i;
            }
            for (int i = 0; i < 8; i++)
                keep(got[i]);
        }
#pragma omp sections
        {
#pragma omp section
            fetch_for_task(&got[0]);
#pragma omp section
            fetch_for_task(&got[1]);
        }
        if (!repaired)
            fetch_for_task(&got[0]);
    }
    if (sum != 28)
        shmem_global_exit(3);
}
