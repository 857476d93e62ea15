/* The framework: fills each team's table from the components, and sends calls through it. */
#include <stdlib.h>

#include "base/message.h"
#include "memheap/segment.h"
#include "scoll/message.h"
#include "scoll/queue.h"
#include "scoll/request.h"

static const struct base_component *const components[SCOLL_COMPONENTS + 1] = {
    &scoll_cuda.base, &scoll_shm.base, &scoll_hier.base, &scoll_tree.base, NULL,
};

const struct base_framework scoll_framework = {
    .name = "scoll",
    .list = BASE_SETTING_SCOLL,
    .components = components,
};

static const char *const operation_names[SCOLL_OPERATIONS] = {
    "a sync",       "a broadcast", "a collect", "an fcollect", "an alltoall",
    "an alltoallv", "a reduction", "a scan",    "a scan",
};

static const struct base_component *candidates[BASE_MAX_COMPONENTS];
static int n_candidates;
static const struct memheap_segment *scratch_segment;
static size_t scratch_start; /* within its segment */
static atomic_bool wrappers_awake;

static const struct scoll_component *whole(const struct base_component *component)
{
    return (const struct scoll_component *)component;
}

/* Where a component's part of the scratch space starts, or for NULL where the last one ends. The
 * queue comes first. */
static size_t scratch_before(const struct base_component *component)
{
    size_t bytes = scoll_queue_bytes();
    for (const struct base_component *const *each = components; *each != component; each++)
        bytes += whole(*each)->scratch_bytes;
    return bytes;
}

size_t scoll_scratch_bytes(void)
{
    return scratch_before(NULL);
}

char *scoll_scratch_view(int pe)
{
    char *view = memheap_view(scratch_segment, pe);
    return view ? view + scratch_start : NULL;
}

void scoll_start(void *scratch)
{
    scratch_segment = memheap_find(scratch);
    scratch_start = (size_t)((char *)scratch - scratch_segment->base);
    scoll_queue_start(scratch);
    scoll_messages_start();
    n_candidates = base_candidates(&scoll_framework, candidates);
    for (int i = 0; i < n_candidates; i++)
        if (whole(candidates[i])->start)
            whole(candidates[i])->start(scratch_before(candidates[i]));
}

void scoll_stop(void)
{
    scoll_progress_stop();
    scoll_schedules_free(NULL);
    scoll_messages_stop();
    scratch_segment = NULL;
    atomic_store(&wrappers_awake, false);
}

const char *scoll_component_refusal(const struct base_component *component)
{
    return whole(component)->refusal ? whole(component)->refusal() : NULL;
}

static _Noreturn void fail_unserved(const struct team *team, enum scoll_operation operation)
{
    const char *reasons = "";
    for (int i = 0; i < n_candidates; i++) {
        const struct scoll_module *module = &team->modules[i];
        if (!module->component->wrapper)
            reasons =
                base_reason("%sscoll %s: %s | ", reasons, module->component->base.name,
                            module->refusal ? module->refusal : "it leaves this call to another");
    }
    base_fatal("no scoll component can serve %s on this team of %d: %sSHMEM_SCOLL=%s leaves no "
               "other; allow tree, which serves everything",
               operation_names[operation], team->size, reasons,
               base_setting_text(BASE_SETTING_SCOLL));
}

/* The first module from `start` on that has the operation, or NULL. */
static struct scoll_module *first_serving(struct team *team, struct scoll_module *start,
                                          enum scoll_operation operation, bool wrappers,
                                          bool request)
{
    for (struct scoll_module *each = start; each < team->modules + n_candidates; each++)
        if (!each->refusal && each->component->functions[operation] &&
            (wrappers || !each->component->wrapper) &&
            (!request || each->component->takes_requests))
            return each;
    return NULL;
}

static void join(struct team *team, struct core_members members, struct scoll_id id, bool spare,
                 bool in_passing)
{
    /* The fields before `members` belong to team/. */
    memset(&team->members, 0, sizeof *team - offsetof(struct team, members));
    team->members = members;
    team->size = members.size;
    team->me = members.me;
    team->spare = spare;
    team->id = id;
    for (int i = 0; i < n_candidates; i++) {
        struct scoll_module *module = &team->modules[i];
        *module = (struct scoll_module){.component = whole(candidates[i]), .team = team};
        if (in_passing && module->component->detach) /* it would keep something */
            module->refusal = "some PE keeps too many active sets";
        else if (module->component->attach)
            module->refusal = module->component->attach(module);
    }
    for (int wrappers = 0; wrappers < 2; wrappers++)
        for (enum scoll_operation operation = 0; operation < SCOLL_OPERATIONS; operation++)
            team->table[wrappers][operation] =
                first_serving(team, team->modules, operation, wrappers, false);
    if (!team->table[false][SCOLL_SYNC])
        fail_unserved(team, SCOLL_SYNC);
}

void scoll_join(struct team *team, struct core_members members, struct scoll_id id, bool spare)
{
    join(team, members, id, spare, false);
}

void scoll_join_in_passing(struct team *team, struct core_members members, struct scoll_id id)
{
    join(team, members, id, true, true);
}

void scoll_leave(struct team *team, bool job_is_ending)
{
    if (!job_is_ending)
        scoll_expect_no_requests(team);
    for (int i = n_candidates - 1; i >= 0; i--) {
        struct scoll_module *module = &team->modules[i];
        if (!module->refusal && module->component->detach)
            module->component->detach(module, job_is_ending);
    }
    scoll_requests_free(team);
    scoll_schedules_free(team);
    core_members_free(&team->members);
}

void scoll_wake_wrappers(void)
{
    atomic_store(&wrappers_awake, true);
}

static bool awake(void)
{
    /* Acquire pairs with scoll_wake_wrappers, which follows the wrapper's set-up. */
    return atomic_load_explicit(&wrappers_awake, memory_order_acquire);
}

static inline void dispatch(struct team *team, struct scoll_module *module,
                            enum scoll_operation operation, const struct scoll_call *call)
{
    if (BASE_UNLIKELY(!module))
        fail_unserved(team, operation);
    module->component->functions[operation](module, operation, call);
}

void scoll_run(struct team *team, enum scoll_operation operation, const struct scoll_call *call)
{
    if (operation == SCOLL_SYNC || operation == SCOLL_COLLECT || call->pairs || call->nelems)
        dispatch(team, team->table[awake()][operation], operation, call);
}

void scoll_pass(struct scoll_module *module, enum scoll_operation operation,
                const struct scoll_call *call)
{
    struct team *team = module->team;
    dispatch(team, first_serving(team, module + 1, operation, awake(), call && call->request),
             operation, call);
}

void scoll_offer_request(struct scoll_request *request)
{
    struct team *team = request->team;
    dispatch(team, first_serving(team, team->modules, request->operation, awake(), true),
             request->operation, &request->call);
}

bool scoll_takes_gpu_memory(const struct team *team, enum scoll_operation operation)
{
    const struct scoll_module *module = team->table[awake()][operation];
    return module && module->component->wrapper;
}

const char *scoll_serving(const struct team *team, enum scoll_operation operation)
{
    const struct scoll_module *module = team->table[awake()][operation];
    return module ? module->component->base.name : "none";
}
