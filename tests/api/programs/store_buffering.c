/* Each of two PEs puts a flag, completes it, and gets the other's. One at least must see a flag.
 * Even x86 lets the get pass the put unless a full fence stands between them.
 *
 * Rounds with shmem_fence, which is the same code without that fence, show whether the test could
 * fail just now. PE 0 prints "too few" if hardly a get passed. */
#include <shmemx.h>

#include "tests/support/check.h"

enum { TURNS = 256, ENOUGH = 300, SECONDS = 2 };

static struct {
    _Alignas(128) long value;
} flags[2][TURNS], arrived;
static int saw[TURNS], either[TURNS];
static int me;

static void ctx_quiet(void)
{
    shmem_ctx_quiet(SHMEM_CTX_DEFAULT);
}

static void pe_quiet(void)
{
    shmem_pe_quiet((int[]){0, 1}, 2);
}

/* Returns the number of turns in which neither PE saw the other's flag. */
static int play_round(void (*complete)(void))
{
    static long round, turns;
    round++;
    /* The other PE's flags are then in this one's cache: its puts are slow and its gets quick. */
    for (int i = 0; i < TURNS; i++)
        shmem_long_g(&flags[!me][i].value, me);
    for (int i = 0; i < TURNS; i++) {
        shmem_long_p(&arrived.value, ++turns, !me);
        shmem_long_wait_until(&arrived.value, SHMEM_CMP_GE, turns);
        shmem_long_p(&flags[me][i].value, round, !me);
        complete();
        saw[i] = shmem_long_g(&flags[!me][i].value, me) == round;
    }
    shmem_int_max_reduce(SHMEM_TEAM_WORLD, either, saw, TURNS);
    int neither = 0;
    for (int i = 0; i < TURNS; i++)
        neither += !either[i];
    return neither;
}

int main(void)
{
    static int late;
    int reordered = 0;
    shmem_init();
    CHECK_EQ(shmem_n_pes(), 2);
    me = shmem_my_pe();
    for (double start = shmemx_wtime(); reordered < ENOUGH && !late;) {
        reordered += play_round(shmem_fence);
        CHECK_EQ(play_round(shmem_quiet), 0);
        CHECK_EQ(play_round(ctx_quiet), 0);
        CHECK_EQ(play_round(pe_quiet), 0);
        late = shmemx_wtime() - start > SECONDS;
        shmem_int_max_reduce(SHMEM_TEAM_WORLD, &late, &late, 1);
    }
    if (me == 0)
        printf("%d reordered%s\n", reordered, reordered < ENOUGH / 10 ? ", too few" : "");
    shmem_finalize();
    return 0;
}
