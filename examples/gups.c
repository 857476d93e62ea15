/* Random updates to a table spread over all PEs, in giga-updates a second (GUPS). Each update is
 * one atomic XOR. The program buffers nothing: over a network the library does that.
 *
 *     oshrun -n 4 gups [WORDS_A_PE]
 */
#include <shmemx.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { UPDATES_A_WORD = 4 };

/* Update number n of the whole job, from the SplitMix64 generator. */
static uint64_t update(uint64_t n)
{
    uint64_t x = (n + 1) * 0x9e3779b97f4a7c15;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}

/* The high half of an update picks its PE, and the low half its word. */
static int pe_of(uint64_t value, int npes)
{
    return (int)((value >> 32) * (uint64_t)npes >> 32);
}

static size_t word_of(uint64_t value, size_t words)
{
    return (size_t)((value & UINT32_MAX) * words >> 32);
}

int main(int argc, char **argv)
{
    char *end = NULL;
    long long size = argc > 1 ? strtoll(argv[1], &end, 10) : 1 << 20;
    if (argc > 2 || size < 1 || size > UINT32_MAX || (end && *end)) {
        fprintf(stderr, "usage: gups [WORDS_A_PE (1 to 4294967295)]\n");
        return 2;
    }

    shmem_init();
    int me = shmem_my_pe(), npes = shmem_n_pes();
    size_t words = (size_t)size;
    uint64_t mine = UPDATES_A_WORD * (uint64_t)words, all = mine * (uint64_t)npes;
    uint64_t *table = shmem_malloc(words * sizeof *table);
    if (!table) {
        fprintf(stderr, "gups: out of memory\n");
        shmem_global_exit(1);
    }
    for (size_t i = 0; i < words; i++)
        table[i] = i;
    shmem_barrier_all();

    double start = shmemx_wtime();
    for (uint64_t n = 0; n < mine; n++) {
        uint64_t value = update((uint64_t)me * mine + n);
        shmem_uint64_atomic_xor(&table[word_of(value, words)], value, pe_of(value, npes));
    }
    shmem_barrier_all();
    double seconds = shmemx_wtime() - start;

    /* Undoing the updates without the library leaves a mark wherever one was lost or repeated. */
    for (uint64_t n = 0; n < all; n++) {
        uint64_t value = update(n);
        if (pe_of(value, npes) == me)
            table[word_of(value, words)] ^= value;
    }
    static long wrong;
    for (size_t i = 0; i < words; i++)
        wrong += table[i] != i;
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &wrong, &wrong, 1);
    if (me == 0)
        printf("gups: %llu updates on %d PEs: %.4f s, %.4f GUPS, %s\n", (unsigned long long)all,
               npes, seconds, (double)all / seconds / 1e9, wrong ? "WRONG" : "verified");

    shmem_free(table);
    shmem_finalize();
    return wrong != 0;
}
