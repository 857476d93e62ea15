#include "scoll/tree/tree.h"

SCOLL_TREE_ALGORITHMS(ALLTOALL);

enum { SPREAD_WINDOW = 16 };

static char *dest_at(const struct scoll_call *call, int index, size_t element)
{
    return (char *)call->dest +
           ((size_t)index * call->nelems + element) * call->dest_stride * call->width;
}

static const char *source_at(const struct scoll_call *call, int index, size_t element)
{
    return (const char *)call->source +
           ((size_t)index * call->nelems + element) * call->source_stride * call->width;
}

/* Moves elements `first` to `first + count - 1` of each block. At distance d a PE sends to me + d
 * and receives from me - d, for `window` distances at a time. Strided data is packed on its way. */
static void exchange_pairs(struct team *team, const struct scoll_call *call, size_t first,
                           size_t count, int window)
{
    size_t bytes = count * call->width;
    bool packs = call->source_stride != 1, unpacks = call->dest_stride != 1;
    struct scoll_incoming *receives =
        scoll_reserve(&team->records, (size_t)window * sizeof *receives);
    char *packed =
        scoll_reserve(&team->scratch, packs || unpacks ? (size_t)(window + 1) * bytes : 0);

    scoll_begin_round(team);
    for (int distance = 1; distance < team->size; distance += window) {
        int pairs = BASE_MIN(window, team->size - distance);
        for (int i = 0; i < pairs; i++) {
            int from = scoll_around(team, -distance - i);
            char *buffer = unpacks ? packed + (size_t)(i + 1) * bytes : dest_at(call, from, first);
            scoll_post(&receives[i], team, from, 0, buffer, bytes);
        }
        for (int i = 0; i < pairs; i++) {
            int to = scoll_around(team, distance + i);
            const char *data = source_at(call, to, first);
            if (packs)
                scoll_copy_strided(packed, 1, data, call->source_stride, count, call->width);
            scoll_send(team, to, 0, packs ? packed : data, bytes);
        }
        for (int i = 0; i < pairs; i++) {
            scoll_await(&receives[i]);
            if (unpacks)
                scoll_copy_strided(dest_at(call, scoll_around(team, -distance - i), first),
                                   call->dest_stride, receives[i].buffer, 1, count, call->width);
        }
    }
}

/* Bruck's: log2(size) messages a PE, for which each block is forwarded several times. Block i has
 * i places to go, and moves by each power of two in i. On 6 PEs, blocks 1 3 5 go one place, then
 * 2 3 go two, then 4 5 go four. */
static void forward_by_bits(struct team *team, const struct scoll_call *call, size_t first,
                            size_t count)
{
    size_t bytes = count * call->width, size = (size_t)team->size;
    char *blocks = scoll_reserve(&team->scratch, 2 * size * bytes);
    char *out = blocks + size * bytes, *in = out + size / 2 * bytes;
    for (int i = 1; i < team->size; i++)
        scoll_copy_strided(blocks + (size_t)i * bytes, 1,
                           source_at(call, scoll_around(team, i), first), call->source_stride,
                           count, call->width);

    scoll_begin_round(team);
    for (size_t bit = 1; bit < size; bit *= 2) {
        size_t moved = 0;
        for (size_t i = bit; i < size; i = (i + 1) | bit, moved += bytes)
            memcpy(out + moved, blocks + i * bytes, bytes);
        scoll_exchange(team, 0, scoll_around(team, (int)bit), out, moved,
                       scoll_around(team, -(int)bit), in, moved);
        moved = 0;
        for (size_t i = bit; i < size; i = (i + 1) | bit, moved += bytes)
            memcpy(blocks + i * bytes, in + moved, bytes);
    }

    for (int i = 1; i < team->size; i++)
        scoll_copy_strided(dest_at(call, scoll_around(team, -i), first), call->dest_stride,
                           blocks + (size_t)i * bytes, 1, count, call->width);
}

static int choose(int size, size_t block_bytes)
{
    if (size >= 8 && block_bytes <= 1024)
        return bruck;
    return block_bytes <= SCOLL_EAGER_BYTES ? spread : pairwise;
}

void scoll_tree_alltoall(struct scoll_module *module, enum scoll_operation operation,
                         const struct scoll_call *call)
{
    (void)operation;
    struct team *team = module->team;
    int algorithm =
        scoll_tree_pick(BASE_SETTING_SCOLL_TREE_ALLTOALL, choose(team->size, scoll_bytes(call)));

    /* What passes through scratch space goes in chunks, which keeps that space small. */
    bool staged = algorithm == bruck || call->source_stride != 1 || call->dest_stride != 1;
    size_t most = staged ? SCOLL_TREE_CHUNK_BYTES / call->width : call->nelems;
    for (size_t first = 0; first < call->nelems; first += most) {
        size_t count = BASE_MIN(most, call->nelems - first);
        if (algorithm == bruck)
            forward_by_bits(team, call, first, count);
        else
            exchange_pairs(team, call, first, count, algorithm == spread ? SPREAD_WINDOW : 1);
    }
    scoll_copy_strided(dest_at(call, team->me, 0), call->dest_stride, source_at(call, team->me, 0),
                       call->source_stride, call->nelems, call->width);
}
