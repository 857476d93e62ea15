/* Breadth-first search on a random graph whose vertices are dealt out to the PEs. Following an edge
 * is one small put, and a level ends with a barrier. It is checked against one PE's search.
 *
 *     oshrun -n 4 bfs [VERTICES]
 */
#include <shmemx.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEGREE = 8 };

static void *need(void *memory)
{
    if (!memory) {
        fprintf(stderr, "bfs: out of memory\n");
        shmem_global_exit(1);
    }
    return memory;
}

/* The graph is a formula, so no PE has to store it. */
static size_t neighbour(size_t vertex, size_t edge, size_t vertices)
{
    uint64_t x = (vertex * DEGREE + edge + 1) * 0x9e3779b97f4a7c15;
    x = (x ^ x >> 32) * 0xd6e8feb86659fd93;
    return (x ^ x >> 32) % vertices;
}

/* Collective. Vertex v is element v / npes on PE v % npes. Vertex 0 gets level 1, and one that is
 * never reached keeps level 0. Returns the last level. */
static int search(int *levels, char *reached, size_t vertices)
{
    size_t me = (size_t)shmem_my_pe(), npes = (size_t)shmem_n_pes();
    reached[0] = (char)(me == 0);
    for (int level = 1;; level++) {
        static long frontier;
        frontier = 0;
        for (size_t i = 0; i * npes + me < vertices; i++) {
            if (reached[i] && !levels[i]) {
                levels[i] = level;
                frontier++;
            }
        }
        /* This also keeps the next puts from a PE that is still reading `reached`. */
        shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &frontier, &frontier, 1);
        if (!frontier)
            return level - 1;
        for (size_t i = 0; i * npes + me < vertices; i++) {
            for (size_t edge = 0; levels[i] == level && edge < DEGREE; edge++) {
                size_t next = neighbour(i * npes + me, edge, vertices);
                shmem_char_p(&reached[next / npes], 1, (int)(next % npes));
            }
        }
        shmem_barrier_all();
    }
}

static long count_wrong(const int *levels, size_t vertices)
{
    int *serial = need(calloc(vertices, sizeof *serial));
    size_t *queue = need(calloc(vertices, sizeof *queue));
    serial[0] = 1;
    for (size_t head = 0, tail = 1; head < tail; head++) {
        for (size_t edge = 0; edge < DEGREE; edge++) {
            size_t next = neighbour(queue[head], edge, vertices);
            if (!serial[next]) {
                serial[next] = serial[queue[head]] + 1;
                queue[tail++] = next;
            }
        }
    }
    long wrong = 0;
    size_t npes = (size_t)shmem_n_pes();
    for (size_t vertex = (size_t)shmem_my_pe(); vertex < vertices; vertex += npes)
        wrong += levels[vertex / npes] != serial[vertex];
    free(queue);
    free(serial);
    return wrong;
}

int main(int argc, char **argv)
{
    char *end = NULL;
    long size = argc > 1 ? strtol(argv[1], &end, 10) : 1000000;
    if (argc > 2 || size < 1 || size > 1000000000 || (end && *end)) {
        fprintf(stderr, "usage: bfs [VERTICES (1 to 1000000000)]\n");
        return 2;
    }

    shmem_init();
    size_t vertices = (size_t)size, share = vertices / (size_t)shmem_n_pes() + 1;
    int *levels = need(calloc(share, sizeof *levels));
    char *reached = need(shmem_calloc(share, 1));

    double start = shmemx_wtime();
    int depth = search(levels, reached, vertices);
    double seconds = shmemx_wtime() - start;

    static long wrong;
    wrong = count_wrong(levels, vertices);
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &wrong, &wrong, 1);
    if (shmem_my_pe() == 0)
        printf("bfs: %zu vertices in %d levels on %d PEs: %.4f s, %s\n", vertices, depth,
               shmem_n_pes(), seconds, wrong ? "WRONG" : "verified");

    free(levels);
    shmem_free(reached);
    shmem_finalize();
    return wrong != 0;
}
