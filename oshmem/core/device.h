/* Puts and gets that touch device memory on this host. Callers have checked the arguments. */
#ifndef CORE_DEVICE_H
#define CORE_DEVICE_H

#include "core/access.h"

struct core_transfer {
    struct core_context *context;
    const struct memheap_segment *segment;
    const void *symmetric, *local;
    int pe;
    bool is_put, nbi;
    struct spml_strides strides;
};

/* Returns false, having done nothing, when the paths for host memory can serve. They can for device
 * memory that only the SPML reaches, since its owner does the copying. */
bool core_device_transfer(const struct core_transfer *transfer);

#endif
