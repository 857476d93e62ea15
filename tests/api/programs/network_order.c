/* Signals, sessions and unusual sources, on any route and on real hosts too. PE 0 acts on the last
 * PE. */
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/support/check.h"
#include "tests/support/series.h"

enum { BIG = 1 << 17, SIGNALS = 300 }; /* longs: 1 MiB */

static int me, last;
static long *heap, local[BIG];
static uint64_t signals[SIGNALS];

static void clear_signals(void)
{
    memset(signals, 0, sizeof signals);
    shmem_barrier_all();
}

/* The sender then leaves the library, so the signals that were held need the progress thread. */
static void each_signal_follows_its_data(void)
{
    enum { SLOT = BIG / SIGNALS };
    static volatile long done;
    fill(local, BIG, 7);
    clear_signals();
    for (size_t i = 0; i < SIGNALS; i++) {
        size_t index = me == 0 ? i : SIGNALS - 1 - i; /* the receiver goes backwards */
        size_t count = index % 3 ? 1 : SLOT, slot = index * SLOT;
        if (me == 0) {
            shmem_long_put_signal_nbi(heap + slot, local + slot, count, &signals[i], 1,
                                      i % 2 ? SHMEM_SIGNAL_SET : SHMEM_SIGNAL_ADD, last);
            if (i % 100 == 50)
                shmem_fence();
        } else if (me == last) {
            shmem_signal_wait_until(&signals[index], SHMEM_CMP_EQ, 1);
            check_filled(heap + slot, count, 7 + (long)slot);
        }
    }
    if (me == last)
        shmem_long_p((long *)&done, 1, 0);
    while (me == 0 && !done)
        usleep(1000);
}

/* Short writes change route at each start and stop, and long ones never do. */
static void order_holds_across_sessions(void)
{
    static const size_t counts[] = {1, 100, 4000};
    static long answer;
    clear_signals();
    for (long round = 0; round < 72 && (me == 0 || me == last); round++) {
        size_t first = counts[round % 3], second = counts[round / 3 % 3];
        long sessions = round / 9; /* a bit for each of the three writes */
        for (int step = 0; step < 3 && me == 0; step++) {
            if (sessions >> step & 1)
                shmem_ctx_session_start(SHMEM_CTX_DEFAULT, SHMEM_CTX_SESSION_BATCH, NULL, 0);
            else
                shmem_ctx_session_stop(SHMEM_CTX_DEFAULT);
            fill(local, 4000, step ? round : -round);
            if (step < 2)
                shmem_long_put(heap, local, step ? second : first, last);
            else
                shmem_uint64_p(signals, (uint64_t)round + 1, last);
            shmem_fence();
        }
        if (me == 0) {
            shmem_long_wait_until(&answer, SHMEM_CMP_EQ, round + 1);
            continue;
        }
        shmem_uint64_wait_until(signals, SHMEM_CMP_EQ, (uint64_t)round + 1);
        check_filled(heap, second, round);
        if (first > second)
            check_filled(heap + second, first - second, (long)second - round);
        shmem_long_p(&answer, round + 1, 0);
    }
    shmem_ctx_session_stop(SHMEM_CTX_DEFAULT);
}

static void put_all_sizes(const long *source)
{
    /* After a whole chunk, the rest of the last but one is a word short of 16 KiB. */
    static const size_t counts[] = {1, 32, 33, 64, 2047, 2048, 63 * 128 + 2047, BIG};
    for (size_t i = 0; i < COUNT(counts) && me == 0; i++)
        for (int way = 0; way < 3; way++) {
            size_t count = counts[i];
            memset(local, 0xff, count * sizeof *local);
            shmem_long_put(heap, local, count, last);
            shmem_fence();
            if (way == 0)
                shmem_long_put(heap, source, count, last);
            else if (way == 1)
                shmem_long_put_signal_nbi(heap, source, count, signals, 1, SHMEM_SIGNAL_ADD, last);
            else
                shmem_long_put_nbi(heap, source, count, last);
            shmem_quiet();
            shmem_long_get(local, heap, count, last);
            CHECK_THAT(memcmp(local, source, count * sizeof *local) == 0, "%zu longs differ",
                       count);
        }
}

static void puts_from_read_only_memory(void)
{
    static const long table[BIG] = {1, 2, [100] = 3};
    FILE *file = tmpfile();
    fill(local, BIG, 11);
    CHECK(file && fwrite(local, sizeof local, 1, file) == 1 && fflush(file) == 0);
    long *mapped = mmap(NULL, sizeof local, PROT_READ, MAP_SHARED, fileno(file), 0);
    long *guarded =
        mmap(NULL, sizeof local, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(mapped != MAP_FAILED && guarded != MAP_FAILED);
    fill(guarded, BIG, 12);
    CHECK(mprotect(guarded, sizeof local, PROT_READ) == 0);
    put_all_sizes(table);
    put_all_sizes(mapped);
    put_all_sizes(guarded);
    fclose(file);
}

int main(int argc, char **argv)
{
    shmem_init();
    me = shmem_my_pe();
    last = shmem_n_pes() - 1;
    heap = shmem_calloc(BIG, sizeof *heap);
    CHECK(heap && last > 0);
    RUN_CASES(argc, argv, CASE(each_signal_follows_its_data), CASE(order_holds_across_sessions),
              CASE(puts_from_read_only_memory));
    shmem_finalize();
}
