/* The two algorithms that are outside tree, because the framework and other components need them
 * too. In both, a PE's reach doubles at every step. */
#include "scoll/schedule.h"

/* On 5 PEs, PE 0 tells 1, 2 and 4, and hears from 4, 3 and 1. */
void scoll_plan_dissemination(struct scoll_schedule *s)
{
    const struct team *team = s->team;
    scoll_begin_round(s);
    for (int distance = 1; distance < team->size; distance *= 2)
        scoll_plan_exchange(s, 0, scoll_around(team, distance), NULL, 0,
                            scoll_around(team, -distance), NULL, 0);
}

struct scoll_span scoll_span_of(const struct scoll_blocks *blocks, int first, int end)
{
    size_t start = blocks->offsets ? blocks->offsets[first] : (size_t)first * blocks->block_bytes;
    size_t stop = blocks->offsets ? blocks->offsets[end] : (size_t)end * blocks->block_bytes;
    return (struct scoll_span){blocks->base + start, stop - start};
}

static void split_run(const struct team *team, const struct scoll_blocks *blocks, int first,
                      int count, struct scoll_span parts[2])
{
    int before_end = BASE_MIN(count, team->size - first);
    parts[0] = scoll_span_of(blocks, first, first + before_end);
    parts[1] = scoll_span_of(blocks, 0, count - before_end);
}

/* Bruck's, in place. Each PE holds a run of blocks that starts with its own. On 5 PEs, PE 3 holds
 * 3, then 3 4, then 3 4 0 1, then all. A run that wraps travels as two messages. */
void scoll_plan_allgather(struct scoll_schedule *s, const struct scoll_blocks *blocks)
{
    const struct team *team = s->team;
    scoll_begin_round(s);
    for (int held = 1; held < team->size; held *= 2) {
        int count = BASE_MIN(held, team->size - held);
        int from = scoll_around(team, held), to = scoll_around(team, -held);
        struct scoll_span in[2], out[2];
        split_run(team, blocks, from, count, in);
        split_run(team, blocks, team->me, count, out);

        /* Each step has another sender, so the part's number is tag enough. */
        for (size_t part = 0; part < 2; part++)
            if (in[part].bytes)
                scoll_plan_receive(s, from, part, in[part].data, in[part].bytes);
        for (size_t part = 0; part < 2; part++)
            if (out[part].bytes)
                scoll_plan_send(s, to, part, out[part].data, out[part].bytes);
        scoll_plan_await(s);
    }
}
