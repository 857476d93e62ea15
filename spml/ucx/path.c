/* The usual native operation: a word, from the lock's owner, that finds its link and key made and
 * has nothing to follow or to wait for. route.c takes all others. */
#include "base/settings.h"
#include "spml/ucx/order.h"
#include "spml/ucx/segments.h"

BASE_INLINE size_t offset_in(const struct spml_path *path, const void *address)
{
    return (uintptr_t)address - path->base;
}

BASE_INLINE bool leads_to(const struct spml_path *path, const struct spml_context *context, int pe,
                          const void *address)
{
    return BASE_LIKELY(path->pe == pe) && BASE_LIKELY(offset_in(path, address) < path->span) &&
           BASE_LIKELY(path->fences == context->fences);
}

/* Makes the address's path the first of the two ways. Returns false if it has none now. A neighbour
 * that stores may reach never has one, since only core can order the two kinds of access. */
static __attribute__((noinline)) bool renew(struct spml_path ways[2], struct spml_context *context,
                                            int pe, const void *address)
{
    struct spml_link *link = spml_table_find(&context->links, (uint32_t)pe);
    if (!link || !link->native || context->in_session ||
        (base_setting_on(BASE_SETTING_DIRECT) && rte_is_local(pe)))
        return false;
    for (int number = link->peer->key_count - 1; number >= 0; number--) {
        const struct spml_segment *segment = &spml_segments[number];
        struct spml_key key = link->peer->keys[number];
        if (!key.rkey || (uintptr_t)address - (uintptr_t)segment->base >= spml_word_span(segment))
            continue;
        if (spml_link_is_fenced(link, true))
            return false;
        ways[1] = ways[0];
        ways[0] = (struct spml_path){
            pe, (uintptr_t)segment->base, spml_word_span(segment), context->fences, link, key};
        return true;
    }
    return false;
}

/* Returns NULL, or else with the lock held. */
BASE_INLINE const struct spml_path *lock_path(struct spml_context *context, int pe,
                                              const void *address, struct spml_locker *self)
{
    struct spml_path *ways = context->paths[(unsigned)pe % SPML_PATH_PEERS], *way = ways;
    if (!spml_lock_as_owner(&context->worker->lock, self))
        return NULL;
    if (BASE_UNLIKELY(!leads_to(way, context, pe, address)) &&
        !leads_to(++way, context, pe, address))
        way = renew(ways, context, pe, address) ? ways : NULL;
    if (BASE_LIKELY(way && !spml_link_needs_throttle(way->link)))
        return way;
    spml_unlock_as_owner(self);
    return NULL;
}

bool spml_path_put(struct spml_context *context, int pe, void *dest, uint64_t word, unsigned width)
{
    struct spml_locker *self = spml_self;
    const struct spml_path *path = lock_path(context, pe, dest, self);
    if (BASE_UNLIKELY(!path))
        return false;
    struct spml_call *call = spml_call_peek(context->worker);
    spml_count_posted(path->link, true);
    memcpy(call->data, &word, sizeof word);
    spml_native_copy(path->link, path->key.rkey, path->key.base + offset_in(path, dest), call,
                     width);
    spml_unlock_as_owner(self);
    return true;
}

bool spml_path_get(struct spml_context *context, int pe, void *dest, const void *source,
                   unsigned width, bool nbi)
{
    struct spml_locker *self = spml_self;
    const struct spml_path *path = lock_path(context, pe, source, self);
    if (BASE_UNLIKELY(!path))
        return false;
    atomic_uint pending = 0;
    spml_native_block(path->link, path->key.rkey, path->key.base + offset_in(path, source), dest,
                      width, false, nbi ? NULL : &pending);
    spml_unlock_as_owner(self);
    SPML_WAIT_UNLOCKED(context->worker, pending == 0);
    return true;
}

bool spml_path_atomic(struct spml_context *context, int pe, const void *word,
                      const struct spml_atomic *atomic, void *result, bool nbi)
{
    const struct spml_path *path = lock_path(context, pe, word, spml_self);
    if (BASE_UNLIKELY(!path))
        return false;
    bool is_native = spml_atomic_is_native(path->link, atomic->op, result);
    if (BASE_LIKELY(is_native))
        spml_native_atomic(path->link, path->key, offset_in(path, word), atomic, result, nbi);
    spml_unlock(&context->worker->lock); /* a wait may have changed how it is held */
    return is_native;
}
