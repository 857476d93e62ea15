/* What a PE can ask about the library, the job and an address. */
#include "suite.h"

#include <shmemx.h>

TEST_CASE(query_of_the_library)
{
    char name[SHMEM_MAX_NAME_LEN];
    int major = 0, minor = 0, initialized = 0, level = -1;
    shmem_info_get_version(&major, &minor);
    CHECK(major == 1 && minor == 6 && major == SHMEM_MAJOR_VERSION && minor == SHMEM_MINOR_VERSION);
    shmem_info_get_name(name);
    CHECK(strcmp(name, SHMEM_VENDOR_STRING) == 0);
    shmem_query_initialized(&initialized);
    CHECK(initialized);
    shmem_query_thread(&level);
    CHECK(level >= SHMEM_THREAD_SINGLE && level <= SHMEM_THREAD_MULTIPLE);
}

TEST_CASE(query_of_the_job)
{
    CHECK_EQ(_my_pe(), me);
    CHECK_EQ(_num_pes(), npes);
    const char *launched = getenv("EXPECTED_PES");
    if (launched)
        CHECK_EQ(npes, strtol(launched, NULL, 10));
    for (int pe = -1; pe <= npes; pe++)
        CHECK_EQ(shmem_pe_accessible(pe), pe >= 0 && pe < npes);
}

TEST_CASE(query_of_an_address)
{
    long on_stack = 0;
    void *private = malloc(8);
    for (int pe = -1; pe <= npes; pe++) {
        CHECK_EQ(shmem_addr_accessible(arena[HEAP], pe), pe >= 0 && pe < npes);
        CHECK_EQ(shmem_addr_accessible(arena[GLOBALS], pe), pe >= 0 && pe < npes);
    }
    CHECK(!shmem_addr_accessible(&on_stack, right) && !shmem_addr_accessible(private, right));
    CHECK(!shmem_addr_accessible(NULL, right));
    free(private);
}

TEST_CASE(query_of_a_pointer_serves_exactly_this_host)
{
    const char *setting = getenv("SHMEM_DIRECT");
    bool direct = !setting || strcmp(setting, "0") != 0;
    for (int memory = 0; memory < MEMORIES; memory++) {
        bool mapped = direct && !(memory == HEAP && getenv("HEAP_IS_UNMAPPED"));
        long *words = memset(arena[memory], 0, npes * sizeof(long));
        shmem_barrier_all();
        CHECK(shmem_ptr(words, me) == words);
        for (int pe = 0; pe < npes; pe++) {
            bool here = shmem_team_translate_pe(SHMEM_TEAM_WORLD, pe, SHMEMX_TEAM_NODE) >= 0;
            long *theirs = shmem_ptr(&words[me], pe);
            CHECK_EQ(theirs != NULL, pe == me || (here && mapped));
            if (theirs)
                *theirs = me + 1;
        }
        shmem_barrier_all();
        for (int pe = 0; pe < npes; pe++)
            CHECK_EQ(words[pe], shmem_ptr(words, pe) ? pe + 1 : 0);
    }
}

TEST_CASE(routines_that_do_nothing_change_nothing)
{
    static long word = 5;
    shmem_pcontrol(0);
    shmem_pcontrol(2, "any", 1.5);
    shmem_clear_cache_inv();
    shmem_set_cache_inv();
    shmem_clear_cache_line_inv(&word);
    shmem_set_cache_line_inv(&word);
    shmem_udcflush();
    shmem_udcflush_line(&word);
    CHECK_EQ(shmem_long_g(&word, right), 5);
}
