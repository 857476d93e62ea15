/* Fortran's lock, with PE 0 held up just as the lock's numbers wrap. */
#include <pshmem.h>
#include <unistd.h>

enum { NUMBERS = 1 << 15 };

void shmem_set_lock_(uint32_t *lock);
void shmem_clear_lock_(uint32_t *lock);

static uint32_t lock;
static int held_up;

/* The lock calls this to clear either the mark in bit 0, or the carry of a wrap. */
uint32_t pshmem_uint32_atomic_fetch_and(uint32_t *dest, uint32_t mask, int pe)
{
    if (mask & 1 && shmem_my_pe() == 0) {
        shmem_int_atomic_set(&held_up, 1, 1);
        usleep(300000);
    }
    return pshmem_ctx_uint32_atomic_fetch_and(SHMEM_CTX_DEFAULT, dest, mask, pe);
}

static void take_turns(int count)
{
    while (count--) {
        shmem_set_lock_(&lock);
        shmem_clear_lock_(&lock);
    }
}

int main(void)
{
    shmem_init();
    if (shmem_my_pe() == 1)
        shmem_int_wait_until(&held_up, SHMEM_CMP_EQ, 1);
    take_turns(NUMBERS);
    shmem_int_atomic_set(&held_up, 1, 1); /* in case the build has inlined the routine above */
    shmem_barrier_all();
    take_turns(1);
    shmem_finalize();
    return 0;
}
