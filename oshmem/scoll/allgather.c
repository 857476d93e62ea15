/* Bruck's allgather, in place. It is in the base because components use it to set a team up.
 *
 * Each PE holds a run of blocks that starts with its own, and doubles it at every step. On 5 PEs,
 * PE 3 holds 3, then 3 4, then 3 4 0 1, then all. A run that wraps travels as two messages. */
#include "scoll/message.h"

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

void scoll_allgather(struct team *team, const struct scoll_blocks *blocks)
{
    scoll_begin_round(team);
    for (int held = 1; held < team->size; held *= 2) {
        int count = BASE_MIN(held, team->size - held);
        int from = scoll_around(team, held), to = scoll_around(team, -held);
        struct scoll_span in[2], out[2];
        struct scoll_incoming receives[2];
        split_run(team, blocks, from, count, in);
        split_run(team, blocks, team->me, count, out);

        /* Each step has another sender, so the part's number is tag enough. */
        for (unsigned part = 0; part < 2; part++)
            if (in[part].bytes)
                scoll_post(&receives[part], team, from, part, in[part].data, in[part].bytes);
        for (unsigned part = 0; part < 2; part++)
            if (out[part].bytes)
                scoll_send(team, to, part, out[part].data, out[part].bytes);
        for (unsigned part = 0; part < 2; part++)
            if (in[part].bytes)
                scoll_await(&receives[part]);
    }
}
