/* Switches the library over to the paths that know device memory. Until then none of them runs. */
#ifndef JOB_DEVICE_H
#define JOB_DEVICE_H

/* Local, at the end of start-up: acts on SHMEM_CUDA. */
void job_device_start(void);

/* Collective, before a device segment is made. Returns NULL, or the same reason on all PEs. */
const char *job_device_prepare(void);

/* Local, once the segments are gone. */
void job_device_stop(void);

#endif
