/* sshmem supplies symmetric memory, one region at a time. Everything here is local: the runtime
 * carries handles between PEs and makes them agree. Functions return NULL, or a reason. */
#ifndef SSHMEM_H
#define SSHMEM_H

#include "spml/spml.h"

/* In the order of SHMEM_SSHMEM_HINTS's words. */
enum sshmem_hint {
    SSHMEM_DIRECT = 1 << 0, /* the PEs of this host can load and store it */
    SSHMEM_HUGEPAGES = 1 << 1,
    SSHMEM_CUDA = 1 << 2,
};

enum { SSHMEM_HANDLE_BYTES = 512 };

struct sshmem_request {
    unsigned hints;
    const struct spml_component *spml; /* already open */
    size_t bytes;                      /* whole pages; huge ones under SSHMEM_HUGEPAGES */
    /* Host memory must be put here, over a reserved PROT_NONE range. After a failure or `destroy`
     * the range may be unmapped, and the caller reserves it again. */
    void *address;
};

/* What a neighbour needs to map a region. */
struct sshmem_handle {
    size_t length; /* of `data`; 0 when neighbours cannot map the region */
    _Alignas(uint64_t) unsigned char data[SSHMEM_HANDLE_BYTES];
};

/* New host memory reads as zeros and costs nothing until it is touched. */
struct sshmem_region {
    struct spml_segment memory;
    struct sshmem_handle handle;
    void *state; /* the component's */
};

/* A neighbour's region, mapped here. */
struct sshmem_view {
    void *base;
    size_t bytes;
    void *state;
};

struct sshmem_ops {
    const char *(*create)(const struct sshmem_request *request, struct sshmem_region *region);
    void (*destroy)(struct sshmem_region *region);
    /* The caller sets view->bytes. */
    const char *(*attach)(int pe, const struct sshmem_handle *handle, struct sshmem_view *view);
    void (*detach)(struct sshmem_view *view);
};

struct sshmem_component {
    struct base_component base;
    const char *(*query)(const struct sshmem_request *request); /* leaves nothing behind */
    const struct sshmem_ops *ops;
};

extern const struct base_framework sshmem_framework;

/* The size of the host's default huge page. */
size_t sshmem_huge_page_bytes(void);

/* The part of a query that all components of host memory share: no SSHMEM_CUDA, and enough free
 * huge pages if they are asked for. */
const char *sshmem_query_host(const struct sshmem_request *request);

/* ---- Device memory ----
 *
 * Safe from any thread. All but sshmem_device_start need its success, and end the job on failure.
 */

#define SSHMEM_DEVICE_ALIGNMENT (64 * BASE_KIB) /* of a region */
#define SSHMEM_STAGE_BYTES BASE_MIB

/* Loads the driver, once. It touches no device yet. */
const char *sshmem_device_start(void);
/* After the regions are destroyed. */
void sshmem_device_stop(void);

/* Whether the address is device memory, whoever allocated it. */
bool sshmem_device_holds(const void *address);

/* `count` blocks, between memory of any kinds. The strides are in bytes. */
struct sshmem_copy {
    void *dest;
    const void *source;
    size_t block_bytes, count;
    ptrdiff_t dest_stride, source_stride;
};

static inline struct sshmem_copy sshmem_contiguous(void *dest, const void *source, size_t bytes)
{
    return (struct sshmem_copy){dest, source, bytes, 1, 0, 0};
}

/* A pinned buffer of SSHMEM_STAGE_BYTES. They are kept for reuse. */
struct sshmem_stage;
struct sshmem_stage *sshmem_stage_take(void);
void sshmem_stage_give_back(struct sshmem_stage *stage);
/* Returns its memory, once the copies that named it are done. */
char *sshmem_stage_await(struct sshmem_stage *stage);

/* These two only begin the work, which takes effect in order. `stage` may be NULL. */
void sshmem_device_copy(struct sshmem_copy copy, struct sshmem_stage *stage);
void sshmem_device_zero(void *dest, size_t bytes);
/* Waits for all that any thread has begun. */
void sshmem_device_wait(void);

#endif
