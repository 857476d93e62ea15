/* What only a job on an RDMA NIC can show, by the NIC's counters and the kernel's. It takes two PEs
 * on two hosts, and nothing else may use the NICs meanwhile. */
#include <glob.h>
#include <stdatomic.h>
#include <unistd.h>

#include "tests/support/check.h"

enum { MIB = 1 << 20 };

static int me;
static char *heap;
char unused_globals[256 * MIB];

/* The sum over the files, of the number after `label`. */
static long sum(const char *pattern, const char *label)
{
    glob_t files;
    long total = 0;
    if (glob(pattern, GLOB_BRACE, NULL, &files) != 0)
        return -1;
    for (size_t i = 0; i < files.gl_pathc; i++) {
        FILE *file = fopen(files.gl_pathv[i], "r");
        for (char line[256]; file && fgets(line, sizeof line, file);)
            if (strncmp(line, label, strlen(label)) == 0)
                total += strtol(line + strlen(label), NULL, 10);
        if (file)
            fclose(file);
    }
    globfree(&files);
    return total;
}

#define PORTS "/sys/class/infiniband/*/ports/*/"

static long packets(void)
{
    return sum(PORTS "{hw_counters/sent_pkts,counters/port_xmit_packets}", "");
}

/* Only Soft-RoCE counts them; elsewhere this stays -1. */
static long messages(void)
{
    return sum(PORTS "hw_counters/rdma_sends", "");
}

/* A packet holds at most 4 KiB, and a message at most 64. */
#define EXPECT_RDMA(bytes, call)                                                            \
    do {                                                                                    \
        long packets_before = packets(), messages_before = messages();                      \
        shmem_barrier_all();                                                                \
        call;                                                                               \
        shmem_barrier_all();                                                                \
        long sent = packets() - packets_before, as_messages = messages() - messages_before; \
        CHECK_THAT(me != 0 || (sent >= (bytes) / 8192 && as_messages < (bytes) / 65536),    \
                   "%s took %ld packets and %ld messages", #call, sent, as_messages);       \
    } while (0)

static void puts_and_gets_move_by_rdma(void)
{
    char *local = calloc(4, MIB);
    memset(heap, me + 1, 4 * MIB);
    EXPECT_RDMA(4 * MIB, shmem_getmem(local, heap, 4 * MIB, 1 - me));
    EXPECT_RDMA(4 * MIB, shmem_putmem(heap, local, 4 * MIB, 1 - me));
    CHECK(local[4 * MIB - 1] == 2 - me && heap[4 * MIB - 1] == me + 1);
    free(local);
}

static void large_collectives_move_by_rdma(void)
{
    memset(heap, me + 1, 4 * MIB);
    EXPECT_RDMA(4 * MIB, shmem_broadcastmem(SHMEM_TEAM_WORLD, heap + 4 * MIB, heap, 4 * MIB, 0));
    CHECK_EQ(heap[8 * MIB - 1], 1);
    EXPECT_RDMA(4 * MIB, shmem_char_sum_reduce(SHMEM_TEAM_WORLD, heap + 4 * MIB, heap, 4 * MIB));
    CHECK_EQ(heap[8 * MIB - 1], 3);
}

static long packets_for_puts(long options)
{
    enum { PUTS = 4000 };
    long before = packets();
    shmem_ctx_session_start(SHMEM_CTX_DEFAULT, options, NULL, 0);
    for (long i = 0; i < PUTS; i++)
        shmem_long_p((long *)heap + i, i + options, 1);
    shmem_ctx_session_stop(SHMEM_CTX_DEFAULT);
    shmem_quiet();
    long sent = packets() - before;
    CHECK_EQ(shmem_long_g((long *)heap + PUTS - 1, 1), PUTS - 1 + options);
    return sent;
}

static void a_session_takes_far_fewer_packets(void)
{
    if (me != 0)
        return;
    long plain = packets_for_puts(0), batched = packets_for_puts(SHMEM_CTX_SESSION_BATCH);
    printf("packets: %ld, and %ld in a session\n", plain, batched);
    CHECK(batched > 0 && plain >= 50 * batched);
}

static void a_pe_outside_the_library_serves(void)
{
    _Atomic long *counter = shmem_calloc(1, sizeof *counter);
    while (me == 0 && *counter < 200)
        usleep(1000);
    for (long i = 0; i < 200 && me == 1; i++)
        CHECK_EQ(shmem_long_atomic_fetch_inc((long *)counter, 0), i);
}

static long pinned_mib(void)
{
    return sum("/proc/self/status", "VmPin:") / 1024;
}

static void only_what_peers_use_is_pinned(void)
{
    char *first = shmem_malloc(400 * (size_t)MIB), *second = shmem_malloc(200 * (size_t)MIB);
    long unused = pinned_mib();
    CHECK(first && second && unused < 256);
    shmem_barrier_all();
    if (me == 1) {
        shmem_char_p(first, 1, 0);
        shmem_char_p(second, 2, 0);
    }
    shmem_barrier_all();
    if (me == 0) {
        printf("pinned: %ld MiB, and %ld once the blocks are used\n", unused, pinned_mib());
        CHECK(*first == 1 && *second == 2 && pinned_mib() < 850);
    }
}

/* If freeing gave the pages back, the NIC would write to the old ones and the CPU read new ones. */
static void freed_pages_stay_under_the_nic(void)
{
    size_t bytes = 100 * (size_t)MIB;
    for (char round = 1; round <= 2; round++) {
        char *block = shmem_malloc(bytes);
        shmem_char_p(&block[bytes - 4 * (size_t)MIB], round, 1 - me);
        shmem_barrier_all();
        CHECK_EQ(block[bytes - 4 * (size_t)MIB], round);
        shmem_free(block);
    }
}

int main(int argc, char **argv)
{
    shmem_init();
    me = shmem_my_pe();
    heap = shmem_malloc(8 * (size_t)MIB);
    CHECK(heap && shmem_n_pes() == 2);
    RUN_CASES(argc, argv, CASE(puts_and_gets_move_by_rdma), CASE(large_collectives_move_by_rdma),
              CASE(a_session_takes_far_fewer_packets), CASE(a_pe_outside_the_library_serves),
              CASE(only_what_peers_use_is_pinned), CASE(freed_pages_stay_under_the_nic));
    shmem_finalize();
}
