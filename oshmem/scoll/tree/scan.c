/* Inclusive and exclusive scans, a segment at a time. */
#include "scoll/kernels.h"
#include "scoll/tree/tree.h"

enum { DOUBLING = 1, PIPELINE };

struct scan {
    const struct scoll_call *part;
    scoll_kernel *kernel;
    bool exclusive;
    char *incoming;
    char *inclusive;     /* where the sum that includes this PE's elements is kept */
    const void *partial; /* that sum so far: `source`, until something has come */
};

/* Puts `incoming`, the sum of some earlier members, in front of what this PE has. */
static void prepend(struct scan *scan)
{
    const struct scoll_call *part = scan->part;
    bool first = scan->partial != scan->inclusive;
    /* This comes first, because `dest` may be `source`. */
    scan->kernel(scan->inclusive, scan->incoming, scan->partial, part->nelems);
    scan->partial = scan->inclusive;
    if (scan->exclusive && first)
        memcpy(part->dest, scan->incoming, scoll_bytes(part));
    else if (scan->exclusive)
        scan->kernel(part->dest, scan->incoming, part->dest, part->nelems);
}

/* log2(size) steps. PE 6 has the sum of 6, then of 5 to 6, 3 to 6 and 0 to 6. */
static void double_up(struct scoll_team *team, struct scan *scan)
{
    size_t bytes = scoll_bytes(scan->part);
    for (int distance = 1; distance < team->size; distance *= 2) {
        struct scoll_receive receive;
        bool receives = team->me >= distance;
        if (receives)
            scoll_post(&receive, team, team->me - distance, 0, scan->incoming, bytes);
        if (distance < team->size - team->me)
            scoll_send(team, team->me + distance, 0, scan->partial, bytes);
        if (receives) {
            scoll_await(&receive);
            prepend(scan);
        }
    }
}

/* size - 1 steps, but a PE handles each segment once, and all work on different segments. */
static void pass_along(struct scoll_team *team, struct scan *scan)
{
    const struct scoll_tree *line = scoll_tree_of(team, SCOLL_PIPELINE, 0);
    if (line->parent >= 0) {
        scoll_take(team, line->parent, 0, scan->incoming, scoll_bytes(scan->part));
        prepend(scan);
    }
    if (line->n_children)
        scoll_send(team, line->children[0], 0, scan->partial, scoll_bytes(scan->part));
}

static int choose(int size, size_t bytes)
{
    return size <= 3 || bytes / SCOLL_TREE_SEGMENT_BYTES >= (size_t)size / 4 + 1 ? PIPELINE
                                                                                 : DOUBLING;
}

void scoll_tree_scan(struct scoll_module *module, enum scoll_operation operation,
                     const struct scoll_call *call)
{
    struct scoll_team *team = module->team;
    int64_t algorithm = base_setting_number(BASE_SETTING_SCOLL_TREE_SCAN);
    if (algorithm == SCOLL_TREE_AUTO)
        algorithm = choose(team->size, scoll_bytes(call));

    for (size_t first = 0; first < call->nelems;) {
        struct scoll_call part = scoll_tree_part(call, first, SCOLL_TREE_SEGMENT_BYTES);
        size_t bytes = scoll_bytes(&part);
        struct scan scan = {
            .part = &part,
            .kernel = scoll_kernel_for(call),
            .exclusive = operation == SCOLL_EXSCAN,
            .incoming = scoll_reserve(&team->scratch, 2 * bytes),
            .partial = part.source,
        };
        scan.inclusive = scan.exclusive ? scan.incoming + bytes : part.dest;

        scoll_begin_round(team);
        if (algorithm == DOUBLING)
            double_up(team, &scan);
        else
            pass_along(team, &scan);
        if (team->me == 0 && scan.exclusive)
            memset(part.dest, 0, bytes);
        else if (team->me == 0)
            scoll_copy(part.dest, part.source, bytes);
        first += part.nelems;
    }
    scoll_tree_limit_lead(team);
}
