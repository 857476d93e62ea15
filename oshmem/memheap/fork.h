/* Gives the child of a fork its own copy of the shared global variables. */
#ifndef MEMHEAP_FORK_H
#define MEMHEAP_FORK_H

#include "memheap/program.h"

/* For code that runs while the globals change places. It makes raw system calls only: a sanitizer
 * would object to the guards between variables, and may keep its own state among them. */
#define MEMHEAP_UNCHECKED __attribute__((no_sanitize("address", "thread")))

/* A writable area, widened to whole pages. */
struct memheap_extent {
    char *start;
    size_t bytes;
    size_t filled_bytes; /* the first part, which the loader filled from the executable */
    size_t file_offset;
};

/* The file holds the extents in order. The first `count` have moved onto it. */
struct memheap_shared {
    struct host_memfile file;
    size_t file_bytes;
    int count;
    struct memheap_extent extents[MEMHEAP_MAX_AREAS];
};

/* From now on, fork sets the child's `count` to 0. */
void memheap_fork_start(struct memheap_shared *globals);

/* pread or pwrite, given as a system call's number, of all the bytes. */
MEMHEAP_UNCHECKED bool memheap_file_io(long call, int fd, char *memory, size_t bytes,
                                       size_t offset);

#endif
