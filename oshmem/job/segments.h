/* Making symmetric segments, on all PEs together. */
#ifndef JOB_SEGMENTS_H
#define JOB_SEGMENTS_H

#include "host/memfile.h"
#include "memheap/segment.h"

/* Collective. Enters the executable's areas in the table, and maps the neighbours' globals from
 * `files`. Returns NULL, or why the globals must go through the SPML. */
const char *job_segments_map_program(const struct host_memfile *files);

/* Local, once the SPML is open. */
void job_segments_expose_program(void);

struct job_segment_request {
    enum memheap_kind kind;
    unsigned hints;
    size_t bytes;
    bool unmapped; /* neighbours do not try to map it */
};

/* Collective. Takes the best sshmem component that works on every PE. Returns NULL, or the same
 * reason on all PEs. */
const char *job_segment_create(const struct job_segment_request *request,
                               struct memheap_segment **segment);

/* Starts the SPML's service if any segment now needs it. Returns whether it runs. */
bool job_segments_serve(void);

/* Collective: releases every segment, and closes the SPML. */
void job_segments_stop(void);

#endif
