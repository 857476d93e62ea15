/* An integer bucket sort. Each PE owns one range of keys. A scan tells each sender where its keys
 * go in every owner's array, so they travel in one put for each pair of PEs.
 *
 *     oshrun -n 4 sort [KEYS_A_PE]
 */
#include <shmemx.h>
#include <stdio.h>
#include <stdlib.h>

enum { RANGE = 1 << 16 }; /* PE p owns the keys from p * RANGE */

static void *need(void *memory)
{
    if (!memory) {
        fprintf(stderr, "sort: out of memory\n");
        shmem_global_exit(1);
    }
    return memory;
}

static uint64_t scramble(uint64_t x)
{
    x = (x + 1) * 0x9e3779b97f4a7c15;
    x = (x ^ x >> 32) * 0xd6e8feb86659fd93;
    return x ^ x >> 32;
}

/* Collective. Returns this PE's bucket, from shmem_malloc, and its length in *received. */
static uint64_t *exchange(const uint64_t *keys, size_t count, size_t *received)
{
    size_t npes = (size_t)shmem_n_pes();
    size_t *sending = need(shmem_calloc(3 * npes, sizeof *sending));
    size_t *offsets = sending + npes, *totals = offsets + npes;
    for (size_t i = 0; i < count; i++)
        sending[keys[i] / RANGE]++;
    shmem_size_sum_exscan(SHMEM_TEAM_WORLD, offsets, sending, npes);
    shmem_size_sum_reduce(SHMEM_TEAM_WORLD, totals, sending, npes);

    size_t *starts = need(calloc(npes, sizeof *starts)), fullest = 0;
    for (size_t pe = 0, end = 0; pe < npes; pe++) {
        starts[pe] = end += sending[pe];
        fullest = totals[pe] > fullest ? totals[pe] : fullest;
    }
    uint64_t *grouped = need(malloc(count * sizeof *grouped));
    for (size_t i = 0; i < count; i++)
        grouped[--starts[keys[i] / RANGE]] = keys[i];

    uint64_t *bucket = need(shmem_malloc(fullest * sizeof *bucket));
    for (size_t pe = 0; pe < npes; pe++)
        shmem_uint64_put_nbi(bucket + offsets[pe], grouped + starts[pe], sending[pe], (int)pe);
    shmem_barrier_all();

    *received = totals[shmem_my_pe()];
    free(grouped);
    free(starts);
    shmem_free(sending);
    return bucket;
}

static void counting_sort(uint64_t *keys, size_t count, uint64_t lowest)
{
    size_t *seen = need(calloc(RANGE, sizeof *seen));
    for (size_t i = 0; i < count; i++)
        seen[keys[i] % RANGE]++;
    for (size_t key = 0; key < RANGE; key++)
        while (seen[key]--)
            *keys++ = lowest + key;
    free(seen);
}

int main(int argc, char **argv)
{
    char *end = NULL;
    long size = argc > 1 ? strtol(argv[1], &end, 10) : 1000000;
    if (argc > 2 || size < 1 || size > 1000000000 || (end && *end)) {
        fprintf(stderr, "usage: sort [KEYS_A_PE (1 to 1000000000)]\n");
        return 2;
    }

    shmem_init();
    uint64_t me = (uint64_t)shmem_my_pe(), npes = (uint64_t)shmem_n_pes();
    size_t count = (size_t)size, received;
    uint64_t *keys = need(malloc(count * sizeof *keys));
    for (size_t i = 0; i < count; i++)
        keys[i] = scramble(me * count + i) % (npes * RANGE);

    shmem_barrier_all();
    double start = shmemx_wtime();
    uint64_t *sorted = exchange(keys, count, &received);
    counting_sort(sorted, received, me * RANGE);
    shmem_barrier_all();
    double seconds = shmemx_wtime() - start;

    /* The keys must be in order, and the same ones: over all PEs their hashes cancel. */
    static uint64_t faults[2];
    for (size_t i = 0; i < count; i++)
        faults[0] += scramble(keys[i]);
    for (size_t i = 0; i < received; i++) {
        faults[0] -= scramble(sorted[i]);
        faults[1] += sorted[i] / RANGE != me || (i > 0 && sorted[i - 1] > sorted[i]);
    }
    shmem_uint64_sum_reduce(SHMEM_TEAM_WORLD, faults, faults, 2);
    int wrong = faults[0] || faults[1];
    if (me == 0)
        printf("sort: %ld keys on %d PEs: %.4f s, %s\n", size * (long)npes, (int)npes, seconds,
               wrong ? "WRONG" : "verified");

    free(keys);
    shmem_free(sorted);
    shmem_finalize();
    return wrong;
}
