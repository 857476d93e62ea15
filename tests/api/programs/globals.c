/* Global variables. The test builds this in several ways. */
#include <stdbool.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/check.h"

enum { FILLED = 1 << 18, UNTOUCHED = 1 << 27 }; /* 2 MiB and 1 GiB */

static long filled[FILLED] = {11, [FILLED / 2] = 22, [FILLED - 1] = 33};
static long untouched[UNTOUCHED];
static long early[4096], small = 5;
static const long table[FILLED] = {1, 2, 3, [FILLED - 1] = 4};
static const char *const relocated[] = {"one", "two"}; /* read-only only after loading */

static int me, npes, left, right;

__attribute__((constructor)) static void before_main(void)
{
    early[1000] = 1;
}

static void values_survive_start_up(void)
{
    for (int pe = 0; pe < npes; pe++) {
        CHECK_EQ(shmem_long_g(&filled[0], pe), 11);
        CHECK_EQ(shmem_long_g(&filled[FILLED / 2], pe), 22);
        CHECK_EQ(shmem_long_g(&filled[FILLED - 1], pe), 33);
        CHECK_EQ(shmem_long_g(&small, pe), 5);
        CHECK_EQ(shmem_long_g(&early[1000], pe), 1);
        CHECK_EQ(shmem_long_g(&early[3000], pe), 2);
    }
}

static void all_kinds_take_puts_and_pointers(void)
{
    static long inside;
    long *const words[] = {&inside, &small, &filled[7], &untouched[0], &untouched[UNTOUCHED - 1]};
    for (size_t i = 0; i < COUNT(words); i++) {
        shmem_long_p(words[i], me, right);
        shmem_fence();
        shmem_long_atomic_add(words[i], 100, right);
        shmem_barrier_all();
        CHECK_EQ(*words[i], 100 + left);
        long *theirs = shmem_ptr(words[i], right);
        bool shared = shmem_team_translate_pe(SHMEM_TEAM_WORLD, right, SHMEM_TEAM_SHARED) >= 0;
        CHECK(shared ? theirs && *theirs == 100 + me : !theirs);
    }
}

static void constants_are_sources(void)
{
    static long sums[3], copies[3];
    long got[3];
    const char *pointer = NULL;
    shmem_long_get(got, table, 3, right);
    CHECK(got[0] == 1 && got[1] == 2 && got[2] == 3);
    shmem_long_iget(got, table, 1, FILLED - 1, 2, right);
    CHECK(got[0] == 1 && got[1] == 4);
    shmem_getmem(&pointer, &relocated[1], sizeof pointer, right);
    CHECK(pointer == relocated[1]); /* constants come from this PE's copy, so it is usable here */
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, sums, table, 3);
    shmem_long_broadcast(SHMEM_TEAM_WORLD, copies, table, 3, npes - 1);
    CHECK(sums[2] == 3 * npes && copies[2] == 3);

    long *long_sums = shmem_malloc(sizeof table);
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, long_sums, table, FILLED);
    CHECK(long_sums[0] == npes && long_sums[FILLED - 1] == 4 * npes);
    shmem_free(long_sums);
}

/* A child lacks its parent's threads, so LeakSanitizer would count their memory as lost. */
static bool is_child;
int __lsan_is_turned_off(void);
int __lsan_is_turned_off(void)
{
    return is_child;
}

static void a_forked_child_has_its_own_copy(void)
{
    long *only_a_peer_wrote = &untouched[UNTOUCHED / 2];
    int go[2], status = -1;
    shmem_long_p(only_a_peer_wrote, 8, right);
    small = 1;
    shmem_barrier_all();
    CHECK_EQ(pipe(go), 0);
    pid_t child = fork();
    if (child == 0) {
        bool intact = read(go[0], &(char){0}, 1) == 1 && small == 1 && *only_a_peer_wrote == 8 &&
                      filled[FILLED - 1] == 33;
        small = filled[0] = -1;
        is_child = true;
        exit(intact ? 0 : 1); /* its exit handlers must leave the job alone */
    }
    small = 2;
    CHECK_EQ(write(go[1], "", 1), 1);
    CHECK_EQ(waitpid(child, &status, 0), child);
    CHECK_EQ(status, 0);
    CHECK(small == 2 && filled[0] == 11);
    shmem_barrier_all();
    CHECK_EQ(shmem_long_g(&small, right), 2);
}

static void system_runs_a_command(void)
{
    int status = system("exit 3");
    CHECK(WIFEXITED(status) && WEXITSTATUS(status) == 3);
    CHECK_EQ(shmem_long_g(&filled[0], right), 11);
}

static void a_large_array_stays_untouched(void)
{
    struct rusage self, children;
    getrusage(RUSAGE_SELF, &self);
    getrusage(RUSAGE_CHILDREN, &children);
    /* AddressSanitizer's shadow of the array alone is 128 MiB. */
    CHECK_THAT(self.ru_maxrss < 400 << 10 && children.ru_maxrss < 400 << 10,
               "the PE held %ld KiB and its child %ld", self.ru_maxrss, children.ru_maxrss);
}

int main(int argc, char **argv)
{
    early[3000] = 2;
    shmem_init();
    me = shmem_my_pe();
    npes = shmem_n_pes();
    left = (me + npes - 1) % npes;
    right = (me + 1) % npes;
    RUN_CASES(argc, argv, CASE(values_survive_start_up), CASE(all_kinds_take_puts_and_pointers),
              CASE(constants_are_sources), CASE(a_forked_child_has_its_own_copy),
              CASE(system_runs_a_command), CASE(a_large_array_stays_untouched));
    shmem_finalize();
    CHECK(filled[FILLED - 1] == 33 && early[3000] == 2);
    return 0;
}
