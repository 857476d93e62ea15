/* What a PE costs: in an empty job, and once it has talked to every other PE. */
#include "row.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

enum { TRAFFIC_WORDS = 128 };

struct footprint {
    double pss_bytes, private_bytes, connections;
};

static double start_ns;
static struct footprint empty, busy;

/* The sum of the kernel's memory figures whose names begin so. */
static double memory_bytes(const char *prefix)
{
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    char line[256];
    double bytes = 0;

    if (!file)
        return -1;
    while (fgets(line, sizeof line, file)) {
        const char *colon = strchr(line, ':');

        if (colon && strncmp(line, prefix, strlen(prefix)) == 0)
            bytes += strtod(colon + 1, NULL) * 1024;
    }
    fclose(file);
    return bytes;
}

static double count_connections(void)
{
    DIR *descriptors = opendir("/proc/self/fd");
    double count = 0;

    if (!descriptors)
        return -1;
    for (struct dirent *entry; (entry = readdir(descriptors));) {
        struct sockaddr_storage peer = {0};
        socklen_t length = sizeof peer;
        int fd = (int)strtol(entry->d_name, NULL, 10);

        if (entry->d_name[0] != '.' && getpeername(fd, (struct sockaddr *)&peer, &length) == 0)
            count += peer.ss_family == AF_INET || peer.ss_family == AF_INET6;
    }
    closedir(descriptors);
    return count;
}

/* Shared pages are divided among those who map them, so all PEs must be at the same point. */
static struct footprint take_footprint(void)
{
    shmem_barrier_all();

    struct footprint now = {memory_bytes("Pss:"), memory_bytes("Private_"), count_connections()};

    shmem_barrier_all();
    return now;
}

void footprint_note_start(double init_ns)
{
    start_ns = init_ns;
    empty = take_footprint();
}

static unsigned long run_traffic(struct trial t)
{
    for (int pe = 0; pe < t.npes; pe++)
        shmem_long_put(&t.dest[(size_t)t.me * t.nelems], t.source, t.nelems, pe);
    shmem_quiet();
    return 0;
}

static bool check_traffic(struct trial t, unsigned long result)
{
    (void)result;
    if (busy.pss_bytes == 0)
        busy = take_footprint();
    for (int pe = 0; pe < t.npes; pe++)
        if (!holds(t, &t.dest[(size_t)pe * t.nelems], 1, pe, 0, t.nelems))
            return false;
    return true;
}

#define GAUGE(name, value)   \
    static double name(void) \
    {                        \
        return value;        \
    }
GAUGE(empty_init, start_ns)
GAUGE(empty_pss, empty.pss_bytes)
GAUGE(empty_private, empty.private_bytes)
GAUGE(empty_connections, empty.connections)
GAUGE(busy_pss, busy.pss_bytes)
GAUGE(busy_private, busy.private_bytes)
GAUGE(busy_connections, busy.connections)

static const struct row empty_rows[] = {
    {"init", "the time in shmem_init", .gauge = empty_init, .unit = "ns"},
    {"pss", "a PE's share of memory (PSS) after shmem_init", .gauge = empty_pss, .unit = "bytes"},
    {"private", "the memory that a PE shares with none", .gauge = empty_private, .unit = "bytes"},
    {"connections", "a PE's TCP connections", .gauge = empty_connections, .unit = "count"},
};

#define AFTER_TRAFFIC \
    ALL_PES, .nelems = TRAFFIC_WORDS, .per_pe = true, .run = run_traffic, .check = check_traffic

static const struct row busy_rows[] = {
    {"pss", "PSS after each PE has put 1 KiB to every PE", AFTER_TRAFFIC, .gauge = busy_pss,
     .unit = "bytes"},
    {"private", "private memory after that", AFTER_TRAFFIC, .gauge = busy_private, .unit = "bytes"},
    {"connections", "TCP connections after that", AFTER_TRAFFIC, .gauge = busy_connections,
     .unit = "count"},
};

const struct family family_empty = {"empty", ROWS(empty_rows)};
const struct family family_busy = {"busy", ROWS(busy_rows)};
