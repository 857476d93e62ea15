#include "scoll/tree/tree.h"

#include "base/message.h"

enum { NARY_FANOUT = 4, CHAINS = 2 };

int scoll_tree_pick(enum base_setting_id setting, int usual)
{
    static atomic_uint named[BASE_SETTING_COUNT];
    int algorithm = base_setting_on(setting) ? (int)base_setting_number(setting) : usual;
    if (BASE_UNLIKELY(!(named[setting] >> algorithm & 1))) {
        named[setting] |= 1U << algorithm;
        const char *words = base_settings[setting].words, *word = NULL;
        size_t length = 0;
        for (int i = 0; i <= algorithm; i++)
            length = base_next_word(&words, &word);
        base_debug("scoll runs %s=%.*s", base_settings[setting].name, (int)length, word);
    }
    return algorithm;
}

const struct scoll_links *scoll_tree_links(struct team *team, enum scoll_shape shape, int root)
{
    return scoll_links_cached(&team->trees, shape, team->size, team->me, root,
                              shape == SCOLL_CHAIN ? CHAINS : NARY_FANOUT);
}

struct scoll_call scoll_tree_chunk(const struct scoll_call *call, size_t first, size_t most_bytes)
{
    struct scoll_call chunk = *call;
    chunk.dest = (char *)call->dest + first * call->width;
    chunk.source = (const char *)call->source + first * call->width;
    chunk.nelems = BASE_MIN(call->nelems - first, most_bytes / call->width);
    return chunk;
}

const struct scoll_component scoll_tree = {
    .base = {.name = "tree", .default_priority = 10},
    .functions =
        {
            [SCOLL_SYNC] = scoll_tree_sync,
            [SCOLL_BROADCAST] = scoll_tree_broadcast,
            [SCOLL_COLLECT] = scoll_tree_collect,
            [SCOLL_FCOLLECT] = scoll_tree_collect,
            [SCOLL_ALLTOALL] = scoll_tree_alltoall,
            [SCOLL_REDUCE] = scoll_tree_reduce,
            [SCOLL_INSCAN] = scoll_tree_scan,
            [SCOLL_EXSCAN] = scoll_tree_scan,
        },
};
