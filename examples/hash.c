/* A distributed hash table, built and queried in the plain way: each insert and each lookup waits
 * for its own remote probes. shmemx_forall overlaps those waits.
 *
 *     oshrun -n 4 hash [KEYS_A_PE]
 */
#include <shmemx.h>
#include <stdio.h>
#include <stdlib.h>

struct slot {
    uint64_t key, value; /* a key of 0 is a free slot */
};

static struct slot *slots; /* slot i of the table is slots[i / npes] on PE i % npes */
static uint64_t n_slots, keys, npes;
static long wrong;

static uint64_t first_slot(uint64_t key)
{
    return (key * 0x9e3779b97f4a7c15 >> 20) % n_slots;
}

static void insert(size_t i, void *first_key)
{
    uint64_t key = *(uint64_t *)first_key + i;
    for (uint64_t at = first_slot(key);; at = (at + 1) % n_slots) {
        struct slot *slot = &slots[at / npes];
        if (shmem_uint64_atomic_compare_swap(&slot->key, 0, key, (int)(at % npes)) == 0) {
            shmem_uint64_p(&slot->value, key * key, (int)(at % npes));
            return;
        }
    }
}

/* Iterations switch only inside the library, so `wrong` needs no lock. */
static void look_up(size_t i, void *first_key)
{
    uint64_t key = *(uint64_t *)first_key + i;
    struct slot slot;
    uint64_t at = first_slot(key);
    do {
        shmem_getmem(&slot, &slots[at / npes], sizeof slot, (int)(at % npes));
        at = (at + 1) % n_slots;
    } while (slot.key && slot.key != key);
    wrong += slot.value != (key <= keys * npes ? key * key : 0);
}

int main(int argc, char **argv)
{
    char *end = NULL;
    long count = argc > 1 ? strtol(argv[1], &end, 10) : 200000;
    if (argc > 2 || count < 1 || count > 100000000 || (end && *end)) {
        fprintf(stderr, "usage: hash [KEYS_A_PE (1 to 100000000)]\n");
        return 2;
    }

    shmem_init();
    uint64_t me = (uint64_t)shmem_my_pe();
    npes = (uint64_t)shmem_n_pes();
    keys = (uint64_t)count;
    n_slots = 2 * keys * npes;
    if (!(slots = shmem_calloc(2 * keys, sizeof *slots)))
        shmem_global_exit(1);

    double start = shmemx_wtime();
    uint64_t own = 1 + me * keys, next = 1 + (me + 1) % npes * keys, absent = own + keys * npes;
    shmemx_forall(keys, insert, &own);
    shmem_barrier_all();
    shmemx_forall(keys, look_up, &next);
    shmemx_forall(keys, look_up, &absent);
    shmem_barrier_all();
    double seconds = shmemx_wtime() - start;

    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &wrong, &wrong, 1);
    if (me == 0)
        printf("hash: %ld inserts and twice as many lookups on %d PEs: %.4f s, %s\n",
               count * shmem_n_pes(), shmem_n_pes(), seconds, wrong ? "WRONG" : "verified");
    shmem_finalize();
    return wrong != 0;
}
