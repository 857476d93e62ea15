#include "core/direct.h"

#include <stdlib.h>

#include "host/symbols.h"
#include "memheap/space.h"
#include "rte/rte.h"

_Static_assert((int)ISOMER_GRANULE_SHIFT == (int)MEMHEAP_GRANULE_SHIFT,
               "they are the same granules");

static struct isomer_context contexts[ISOMER_CONTEXT_SLOTS];
struct isomer_direct core_direct_tables = {.contexts = contexts};
bool core_nic_atomics;

/* The copy for the code in programs. Its gates also shut for a tool that replaces routines. */
struct isomer_direct isomer_direct_1 = {.contexts = contexts};
static bool intercepted;

static unsigned open_pes;
static const uintptr_t **distances; /* NULL until the start */

/* A neighbour gets its row of distances when the out-of-line path first reaches it. A thread may
 * still be reading an older row, so all stay. */
static pthread_mutex_t rows_lock = PTHREAD_MUTEX_INITIALIZER;
static size_t row_granules;
static struct row {
    struct row *older;
    uintptr_t cells[];
} * rows;

/* The direct path knows one area of global variables. Few programs have a second. */
static const struct memheap_segment *largest_globals(void)
{
    const struct memheap_segment *largest = memheap_index.globals;
    for (const struct memheap_segment *each = largest; each; each = each->next)
        if (each->bytes > largest->bytes)
            largest = each;
    return largest;
}

static uintptr_t distance(const struct memheap_segment *segment, int pe)
{
    return (uintptr_t)memheap_view(segment, pe) - (uintptr_t)segment->base;
}

static void add_row(int pe)
{
    struct row *row = base_calloc(1, sizeof *row + (1 + row_granules) * sizeof *row->cells);
    row->older = rows;
    rows = row;
    row->cells[0] = distance(largest_globals(), pe);
    for (size_t granule = 0; granule < row_granules; granule++)
        row->cells[1 + granule] = distance(memheap_index.granules[granule], pe);
    /* Release pairs with the acquire in isomer_view. */
    __atomic_store_n(&distances[pe], &row->cells[1], __ATOMIC_RELEASE);
}

void core_direct_reach(int pe)
{
    /* Relaxed: only a hint, which the lock confirms. */
    if (!distances || __atomic_load_n(&distances[pe], __ATOMIC_RELAXED))
        return;
    pthread_mutex_lock(&rows_lock);
    if (!distances[pe])
        add_row(pe);
    pthread_mutex_unlock(&rows_lock);
}

static void lengthen_rows(size_t granules)
{
    pthread_mutex_lock(&rows_lock);
    row_granules = granules;
    for (int i = 0; i < rte_job.n_local; i++)
        if (distances[rte_job.local_pes[i]])
            add_row(rte_job.local_pes[i]);
    pthread_mutex_unlock(&rows_lock);
}

/* Relaxed, as ISOMER_PEEK says. */
#define SET_IN(tables, field, value) __atomic_store_n(&(tables).field, value, __ATOMIC_RELAXED)
#define SET(field, value) \
    (SET_IN(core_direct_tables, field, value), SET_IN(isomer_direct_1, field, value))

static void set_gate(enum isomer_gate gate, bool shut)
{
    SET_IN(core_direct_tables, gates[gate], shut ? 0 : open_pes);
    SET_IN(isomer_direct_1, gates[gate], shut || intercepted ? 0 : open_pes);
}

static void set_gates(void)
{
    set_gate(ISOMER_GATE_VALUE, false);
    set_gate(ISOMER_GATE_BUFFER, memheap_foreign_spaces() != NULL);
    set_gate(ISOMER_GATE_ATOMIC, core_nic_atomics);
}

void core_direct_update(void)
{
    if (!distances)
        return;
    /* The heap's segments are all direct, or none is. */
    size_t granules = memheap_index.heap_granules;
    const struct memheap_segment *last = granules ? memheap_index.granules[granules - 1] : NULL;
    const struct memheap_segment *globals = largest_globals();
    bool heap_is_direct = last && last->direct;
    lengthen_rows(heap_is_direct ? granules : 0);

    uintptr_t heap = memheap_index.heap_base;
    SET(heap, heap);
    SET(heap_bytes, heap_is_direct ? (uintptr_t)last->base + last->bytes - heap : 0);
    SET(globals, (uintptr_t)globals->base);
    SET(globals_bytes, globals->direct ? globals->bytes : 0);
    set_gates();
}

void core_direct_start(bool watched)
{
    distances = base_calloc((size_t)rte_job.n_pes, sizeof *distances);
    SET(distances, distances);
    intercepted = host_defined_earlier("shmem_");
    open_pes = watched ? 0 : (unsigned)rte_job.n_pes;
    core_direct_update();
}

void core_direct_stop(void)
{
    open_pes = 0;
    set_gates();
    free(distances);
    distances = NULL;
    for (struct row *each; (each = rows); free(each))
        rows = each->older;
}

void core_direct_set_context(uintptr_t handle, struct isomer_context context)
{
    contexts[handle % ISOMER_CONTEXT_SLOTS] = context;
}
