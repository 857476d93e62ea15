/* A valid program that keeps synchronising in every way. It prints how far the memory that it
 * shares has grown, in KiB, while it ran four times as long again. */
#include "tests/support/status.h"

enum { WORDS = 64 };

static long inbox[WORDS], table[WORDS], counter, lock, sum;
static uint64_t arrived, taken;

static void run(uint64_t from, uint64_t to)
{
    int me = shmem_my_pe(), other = !me;
    for (uint64_t lap = from; lap < to; lap++) {
        long message[WORDS] = {(long)lap};
        shmem_signal_wait_until(&taken, SHMEM_CMP_EQ, lap);
        shmem_long_put_signal(inbox, message, WORDS, &arrived, 1, SHMEM_SIGNAL_ADD, other);
        shmem_signal_wait_until(&arrived, SHMEM_CMP_EQ, lap + 1);
        sum += inbox[lap % WORDS];
        shmem_signal_add(&taken, 1, other);

        shmem_ctx_t ctx;
        shmem_ctx_create(0, &ctx);
        shmem_ctx_long_atomic_fetch_add(ctx, &counter, 1, 0);
        shmem_ctx_destroy(ctx);
        shmem_set_lock(&lock);
        shmem_long_p(&table[lap % WORDS], shmem_long_g(&table[lap % WORDS], 0) + 1, 0);
        shmem_clear_lock(&lock);
        if (lap % 16 == 0)
            shmem_free(shmem_malloc(8));
    }
}

int main(void)
{
    shmem_init();
    run(0, 1000);
    long before = status_number("RssShmem:");
    run(1000, 5000);
    if (shmem_my_pe() == 0)
        printf("%ld\n", status_number("RssShmem:") - before);
    shmem_finalize();
    return 0;
}
