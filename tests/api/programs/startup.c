/* The ways a program may start and end. The argument names one. */
#include <mpp/shmem.h>
#include <mpp/shmemx.h>

#include "tests/support/check.h"

static int initialized(void)
{
    int answer = -1;
    shmem_query_initialized(&answer);
    return answer;
}

/* The heap, the globals, a team and a context all work. None is released. */
static void use_library(void)
{
    static long round, global, sum;
    int me = shmem_my_pe(), npes = shmem_n_pes();
    long *block = shmem_calloc(1, sizeof(long));
    shmem_team_t team;
    shmem_ctx_t ctx;
    round++;
    CHECK_EQ(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, npes, NULL, 0, &team), 0);
    CHECK_EQ(shmem_team_create_ctx(team, 0, &ctx), 0);
    shmem_ctx_long_p(ctx, block, round, (me + 1) % npes);
    shmem_ctx_quiet(ctx);
    shmem_long_atomic_inc(&global, (me + 1) % npes);
    shmem_barrier_all();
    CHECK_EQ(*block, round);
    CHECK_EQ(global, round);
    shmem_long_sum_reduce(team, &sum, block, 1);
    CHECK_EQ(sum, round * npes);
}

static void plain(void)
{
    CHECK(!initialized());
    shmem_init();
    use_library();
    if (shmem_my_pe() == 0)
        printf("%d PEs\nspml: %s\nsshmem: %s\n", shmem_n_pes(), shmemx_component_name("spml"),
               shmemx_component_name("sshmem"));
    shmem_finalize();
    CHECK(!initialized());
}

static void page_size(void)
{
    shmem_init();
    use_library();
    uintptr_t block = (uintptr_t)shmem_malloc(8);
    FILE *maps = fopen("/proc/self/smaps", "r");
    CHECK(maps);
    int inside = 0;
    for (char line[512], *rest; fgets(line, sizeof line, maps);) {
        uintptr_t start = strtoul(line, &rest, 16);
        if (*rest == '-')
            inside = block >= start && block < strtoul(rest + 1, NULL, 16);
        else if (inside && strstr(line, "VmFlags:"))
            puts(strstr(line, " ht") ? "huge pages" : "small pages");
    }
    fclose(maps);
    shmem_finalize();
}

static void nested(void)
{
    shmem_init();
    long *block = shmem_calloc(1, sizeof(long));
    CHECK_EQ(shmem_init_thread(SHMEM_THREAD_SINGLE, &(int){0}), 0);
    shmem_long_p(block, 5, (shmem_my_pe() + 1) % shmem_n_pes());
    shmem_finalize(); /* only a barrier */
    CHECK(initialized());
    CHECK_EQ(*block, 5);
    use_library();
    shmem_finalize();
    CHECK(!initialized());
}

static void again(void)
{
    static long last_words;
    for (int level = SHMEM_THREAD_SINGLE; level <= SHMEM_THREAD_MULTIPLE; level++) {
        int provided = -1, queried = -1;
        CHECK_EQ(shmem_init_thread(level, &provided), 0);
        shmem_query_thread(&queried);
        CHECK(provided >= level && queried == provided);
        use_library();
        shmem_long_atomic_inc(&last_words, (shmem_my_pe() + 1) % shmem_n_pes());
        shmem_finalize();
        CHECK(!initialized());
        CHECK_EQ(last_words, level + 1);
    }
}

static void old(void)
{
    start_pes(0);
    start_pes(77);
    use_library();
}

static void unfinalized(void)
{
    static long word = 9;
    shmem_init();
    use_library();
    /* The others may have returned from main by now, and must still answer. */
    for (int i = 0; i < 1000 && shmem_my_pe() == 0; i++)
        CHECK_EQ(shmem_long_g(&word, shmem_n_pes() - 1), 9);
}

static void finalize_at_exit(void)
{
    atexit(shmem_finalize);
    shmem_init();
    use_library();
}

static void global_exit(void)
{
    static long never;
    shmem_init();
    if (shmem_my_pe() == shmem_n_pes() - 1) {
        printf("last words");
        shmem_global_exit(7);
    }
    shmem_long_wait_until(&never, SHMEM_CMP_NE, 0);
}

int main(int argc, char **argv)
{
    static const struct check_case forms[] = {
        CASE(plain),       CASE(nested),           CASE(again),       CASE(old),
        CASE(unfinalized), CASE(finalize_at_exit), CASE(global_exit), CASE(page_size)};
    for (size_t i = 0; i < COUNT(forms); i++) {
        if (strcmp(forms[i].name, argc > 1 ? argv[1] : "plain") == 0) {
            forms[i].run();
            return 0;
        }
    }
    FAIL("there is no form %s", argv[1]);
}
