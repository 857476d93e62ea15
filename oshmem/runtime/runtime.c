#include "runtime/runtime.h"

#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/cores.h"
#include "base/flush.h"
#include "base/leaks.h"
#include "base/message.h"
#include "base/wait.h"
#include "core/access.h"
#include "memheap/program.h"
#include "profile/record.h"
#include "rte/rte.h"
#include "runtime/active_set.h"
#include "runtime/collective.h"
#include "runtime/device.h"
#include "runtime/greet.h"
#include "runtime/heap.h"
#include "runtime/profile.h"
#include "runtime/report.h"
#include "runtime/segments.h"
#include "runtime/vote.h"
#include "runtime/watch.h"

struct runtime_state runtime;

static pthread_mutex_t lifecycle = PTHREAD_MUTEX_INITIALIZER;
static pid_t owner; /* a forked child inherits our exit handlers, but is no PE */
static int exit_status;
static atomic_bool exiting_globally;

void runtime_load(void)
{
    runtime_watch_load();
    /* A bad setting is reported by shmem_init. */
    if (rte_launched() && !base_settings_load() && base_setting_on(BASE_SETTING_DIRECT))
        memheap_share_globals();
}

/* ---- Start-up ---- */

static void read_settings(void)
{
    const char *why = base_settings_load();
    for (size_t i = 0; !why && runtime_frameworks[i]; i++)
        why = base_framework_check(runtime_frameworks[i]);
    if (why)
        base_fatal("%s", why);
    runtime.checking = core_mode.checking = base_setting_on(BASE_SETTING_CHECK);
}

static void count_cards(int pe, const void *uses_card, void *cards)
{
    (void)pe;
    *(int *)cards += *(const bool *)uses_card;
}

static const char *try_spml(const struct base_component *candidate, void *request)
{
    const struct spml_component *component = (const struct spml_component *)candidate;
    /* Opening may be collective, so all must be willing first. */
    const char *why = runtime_vote(component->query(request), NULL, 0, NULL, NULL);
    if (why)
        return why;
    const char *failure = component->ops->open(scoll_receive);
    bool uses_card = !failure && component->ops->card_atomics();
    int cards = 0;
    why = runtime_vote(failure, &uses_card, sizeof uses_card, count_cards, &cards);
    core_mode.card_atomics = cards == rte_job.n_pes;
    if (why && !failure)
        component->ops->close();
    else if (!why && cards && !core_mode.card_atomics)
        component->ops->avoid_card_atomics();
    return why;
}

static void open_spml(const char *globals_refusal)
{
    char kept[BASE_REASON_BYTES];
    struct spml_request request = {0};
    if (globals_refusal) {
        snprintf(kept, sizeof kept, "%s", globals_refusal);
        request.globals_refusal = kept;
        base_debug("global variables go through the SPML: %s", kept);
    }
    const char *why;
    spml_selected =
        (const struct spml_component *)base_select(&spml_framework, try_spml, &request, &why);
    if (!spml_selected)
        base_fatal("%s", why);
}

/* The internal segment is scoll's scratch space, then the watch's word. */
static void start_scratch(void)
{
    size_t scoll_bytes = base_round_up(scoll_scratch_bytes(), BASE_CACHE_LINE);
    struct memheap_segment *scratch = runtime_scratch_create(scoll_bytes + sizeof(atomic_int));
    scoll_start(scratch->base);
    runtime_watch_start(scratch, (atomic_int *)(scratch->base + scoll_bytes));
}

static void set_gates(bool open)
{
    unsigned pes = open && !runtime.checking && !profile_recording ? (unsigned)rte_job.n_pes : 0;
    core_mode.gates[CORE_GATE_VALUE] = pes;
    core_mode.gates[CORE_GATE_BUFFER] = core_mode.device ? 0 : pes;
    core_mode.gates[CORE_GATE_ATOMIC] = core_mode.card_atomics ? 0 : pes;
}

static void note_exit_status(int status, void *unused)
{
    (void)unused;
    exit_status = status;
}

