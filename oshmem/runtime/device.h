/* Switches the library over to the paths that know device memory. Until then none of them runs. */
#ifndef RUNTIME_DEVICE_H
#define RUNTIME_DEVICE_H

/* Local, at the end of start-up: acts on SHMEM_CUDA. */
void runtime_device_start(void);

/* Collective, before a device segment is made. Returns NULL, or the same reason on all PEs. */
const char *runtime_device_prepare(void);

/* Local, once the segments are gone. */
void runtime_device_stop(void);

#endif
