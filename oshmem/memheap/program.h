/* The executable's own memory: its global variables and its constants. */
#ifndef MEMHEAP_PROGRAM_H
#define MEMHEAP_PROGRAM_H

#include "base/util.h"
#include "host/memfile.h"

enum { MEMHEAP_MAX_AREAS = 16 };

struct memheap_area {
    char *start, *end;
    bool writable;
    char *zero_from; /* the loader filled the rest with zeros */
};

struct memheap_program {
    uint64_t fingerprint; /* equal for one executable, wherever it is loaded */
    int count;
    struct memheap_area areas[MEMHEAP_MAX_AREAS];
};

const struct memheap_program *memheap_program(void);

/* Moves the global variables onto a memfd, at the same addresses, so that neighbours can map them.
 * It does so only while the process has one thread. A forked child gets a copy of its own. */
void memheap_share_globals(void);

/* NULL once the globals are shared, with their file; else why they are not. */
const char *memheap_globals_file(struct host_memfile *file);

/* Map and unmap a neighbour's copy of the writable area at `start`, to which *view corresponds. */
const char *memheap_map_area(const char *start, const struct host_memfile *file, void **view);
void memheap_unmap_area(char *view, size_t bytes);

#endif
