/* PE 0 puts more than 2 GiB to PE 1 in one call, and gets as much back. */
#include <sys/mman.h>
#include <unistd.h>

#include "tests/support/check.h"

#define WINDOW (2UL << 20)
#define EDGE (2UL << 30)
#define BYTES (EDGE + 2 * WINDOW)
#define LENGTH (BYTES - 3)

static int make_window(void)
{
    int fd = memfd_create("window", 0);
    CHECK(fd >= 0 && ftruncate(fd, WINDOW) == 0);
    return fd;
}

/* To save memory and time, one window stands for all but the first and the last three. */
static void fold(char *block, int window)
{
    for (size_t at = WINDOW; at < EDGE - WINDOW; at += WINDOW)
        CHECK(mmap(block + at, WINDOW, PROT_READ | PROT_WRITE,
                   MAP_SHARED | MAP_FIXED | MAP_POPULATE, window, 0) != MAP_FAILED);
}

static const size_t marks[] = {0, EDGE - 1, EDGE, EDGE + WINDOW, LENGTH - 1};

static void set_marks(char *block, char value)
{
    for (size_t i = 0; i < COUNT(marks); i++)
        block[marks[i]] = (char)(value + i);
    block[LENGTH] = value;
}

static void check_marks(const char *block, char value, char beyond)
{
    for (size_t i = 0; i < COUNT(marks); i++)
        CHECK_EQ(block[marks[i]], value + i);
    CHECK_EQ(block[LENGTH], beyond);
}

int main(void)
{
    shmem_init();
    int me = shmem_my_pe();
    char *block = shmem_align(WINDOW, BYTES);
    CHECK(block);
    fold(block, make_window());
    if (me == 0 && shmem_ptr(block, 1))
        fold(shmem_ptr(block, 1), make_window());
    set_marks(block, me ? 10 : 20);
    shmem_barrier_all();

    if (me == 0)
        shmem_putmem(block, block, LENGTH, 1);
    shmem_barrier_all();
    if (me == 1) {
        check_marks(block, 20, 10);
        set_marks(block, 30);
    }
    shmem_barrier_all();
    if (me == 0) {
        shmem_getmem(block, block, LENGTH, 1);
        check_marks(block, 30, 20);
    }
    shmem_finalize();
    return 0;
}
