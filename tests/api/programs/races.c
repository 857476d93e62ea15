/* Each case ends the library's life in its own way, so a job runs one. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <unistd.h>

#include "tests/support/check.h"

static char *page;
static size_t page_bytes;

static void page_in_slowly(int signal)
{
    (void)signal;
    nanosleep(&(struct timespec){.tv_nsec = 400000000}, NULL);
    mprotect(page, page_bytes, PROT_READ | PROT_WRITE);
}

/* PE 2 stalls while it copies a message to PE 0, as if it had lost its core. PE 1 sends its own
 * after that, and finalizes. */
static void slow_sender(void)
{
    static long word;
    int me = shmem_my_pe();
    shmem_team_t quick, slow;
    shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, 2, NULL, 0, &quick);
    shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 2, 2, NULL, 0, &slow);
    page = shmem_align(page_bytes, page_bytes);
    *page = (char)me;
    word = me;
    shmem_barrier_all();

    if (me == 2) {
        sigaction(SIGSEGV, &(struct sigaction){.sa_handler = page_in_slowly}, NULL);
        mprotect(page, page_bytes, PROT_NONE);
    } else {
        usleep(100000);
        shmem_long_broadcast(quick, &word, &word, 1, 1);
        CHECK_EQ(word, 1);
    }
    if (me != 1) {
        shmem_broadcastmem(slow, page, page, 1, 1);
        CHECK_EQ(*page, 2);
    }
    shmem_finalize();
}

static char *wanted;
static bool taken;

/* Does what another thread's allocator may do by chance: takes an address the moment it is free. */
static int take_if_free(int result)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;
    if (wanted && !taken && mmap(wanted, page_bytes, PROT_WRITE, flags, -1, 0) == wanted) {
        *wanted = 'T';
        taken = true;
    }
    return result;
}

int munmap(void *address, size_t bytes)
{
    return take_if_free(((int (*)(void *, size_t))dlsym(RTLD_NEXT, "munmap"))(address, bytes));
}

int shmdt(const void *address)
{
    return take_if_free(((int (*)(const void *))dlsym(RTLD_NEXT, "shmdt"))(address));
}

/* An old kernel can fail a fixed mapping after it has removed what was there. */
static int mappings_to_fail;

void *mmap(void *address, size_t bytes, int protection, int flags, int fd, off_t offset)
{
    if (!mappings_to_fail || address != wanted || flags != (MAP_SHARED | MAP_FIXED))
        return ((__typeof__(&mmap))dlsym(RTLD_NEXT, "mmap"))(address, bytes, protection, flags, fd,
                                                             offset);
    mappings_to_fail--;
    munmap(address, bytes);
    errno = ENOMEM;
    return MAP_FAILED;
}

static void check_taken_page(void)
{
    CHECK_THAT(taken, "the address never came free, so nothing was tested");
    CHECK_THAT(getrandom(wanted + 1, 1, 0) == 1 && *wanted == 'T', "the page is gone");
}

static void mapping_in_finalize(void)
{
    wanted = shmem_align(page_bytes, page_bytes);
    shmem_finalize();
    check_taken_page();
}

/* PE 1 cannot open the file for a new segment, so PE 0 makes its own and gives it up. */
static void mapping_in_failed_growth(void)
{
    size_t first_segment_bytes = 128 << 20;
    char *start = shmem_malloc(1);
    int me = shmem_my_pe();
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    if (me == 0)
        wanted = start + first_segment_bytes;
    else
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, files.rlim_max});
    for (int attempt = 0; attempt < 2; attempt++) {
        CHECK(!shmem_malloc(first_segment_bytes));
        if (me == 0)
            check_taken_page();
    }
    setrlimit(RLIMIT_NOFILE, &files);
    shmem_finalize();
    if (me == 0)
        check_taken_page();
}

static void mapping_in_failed_creation(void)
{
    size_t first_segment_bytes = 128 << 20;
    wanted = (char *)shmem_malloc(1) + first_segment_bytes;
    mappings_to_fail = 1;
    CHECK(!shmem_malloc(first_segment_bytes));
    check_taken_page();
    shmem_finalize();
    check_taken_page();
}

static atomic_bool thread_runs;

static void *read_for_ever(void *stream)
{
    flockfile(stream);
    thread_runs = true;
    fgetc(stream);
    return NULL;
}

static void blocked_reader(void)
{
    int ends[2];
    pthread_t thread;
    CHECK(pipe(ends) == 0);
    CHECK(pthread_create(&thread, NULL, read_for_ever, fdopen(ends[0], "r")) == 0);
    while (!thread_runs)
        usleep(1000);
    printf("buffered on PE %d", shmem_my_pe());
    shmem_barrier_all();
    if (shmem_my_pe() == 0)
        shmem_global_exit(7);
    shmem_barrier_all();
}

static void two_searches(void)
{
    static int states[] = {1, 2, 2};
    unsigned seen = 0;
    for (int i = 0; i < 100; i++) {
        seen |= 1U << shmem_int_test_any(states, 3, NULL, SHMEM_CMP_EQ, 1);
        seen |= 1U << shmem_int_test_any(states, 3, NULL, SHMEM_CMP_EQ, 2);
    }
    CHECK_EQ(seen, 7);
    shmem_finalize();
}

int main(int argc, char **argv)
{
    static const struct check_case cases[] = {CASE(slow_sender),
                                              CASE(mapping_in_finalize),
                                              CASE(mapping_in_failed_growth),
                                              CASE(mapping_in_failed_creation),
                                              CASE(blocked_reader),
                                              CASE(two_searches)};
    page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    shmem_init();
    for (size_t i = 0; argc == 2 && i < COUNT(cases); i++) {
        if (strcmp(argv[1], cases[i].name) == 0) {
            cases[i].run();
            return 0;
        }
    }
    FAIL("no case has such a name");
}
