#include "team/collective.h"

#include "base/message.h"
#include "core/access.h"

static size_t room_after(const void *dest, size_t width)
{
    const struct memheap_segment *segment = memheap_find(dest);
    if (!segment || segment->kind == MEMHEAP_READ_ONLY)
        segment = core_symmetric("dest", dest, 0, width, CORE_WRITE);
    return segment->bytes - memheap_offset(segment, dest);
}

struct team_extent team_check_call(const struct team *team, enum scoll_operation operation,
                                   const struct scoll_call *call)
{
    size_t size = (size_t)team->members.size;
    if (BASE_UNLIKELY(call->root < 0 || call->root >= team->members.size))
        base_fatal(
            "root PE %d does not exist; the root counts within the team or active set, which "
            "has PEs 0 to %d",
            call->root, team->members.size - 1);
    if (!call->nelems)
        return (struct team_extent){0};

    size_t source_bytes = core_bytes(call->nelems, call->width), dest_bytes = source_bytes;
    if (operation == SCOLL_FCOLLECT) {
        dest_bytes = core_bytes(size, source_bytes);
    } else if (operation == SCOLL_ALLTOALL) {
        size_t count = core_bytes(size, source_bytes) / call->width;
        dest_bytes = core_strided_span("dest", (ptrdiff_t)call->dest_stride, 1, count, call->width);
        source_bytes =
            core_strided_span("source", (ptrdiff_t)call->source_stride, 1, count, call->width);
    }
    core_symmetric("dest", call->dest, dest_bytes, call->width, CORE_WRITE);
    core_symmetric("source", call->source, source_bytes, call->width, CORE_READ);
    return (struct team_extent){dest_bytes, source_bytes};
}

static void check_memory(const struct team *team, enum scoll_operation operation, const char *what,
                         const void *address)
{
    const struct sshmem_memory *memory = memheap_memory_at(address);
    if (!memory->is_host && !scoll_takes_device(team, operation))
        base_fatal("%s %p is %s, and scoll cuda is off or comes after scoll %s; use host memory, "
                   "or check SHMEM_SCOLL_CUDA_DISABLE, SHMEM_SCOLL and the priorities",
                   what, address, memory->name, scoll_serving(team, operation));
}

void team_collective(struct team *team, enum scoll_operation operation, struct scoll_call *call)
{
    if (call) {
        team_check_call(team, operation, call);
        if (operation == SCOLL_COLLECT && call->dest)
            call->dest_room = room_after(call->dest, call->width);
        if (call->nelems || operation == SCOLL_COLLECT)
            check_memory(team, operation, "dest", call->dest);
        if (call->nelems)
            check_memory(team, operation, "source", call->source);
    }
    scoll_run(team, operation, call);
}
