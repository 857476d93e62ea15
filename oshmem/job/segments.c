#include "job/segments.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/message.h"
#include "base/wait.h"
#include "core/direct.h"
#include "host/limits.h"
#include "job/vote.h"
#include "memheap/program.h"
#include "memheap/range.h"
#include "memheap/space.h"
#include "rte/rte.h"

static bool serving;

static void drop_views(struct memheap_segment *segment)
{
    for (int i = 0; i < rte_job.n_local; i++) {
        struct sshmem_view *view = &segment->views[i];
        if (view->base && i != rte_job.local_index && segment->kind != MEMHEAP_READ_ONLY) {
            if (segment->component)
                segment->component->ops->detach(view);
            else
                memheap_unmap_area(view->base, segment->bytes);
        }
        view->base = NULL;
    }
    segment->direct = false;
}

/* ---- The executable ---- */

static const char *map_area(struct memheap_segment *segment, const struct memheap_area *area,
                            const struct host_memfile *files)
{
    segment->direct = true;
    for (int i = 0; i < rte_job.n_local; i++) {
        void **view = &segment->views[i].base;
        const char *why = NULL;
        if (i == rte_job.local_index || !area->writable)
            *view = area->start;
        else
            why = memheap_map_area(area, &files[i], view);
        if (why)
            return why;
    }
    return NULL;
}

const char *job_segments_map_program(const struct host_memfile *files)
{
    struct host_memfile own;
    const char *why = rte_job.n_local > 1 ? memheap_globals_file(&own) : NULL;
    bool direct = base_setting_on(BASE_SETTING_DIRECT), shared_here = !why;
    for (int i = 0; i < rte_job.n_local && rte_job.n_local > 1; i++)
        shared_here &= files[i].pid != 0; /* if not, that PE's own vote says why */

    const struct memheap_program *program = memheap_program();
    for (int i = 0; i < program->count; i++) {
        const struct memheap_area *area = &program->areas[i];
        struct memheap_segment *segment = memheap_segment_prepare(
            area->writable ? MEMHEAP_GLOBALS : MEMHEAP_READ_ONLY, &sshmem_host_memory, area->start,
            (size_t)(area->end - area->start));
        if (direct && !area->writable)
            map_area(segment, area, files);
        else if (direct && shared_here && !why)
            why = map_area(segment, area, files);
        memheap_segment_commit(segment);
    }
    if (!direct)
        return "SHMEM_DIRECT=0";

    why = job_vote(why, NULL, 0, NULL, NULL);
    for (int i = 0; why && i < memheap_segment_count(); i++)
        if (memheap_segment(i)->kind == MEMHEAP_GLOBALS)
            drop_views(memheap_segment(i));
    return why;
}

void job_segments_expose_program(void)
{
    for (int i = 0; i < memheap_segment_count(); i++) {
        struct memheap_segment *segment = memheap_segment(i);
        if (segment->kind != MEMHEAP_GLOBALS)
            continue;
        segment->region.memory =
            (struct spml_segment){.base = segment->base, .bytes = segment->bytes};
        const char *why = spml_life()->expose(i, &segment->region.memory);
        if (why)
            base_fatal("cannot register the global variables: %s", why);
    }
}

/* ---- Segments from sshmem ---- */

struct attempt {
    enum memheap_kind kind;
    const struct sshmem_memory *memory;
    struct sshmem_request request;
    const char *obstacle; /* stops every component on this PE */
    bool unmapped;

    struct memheap_segment *segment;
    struct sshmem_handle *handles; /* of this host's PEs */
    int neighbours;
    bool mappable;
};

static const char *find_place(struct attempt *attempt)
{
    size_t bytes = attempt->request.bytes;
    struct host_limit limit = host_memory_limit();
    const char *why = NULL;
    if (memheap_segment_count() == SPML_MAX_SEGMENTS)
        why = base_reason("a job can have at most %d segments", SPML_MAX_SEGMENTS);
    else if (!attempt->memory->is_host)
        why = NULL;
    else if (bytes > limit.bytes)
        why = base_reason("%s exceeds %s, which is %s", base_size_text(bytes), limit.name,
                          base_size_text(limit.bytes));
    else if (attempt->kind == MEMHEAP_HEAP)
        why = memheap_range_next(bytes, &attempt->request.address);
    else if (!(attempt->request.address = memheap_reserve(NULL, bytes)))
        why = base_explain_errno(ENOMEM);
    return why;
}

/* Keeps the address range, so that nothing else settles inside the heap's. */
static void discard(const struct sshmem_component *component, struct sshmem_region *region,
                    struct attempt *attempt)
{
    component->ops->destroy(region);
    if (attempt->request.address &&
        !memheap_reclaim(attempt->request.address, attempt->request.bytes)) {
        attempt->request.address = NULL;
        attempt->obstacle = "another thread took the segment's addresses between two attempts";
    }
}

static const char *create_here(const struct sshmem_component *component, struct attempt *attempt)
{
    struct sshmem_region region;
    const char *why = component->query(&attempt->request);
    if (why)
        return why;
    why = component->ops->create(&attempt->request, &region);
    if (why) {
        if (attempt->request.address) /* a failure may have unmapped it */
            memheap_reserve(attempt->request.address, attempt->request.bytes);
        return why;
    }
    why = spml_life()->expose(memheap_segment_count(), &region.memory);
    if (why) {
        discard(component, &region, attempt);
        return why;
    }
    attempt->segment = memheap_segment_prepare(attempt->kind, attempt->memory, region.memory.base,
                                               attempt->request.bytes);
    attempt->segment->component = component;
    attempt->segment->region = region;
    return NULL;
}

