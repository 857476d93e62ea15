#include "team/collective.h"

#include "base/message.h"
#include "core/rma.h"
#include "diagnose/check.h"
#include "diagnose/profile/gather.h"
#include "diagnose/profile/record.h"
#include "job/job.h"

static void check_overlap(enum scoll_operation operation, const struct scoll_call *call,
                          size_t dest_bytes, size_t source_bytes)
{
    uintptr_t dest = (uintptr_t)call->dest, source = (uintptr_t)call->source;
    bool may_coincide = operation == SCOLL_BROADCAST || operation >= SCOLL_REDUCE;
    if (dest >= source + source_bytes || source >= dest + dest_bytes ||
        (may_coincide && dest == source))
        return;
    /* Strided arrays can interleave without touching. */
    if ((call->dest_stride > 1 || call->source_stride > 1) && dest != source)
        return;
    base_fatal("dest %p and source %p overlap; use separate buffers%s", call->dest, call->source,
               may_coincide ? ", or exactly the same one" : "");
}

static size_t room_after(const void *dest, size_t width)
{
    const struct memheap_segment *segment = memheap_find(dest);
    if (!segment || segment->kind == MEMHEAP_READ_ONLY)
        segment = core_symmetric("dest", dest, 0, width, CORE_WRITE);
    return segment->bytes - (size_t)((const char *)dest - segment->base);
}

static void check_arguments(const struct team *team, enum scoll_operation operation,
                            struct scoll_call *call)
{
    size_t size = (size_t)team->members.size;
    if (BASE_UNLIKELY(call->root < 0 || call->root >= team->members.size))
        base_fatal(
            "root PE %d does not exist; the root counts within the team or active set, which "
            "has PEs 0 to %d",
            call->root, team->members.size - 1);
    if (operation == SCOLL_COLLECT && call->dest)
        call->dest_room = room_after(call->dest, call->width);
    if (!call->nelems)
        return;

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
    if (BASE_UNLIKELY(job_state.checking))
        check_overlap(operation, call, dest_bytes, source_bytes);
}

/* A collect's length is known only once the members have added up theirs. */
static void check_collect(struct team *team, const struct scoll_call *call)
{
    uint64_t total = call->nelems;
    scoll_run(team, SCOLL_REDUCE,
              &(struct scoll_call){.dest = &total,
                                   .source = &total,
                                   .nelems = 1,
                                   .width = sizeof total,
                                   .private_buffers = true,
                                   .op = SCOLL_SUM,
                                   .type = SCOLL_UINT64});
    if (!total)
        return;
    core_symmetric("dest", call->dest, core_bytes(total, call->width), call->width, CORE_WRITE);
    if (call->nelems)
        check_overlap(SCOLL_COLLECT, call, total * call->width, call->nelems * call->width);
}

static void check_device(const struct team *team, enum scoll_operation operation, const char *what,
                         const void *address)
{
    if (!scoll_takes_device(team, operation) && core_on_device(address))
        base_fatal(
            "%s %p is device memory, and scoll cuda is off or comes after scoll %s; use host "
            "memory, or check SHMEM_SCOLL_CUDA_DISABLE, SHMEM_SCOLL and the priorities",
            what, address, scoll_serving(team, operation));
}

static void run(struct team *team, enum scoll_operation operation, struct scoll_call *call)
{
    if (call)
        check_arguments(team, operation, call);
    if (core_device_in_use() && call) {
        if (call->nelems || operation == SCOLL_COLLECT)
            check_device(team, operation, "dest", call->dest);
        if (call->nelems)
            check_device(team, operation, "source", call->source);
    }
    if (BASE_UNLIKELY(job_state.checking) && call && operation == SCOLL_COLLECT)
        check_collect(team, call);
    if (BASE_UNLIKELY(profile_recording) && call)
        profile_collective(&team->members, operation, call);
    scoll_run(team, operation, call);
}

void team_collective(struct team *team, enum scoll_operation operation, struct scoll_call *call)
{
    if (BASE_UNLIKELY(job_state.checking))
        diagnose_check_collective(team, operation, call);
    run(team, operation, call);
}

void team_collective_on_set(struct team_active_set set, enum scoll_operation operation,
                            struct scoll_call *call)
{
    if (BASE_UNLIKELY(!set.sync))
        base_fatal("pSync is NULL; pass a symmetric array of SHMEM_SYNC_SIZE longs");
    if (BASE_UNLIKELY(job_state.checking))
        diagnose_check_active_set(set, operation, call);
    run(team_active_set_team(set), operation, call);
}
