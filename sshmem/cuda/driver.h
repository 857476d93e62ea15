/* The part of the CUDA driver's interface that Isomer uses, so that it builds with no toolkit.
 * tests/cuda/toolkit.c compares all of it with cuda.h. */
#ifndef SSHMEM_CUDA_DRIVER_H
#define SSHMEM_CUDA_DRIVER_H

#include <stddef.h>

#define SSHMEM_CU_LIBRARY "libcuda.so.1"

/* Ours are these names after SSHMEM_. */
#define SSHMEM_CU_CONSTANTS(X)                    \
    X(CUDA_SUCCESS, 0)                            \
    X(CUDA_ERROR_INVALID_VALUE, 1)                \
    X(CUDA_ERROR_NO_DEVICE, 100)                  \
    X(CUDA_ERROR_INVALID_CONTEXT, 201)            \
    X(CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING, 41) \
    X(CU_EVENT_DISABLE_TIMING, 2)                 \
    X(CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS, 1)      \
    X(CU_MEMORYTYPE_DEVICE, 2)                    \
    X(CU_MEMORYTYPE_UNIFIED, 4)                   \
    X(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 2)        \
    X(CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, 6)        \
    X(CU_STREAM_DEFAULT, 0)                       \
    X(CU_STREAM_NON_BLOCKING, 1)

#define SSHMEM_CU_CONSTANT(name, value) SSHMEM_##name = (value),
enum { SSHMEM_CU_CONSTANTS(SSHMEM_CU_CONSTANT) };

typedef unsigned sshmem_cu_result;
typedef unsigned long long sshmem_cu_address;
typedef struct CUctx_st *sshmem_cu_context;
typedef struct CUstream_st *sshmem_cu_stream;
typedef struct CUevent_st *sshmem_cu_event;

struct sshmem_cu_ipc {
    char opaque[64];
};

struct sshmem_cu_2d {
    struct sshmem_cu_side {
        size_t x, y;
        unsigned memory_type;
        const void *host;
        sshmem_cu_address address;
        void *array;
        size_t pitch;
    } source, dest;
    size_t width_bytes, height;
};

/* X(name after cu, the suffix of its symbol, parameters). Where there is a suffix, the driver also
 * has the bare name, with the interface of an older release. */
/* clang-format off */
#define SSHMEM_CU_FUNCTIONS(X)                                                                     \
    X(Init, , (unsigned flags))                                                                    \
    X(GetErrorString, , (sshmem_cu_result result, const char **text))                              \
    X(DeviceGetCount, , (int *count))                                                              \
    X(DeviceGet, , (int *device, int ordinal))                                                     \
    X(DeviceGetAttribute, , (int *value, unsigned attribute, int device))                          \
    X(DevicePrimaryCtxRetain, , (sshmem_cu_context *context, int device))                          \
    X(DevicePrimaryCtxRelease, _v2, (int device))                                                  \
    X(CtxGetCurrent, , (sshmem_cu_context *context))                                               \
    X(CtxSetCurrent, , (sshmem_cu_context context))                                                \
    X(CtxGetDevice, , (int *device))                                                               \
    X(CtxPushCurrent, _v2, (sshmem_cu_context context))                                            \
    X(CtxPopCurrent, _v2, (sshmem_cu_context *context))                                            \
    X(MemAlloc, _v2, (sshmem_cu_address *address, size_t bytes))                                   \
    X(MemFree, _v2, (sshmem_cu_address address))                                                   \
    X(MemHostAlloc, , (void **memory, size_t bytes, unsigned flags))                               \
    X(MemFreeHost, , (void *memory))                                                               \
    X(PointerGetAttributes, ,                                                                      \
      (unsigned count, unsigned *attributes, void **values, sshmem_cu_address address))            \
    X(PointerSetAttribute, , (const void *value, unsigned attribute, sshmem_cu_address address))   \
    X(IpcGetMemHandle, , (struct sshmem_cu_ipc *handle, sshmem_cu_address address))                \
    X(IpcOpenMemHandle, _v2,                                                                       \
      (sshmem_cu_address *address, struct sshmem_cu_ipc handle, unsigned flags))                   \
    X(IpcCloseMemHandle, , (sshmem_cu_address address))                                            \
    X(StreamCreate, , (sshmem_cu_stream *stream, unsigned flags))                                  \
    X(StreamSynchronize, , (sshmem_cu_stream stream))                                              \
    X(StreamDestroy, _v2, (sshmem_cu_stream stream))                                               \
    X(EventCreate, , (sshmem_cu_event *event, unsigned flags))                                     \
    X(EventRecord, , (sshmem_cu_event event, sshmem_cu_stream stream))                             \
    X(EventSynchronize, , (sshmem_cu_event event))                                                 \
    X(EventDestroy, _v2, (sshmem_cu_event event))                                                  \
    X(MemcpyAsync, ,                                                                               \
      (sshmem_cu_address dest, sshmem_cu_address source, size_t bytes, sshmem_cu_stream stream))   \
    X(Memcpy2DAsync, _v2, (const struct sshmem_cu_2d *copy, sshmem_cu_stream stream))              \
    X(MemsetD8Async, ,                                                                             \
      (sshmem_cu_address dest, unsigned char value, size_t bytes, sshmem_cu_stream stream))
/* clang-format on */

#define SSHMEM_CU_MEMBER(name, suffix, parameters) sshmem_cu_result(*name) parameters;
struct sshmem_cu_driver {
    SSHMEM_CU_FUNCTIONS(SSHMEM_CU_MEMBER)
};

#endif