static void start(int thread_level)
{
    if (owner && owner != getpid())
        base_fatal("this process is a fork of a PE, and cannot be one itself");
    runtime_watch_load();
    runtime_watch_set_state(BASE_PE_JOINING);
    read_settings();
    rte_start();
    base_reporter.pe = rte_job.pe;
    if (!owner) {
        on_exit(note_exit_status, NULL);
        if (base_setting_on(BASE_SETTING_BIND))
            base_bind_to_share(rte_job.local_index, rte_job.n_local);
    }
    owner = getpid();

    struct runtime_greeting greeting = {.threads = thread_level == SHMEM_THREAD_MULTIPLE,
                                        .heap_alignment = runtime_heap_reserve()};
    base_wait_hooks.crowded = true; /* the launcher's threads need the cores meanwhile */
    runtime_greet(&greeting);
    runtime_profile_prepare();
    open_spml(runtime_segments_map_program(greeting.globals));
    free(greeting.globals);
    runtime_segments_expose_program();
    start_scratch();
    const struct memheap_segment *heap = runtime_heap_start(greeting.heap_alignment);
    base_wait_hooks.crowded = greeting.crowded;
    runtime_segments_serve();

    runtime_teams_start(heap->direct && heap->kind == MEMHEAP_HEAP);
    core_contexts_start(&runtime_world()->members, RUNTIME_TEAM_WORLD);
    runtime.thread_level = thread_level;
    runtime.threads_anywhere = greeting.threads;
    runtime.ever_started = true;
    runtime_device_start();
    runtime_report();
    runtime_profile_start();
    set_gates(true);
    runtime_watch_set_state(BASE_PE_RUNNING);
}

void runtime_start(int thread_level)
{
    pthread_mutex_lock(&lifecycle);
    if (!runtime.depth)
        start(thread_level);
    else if (thread_level > runtime.thread_level)
        runtime.thread_level = thread_level; /* the library is always safe for threads */
    runtime.depth++;
    pthread_mutex_unlock(&lifecycle);
}

/* ---- Shut-down ---- */

static void stop(enum base_pe_state state)
{
    /* The wait for the last PE is often all that shows a straggler. */
    if (profile_recording)
        profile_enter("shmem_finalize", PROFILE_WAITING);
    core_contexts_quiet();
    scoll_quiet();
    runtime_watch_set_state(state);
    /* No PE waits long in the launcher's fence: Open MPI 4 crashes if the job ends during one. */
    runtime_teams_farewell();
    base_wait_hooks.crowded = true;
    rte_fence();
    if (profile_recording) {
        profile_leave();
        runtime_profile_finish();
    }

    set_gates(false);
    runtime.depth = 0;
    runtime_watch_stop();
    core_contexts_stop();
    runtime_active_sets_stop();
    runtime_teams_stop();
    scoll_stop();
    runtime_segments_stop();
    runtime_device_stop();
    runtime_heap_stop();
    runtime_watch_set_state(BASE_PE_FINALIZED);
}

void runtime_stop(void)
{
    if (exiting_globally || owner != getpid())
        return; /* from an exit handler of the program's */
    pthread_mutex_lock(&lifecycle);
    if (runtime.depth > 1) {
        if (profile_recording)
            profile_enter("shmem_finalize", PROFILE_WAITING);
        core_complete_default();
        runtime_collective(runtime_world(), SCOLL_SYNC, NULL);
        if (profile_recording)
            profile_leave();
        runtime.depth--;
    } else if (runtime.depth) {
        stop(BASE_PE_FINALIZING);
    }
    pthread_mutex_unlock(&lifecycle);
}

void runtime_global_exit(int status)
{
    if (owner != getpid())
        exit(status);
    base_flush_output();
    if (atomic_exchange(&exiting_globally, true))
        _exit(status); /* exit may be called only once */
    runtime_watch_announce_exit(status);
    rte_abort(status);
    exit(status);
}

void runtime_stop_on_exit(int status, void *unused)
{
    (void)unused;
    if (owner != getpid() || !runtime.depth || exiting_globally || status != 0 || base_routine)
        return;
    /* The others may still need this PE's memory. */
    base_flush_output();
    base_routine = "exit";
    stop(BASE_PE_RETURNING);
    base_routine = NULL;
}

/* A destructor runs after all of the program's exit handlers, which may still use the library, and
 * before those of UCX and PMIx. */
__attribute__((destructor)) static void unload(void)
{
    if (owner != getpid())
        return;
    runtime_stop_on_exit(exit_status, NULL);
    if (runtime.depth) {
        /* The launcher ends the others. UCX must not unload beneath a thread that is using it,
         * and LeakSanitizer would count what UCX still holds as lost. */
        if (base_wait_hooks.progress || base_leaks_checked()) {
            base_flush_output();
            _exit(exit_status);
        }
        return;
    }
    rte_stop();
}
