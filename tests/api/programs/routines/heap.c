/* The symmetric heap. ../limits.c has the cases that need much time or room. */
#include "suite.h"

/* The block is whole, writable and at the same place in every PE's heap. */
static void check_symmetric(void *block, size_t bytes)
{
    char *last = (char *)block + bytes - 1;
    CHECK(block && (uintptr_t)block % _Alignof(max_align_t) == 0);
    shmem_char_p(block, (char)(me + 1), right);
    shmem_char_p(last, (char)(me + 1), right);
    shmem_barrier_all();
    CHECK(*(char *)block == left + 1 && *last == left + 1);
    shmem_barrier_all();
}

static void check_filled(const char *block, size_t bytes, char value)
{
    CHECK(block);
    for (size_t i = 0; i < bytes; i++)
        CHECK_THAT(block[i] == value, "byte %zu of %zu is %d, not %d", i, bytes, block[i], value);
}

TEST_CASE(heap_blocks_are_symmetric_and_apart)
{
    static const size_t sizes[] = {1, 7, 24, 100, 4096, 5000, 70001};
    char *blocks[COUNT(sizes)];
    for (size_t i = 0; i < COUNT(sizes); i++) {
        blocks[i] = i % 2 ? shmem_malloc(sizes[i]) : shmem_malloc_with_hints(sizes[i], i / 2);
        check_symmetric(blocks[i], sizes[i]);
        memset(blocks[i], (int)i, sizes[i]);
    }
    for (size_t i = 0; i < COUNT(sizes); i++) {
        check_filled(blocks[i], sizes[i], (char)i);
        shmem_free(blocks[i]);
    }
}

TEST_CASE(heap_ignores_hints_that_it_does_not_know)
{
    void *block = shmem_malloc_with_hints(100, ~0L);
    check_symmetric(block, 100);
    shmem_free(block);
}

TEST_CASE(heap_calloc_clears_used_memory_before_any_put)
{
    enum { BYTES = 20000 };
    for (int round = 0; round < 5; round++) {
        char *block = shmem_calloc(BYTES / 4, 4);
        shmem_char_p(block + BYTES - 1, 1, right);
        check_filled(block, BYTES - 1, 0);
        shmem_barrier_all();
        CHECK_EQ(block[BYTES - 1], 1);
        memset(block, -1, BYTES);
        shmem_free(block);
    }
}

TEST_CASE(heap_align_aligns)
{
    for (size_t alignment = 1; alignment <= 2 << 20; alignment *= 8) {
        void *before = shmem_malloc(1), *block = shmem_align(alignment, 100);
        check_symmetric(block, 100);
        CHECK_EQ((uintptr_t)block % alignment, 0);
        shmem_free(before);
        shmem_free(block);
    }
}

TEST_CASE(heap_realloc_keeps_the_contents)
{
    char *block = shmem_realloc(NULL, 100), *in_the_way = shmem_malloc(100);
    CHECK(block);
    char filler[100];
    /* Still in flight when realloc begins. */
    shmem_putmem(block, memset(filler, me + 1, sizeof filler), sizeof filler, right);
    static const size_t sizes[] = {101, 100000, 200000, 50};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        block = shmem_realloc(block, sizes[i]);
        check_filled(block, sizes[i] < 100 ? sizes[i] : 100, (char)(left + 1));
        shmem_barrier_all();
        check_symmetric(block, sizes[i]);
    }
    CHECK(!shmem_realloc(block, 0));
    shmem_free(in_the_way);
}

/* One PE alone makes the calls, so a barrier in any of them would hang or shift the others. */
TEST_CASE(heap_calls_for_nothing_do_not_synchronise)
{
    if (me == 0) {
        CHECK(!shmem_malloc(0) && !shmem_malloc_with_hints(0, 0) && !shmem_align(64, 0));
        CHECK(!shmem_calloc(0, 8) && !shmem_calloc(8, 0));
        shmem_free(NULL);
    }
    void *block = shmem_malloc(8);
    check_symmetric(block, 8);
    shmem_free(block);
}

TEST_CASE(heap_has_its_old_names)
{
    char *block = shmalloc(10), *aligned = shmemalign(4096, 10);
    check_symmetric(block, 10);
    check_symmetric(aligned, 10);
    CHECK_EQ((uintptr_t)aligned % 4096, 0);
    block = shrealloc(block, 10000);
    CHECK_EQ(block[9], left + 1);
    shmem_barrier_all();
    check_symmetric(block, 10000);
    shfree(block);
    shfree(aligned);
}