/* What a PE tells the others of its region. */
struct offer {
    bool mappable;
    struct sshmem_handle handle; /* sent only as far as it is used */
};

static void read_offer(int pe, const void *data, void *argument)
{
    struct attempt *attempt = argument;
    const struct offer *offer = data;
    attempt->mappable &= offer->mappable;
    if (rte_is_local(pe))
        memcpy(&attempt->handles[attempt->neighbours++], &offer->handle,
               offsetof(struct sshmem_handle, data) + offer->handle.length);
}

static const char *attach_neighbours(struct attempt *attempt)
{
    struct memheap_segment *segment = attempt->segment;
    segment->direct = true;
    segment->views[rte_job.local_index].base = segment->base;
    for (int i = 0; i < rte_job.n_local; i++) {
        if (i == rte_job.local_index)
            continue;
        int pe = rte_job.local_pes[i];
        struct sshmem_view *view = &segment->views[i];
        view->bytes = segment->bytes;
        const char *why = segment->component->ops->attach(pe, &attempt->handles[i], view);
        if (why)
            return base_reason("mapping a neighbour's memory: %s", why);
    }
    return NULL;
}

static const char *map_everywhere(struct attempt *attempt)
{
    const char *why = job_vote(attach_neighbours(attempt), NULL, 0, NULL, NULL);
    if (why) {
        /* CUDA forbids freeing memory that a neighbour still maps. */
        drop_views(attempt->segment);
        rte_fence();
    }
    return why;
}

static void undo(struct attempt *attempt)
{
    struct memheap_segment *segment = attempt->segment;
    if (segment) {
        spml_life()->withdraw(segment->number);
        discard(segment->component, &segment->region, attempt);
        memheap_segment_abandon(segment);
    }
    attempt->segment = NULL;
}

static const char *try_component(const struct base_component *candidate, void *argument)
{
    struct attempt *attempt = argument;
    const char *why = attempt->obstacle;
    if (!why)
        why = create_here((const struct sshmem_component *)candidate, attempt);
    struct offer offer = {0};
    if (attempt->segment) {
        offer.handle = attempt->segment->region.handle;
        offer.mappable = offer.handle.length || rte_job.n_local == 1;
    }
    attempt->neighbours = 0;
    attempt->mappable = !attempt->unmapped;
    why = job_vote(why, &offer, offsetof(struct offer, handle.data) + offer.handle.length,
                   read_offer, attempt);

    if (!why && attempt->mappable)
        why = map_everywhere(attempt);
    else if (!why && attempt->request.hints & SSHMEM_DIRECT)
        why = "a neighbour cannot map its memory, which the hint direct asks for";
    if (why)
        undo(attempt);
    return why;
}

const char *job_segment_create(const struct job_segment_request *request,
                               struct memheap_segment **segment)
{
    struct attempt attempt = {
        .kind = request->kind,
        .memory = memheap_space_for(request->hints)->memory,
        .request = {.hints = request->hints | (spml() ? 0 : SSHMEM_DIRECT),
                    .spml = spml_selected,
                    .bytes = request->bytes},
        .unmapped = request->unmapped || !base_setting_on(BASE_SETTING_DIRECT),
        .handles = base_calloc((size_t)rte_job.n_local, sizeof(struct sshmem_handle)),
    };
    attempt.obstacle = find_place(&attempt);

    const char *why = NULL;
    if (base_select(&sshmem_framework, try_component, &attempt, &why)) {
        memheap_segment_commit(attempt.segment);
        *segment = attempt.segment;
    } else if (request->kind == MEMHEAP_INTERNAL && attempt.request.address) {
        munmap(attempt.request.address, request->bytes);
    }
    free(attempt.handles);
    return why && attempt.obstacle ? attempt.obstacle : why;
}

bool job_segments_serve(void)
{
    bool needed = rte_job.n_hosts > 1 || core_nic_atomics;
    for (int i = 0; i < memheap_segment_count(); i++)
        needed |= memheap_segment(i)->kind != MEMHEAP_READ_ONLY && !memheap_segment(i)->direct;
    if (needed && !serving) {
        serving = true;
        spml_life()->serve();
        /* These pair with the loads in the wait loop. */
        base_wait_hooks.sleep = spml()->sleep;
        base_wait_hooks.progress = spml()->progress;
    }
    return serving;
}

void job_segments_stop(void)
{
    spml_life()->stop();
    for (int i = 0; i < memheap_segment_count(); i++)
        drop_views(memheap_segment(i));
    if (serving) /* a PE that has not stopped yet would take a closed connection for a failure */
        rte_fence();
    spml_life()->disconnect();
    rte_fence();

    base_wait_hooks.progress = NULL;
    base_wait_hooks.sleep = NULL;
    serving = false;
    for (int i = 0; i < memheap_segment_count(); i++) {
        struct memheap_segment *segment = memheap_segment(i);
        if (segment->component)
            segment->component->ops->destroy(&segment->region);
    }
    spml_life()->close();
    memheap_range_release();
    memheap_segments_clear();
}
