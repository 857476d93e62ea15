/* The SPML's life in a job: choosing it, starting its service, and closing it. */
#ifndef JOB_CONNECT_H
#define JOB_CONNECT_H

#include "memheap/segment.h"

/* Collective, through the launcher. Opens the best SPML that works on every PE, and returns the
 * scratch segment, on which collectives run. A failure ends the job. */
struct memheap_segment *job_connect(const struct spml_request *request, size_t scratch_bytes);

/* Starts the SPML's service if the job, or a segment made since the last call, needs it. */
void job_serve(void);

/* Collective, once all PEs have met: releases every segment, and closes the SPML. */
void job_disconnect(void);

#endif
