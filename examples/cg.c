/* Conjugate gradients, in the pipelined form of Ghysels and Vanroose. An iteration's two dot
 * products do not need its product with the matrix, so their sum travels while that is computed.
 *
 * The matrix is the five-point stencil on a grid, of which each PE holds a square.
 *
 *     oshrun -n 4 cg [SIDE]
 */
#include <math.h>
#include <shmemx.h>
#include <stdio.h>
#include <stdlib.h>

enum { ABOVE, BELOW, MOST_ITERATIONS = 1000 };

static int me, npes;
static long side, cells;
static double *halos; /* two pairs of rows, so that a neighbour may be one product ahead */

static void *need(void *memory)
{
    if (!memory) {
        fprintf(stderr, "cg: out of memory\n");
        shmem_global_exit(1);
    }
    return memory;
}

/* Collective: out = A * in. */
static void multiply(double *out, const double *in)
{
    static uint64_t products, arrived[2][2];
    int turn = (int)(++products % 2);
    double *above = halos + 2 * turn * side, *below = above + side;
    if (me > 0)
        shmem_double_put_signal(below, in, (size_t)side, &arrived[turn][BELOW], products,
                                SHMEM_SIGNAL_SET, me - 1);
    if (me < npes - 1)
        shmem_double_put_signal(above, in + cells - side, (size_t)side, &arrived[turn][ABOVE],
                                products, SHMEM_SIGNAL_SET, me + 1);
    if (me > 0)
        shmem_signal_wait_until(&arrived[turn][ABOVE], SHMEM_CMP_EQ, products);
    if (me < npes - 1)
        shmem_signal_wait_until(&arrived[turn][BELOW], SHMEM_CMP_EQ, products);

    for (long row = 0; row < side; row++) {
        const double *here = in + row * side;
        const double *up = row ? here - side : above, *down = row < side - 1 ? here + side : below;
        for (long i = 0; i < side; i++)
            out[row * side + i] = 4.1 * here[i] - up[i] - down[i] - (i ? here[i - 1] : 0) -
                                  (i < side - 1 ? here[i + 1] : 0);
    }
}

/* Collective. Solves A * x = r, where x starts as zeros and r ends as the residual. Returns the
 * number of iterations. */
static int solve(double *x, double *r)
{
    static double dots[2];
    double *p = need(calloc(5 * (size_t)cells, sizeof *p));
    double *s = p + cells, *w = s + cells, *z = w + cells, *q = z + cells; /* Ap, Ar, As and Aw */
    double alpha = 1, first_norm = 0, last_norm = 0;
    int iteration = 0;
    multiply(w, r);
    for (; iteration < MOST_ITERATIONS; iteration++) {
        dots[0] = dots[1] = 0;
        for (long i = 0; i < cells; i++) {
            dots[0] += r[i] * r[i];
            dots[1] += w[i] * r[i];
        }

        shmemx_req_h request;
        shmemx_double_sum_reduce_nb(SHMEM_TEAM_WORLD, dots, dots, 2, &request);
        multiply(q, w);
        shmemx_req_wait(&request);

        /* All PEs have the same bits, so they stop together. */
        double norm = dots[0], beta = iteration ? norm / last_norm : 0;
        first_norm = iteration ? first_norm : norm;
        if (norm <= 1e-20 * first_norm)
            break;
        alpha = norm / (dots[1] - beta * norm / alpha);
        last_norm = norm;
        for (long i = 0; i < cells; i++) {
            z[i] = q[i] + beta * z[i];
            s[i] = w[i] + beta * s[i];
            p[i] = r[i] + beta * p[i];
            x[i] += alpha * p[i];
            r[i] -= alpha * s[i];
            w[i] -= alpha * z[i];
        }
    }
    free(p);
    return iteration;
}

int main(int argc, char **argv)
{
    char *end = NULL;
    side = argc > 1 ? strtol(argv[1], &end, 10) : 300;
    if (argc > 2 || side < 1 || side > 10000 || (end && *end)) {
        fprintf(stderr, "usage: cg [SIDE (1 to 10000)]\n");
        return 2;
    }

    shmem_init();
    me = shmem_my_pe();
    npes = shmem_n_pes();
    cells = side * side;
    halos = need(shmem_calloc(4 * (size_t)side, sizeof *halos));
    double *known = need(calloc(3 * (size_t)cells, sizeof *known)), *x = known + cells;
    double *r = x + cells;
    for (long i = 0; i < cells; i++)
        known[i] = (double)(1 + (me * cells + i) * 7919 % 101);
    multiply(r, known);

    double start = shmemx_wtime();
    int iterations = solve(x, r);
    double seconds = shmemx_wtime() - start;

    static long wrong;
    for (long i = 0; i < cells; i++)
        wrong += !(fabs(x[i] - known[i]) < 1e-5);
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &wrong, &wrong, 1);
    if (me == 0)
        printf("cg: %ld unknowns on %d PEs: %d iterations in %.4f s, %s\n", cells * npes, npes,
               iterations, seconds, wrong ? "WRONG" : "verified");

    free(known);
    shmem_free(halos);
    shmem_finalize();
    return wrong != 0;
}
