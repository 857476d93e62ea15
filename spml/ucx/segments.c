#include "spml/ucx/segments.h"

#include "base/message.h"
#include "spml/ucx/log.h"
#include "spml/ucx/pinning.h"
#include "spml/ucx/sysv.h"

static uint64_t probe;
struct spml_segment spml_segments[SPML_PROBE_SEGMENT + 1] = {
    [SPML_PROBE_SEGMENT] = {.base = &probe, .bytes = sizeof probe},
};

/* A segment is tried only once, so that all peers get the same answer. Otherwise some would use the
 * NIC's atomics on it and some the CPU's. */
static struct registration {
    bool tried;
    ucp_mem_h memory; /* ours to undo */
} registrations[SPML_PROBE_SEGMENT + 1];

/* The main worker serves the segments, so its lock guards them and their registrations. */
static struct spml_lock *main_lock(void)
{
    return &spml_workers[SPML_MAIN_WORKER]->lock;
}

const char *spml_ucx_allocate(void *address, size_t bytes, struct spml_segment *segment)
{
    const char *why = spml_ucx_has_nic() ? spml_pin_refusal(bytes) : NULL;
    ucp_mem_h memory = NULL;
    if (!why) {
        spml_lock(main_lock());
        ucs_status_t status =
            spml_register(address, bytes,
                          UCP_MEM_MAP_ALLOCATE | UCP_MEM_MAP_FIXED | UCP_MEM_MAP_NONBLOCK, &memory);
        spml_unlock(main_lock());
        why = status == UCS_OK ? NULL : spml_log_explain(status);
        spml_sysv_restrict();
    }
    *segment = (struct spml_segment){.base = address, .bytes = bytes, .registration = memory};
    return why ? base_reason("UCX cannot allocate %s: %s", base_size_text(bytes), why) : NULL;
}

void spml_ucx_free(const struct spml_segment *segment)
{
    spml_lock(main_lock());
    ucp_mem_unmap(spml_setup.context, segment->registration);
    spml_unlock(main_lock());
}

const char *spml_segment_expose(int number, const struct spml_segment *segment)
{
    spml_lock(main_lock());
    spml_segments[number] = *segment;
    spml_unlock(main_lock());
    return NULL;
}

void spml_segment_withdraw(int number)
{
    spml_lock(main_lock());
    if (registrations[number].memory)
        ucp_mem_unmap(spml_setup.context, registrations[number].memory);
    registrations[number] = (struct registration){0};
    if (number != SPML_PROBE_SEGMENT)
        spml_segments[number] = (struct spml_segment){0};
    spml_unlock(main_lock());
}

static void try_to_register(int number)
{
    const struct spml_segment *segment = &spml_segments[number];
    bool pins = spml_ucx_has_nic() && number != SPML_PROBE_SEGMENT;
    const char *why = pins ? spml_pin_refusal(segment->bytes) : NULL;
    ucp_mem_h memory;
    if (!why) {
        /* The flag asks for paging on demand, where the NIC has it. */
        ucs_status_t status =
            spml_register(segment->base, segment->bytes, UCP_MEM_MAP_NONBLOCK, &memory);
        if (status == UCS_OK)
            registrations[number].memory = memory;
        else
            why = spml_log_explain(status);
    }
    if (why && number == SPML_PROBE_SEGMENT)
        base_fatal("UCX cannot register any memory: %s", why);
    if (why)
        base_warn("other PEs reach %s of symmetric memory by messages, not RDMA: %s",
                  base_size_text(segment->bytes), why);
}

void spml_segment_pack_key(int number, struct spml_packed_key *key)
{
    const struct spml_segment *segment = &spml_segments[number];
    *key = (struct spml_packed_key){.base = (uintptr_t)segment->base};
    if (!segment->registration && !segment->access && !registrations[number].tried)
        try_to_register(number);
    registrations[number].tried = true;
    ucp_mem_h memory = segment->registration ? segment->registration : registrations[number].memory;
    if (!memory)
        return;

    void *rkey;
    size_t bytes;
    ucs_status_t status = ucp_rkey_pack(spml_setup.context, memory, &rkey, &bytes);
    if (status != UCS_OK || bytes > sizeof key->rkey)
        base_fatal("UCX cannot make a remote key: %s; name fewer NICs in UCX_NET_DEVICES",
                   ucs_status_string(status == UCS_OK ? UCS_ERR_BUFFER_TOO_SMALL : status));
    memcpy(key->rkey, rkey, bytes);
    key->bytes = bytes;
    ucp_rkey_buffer_release(rkey);
}

static void unpack(struct spml_peer *peer, const struct spml_packed_key *packed,
                   struct spml_key *key)
{
    if (key->base) /* another thread was quicker */
        return;
    key->base = packed->base;
    if (!packed->bytes)
        return;
    spml_log_catch(false);
    ucs_status_t status =
        spml_log_release(ucp_ep_rkey_unpack(peer->endpoint, packed->rkey, &key->rkey));
    if (status != UCS_OK)
        base_fatal("UCX cannot reach the memory of PE %d: %s", peer->pe, spml_log_explain(status));
}

struct spml_key spml_key_fetch(struct spml_link *link, int segment)
{
    struct spml_peer *peer = link->peer;
    struct spml_packed_key packed, packed_probe;
    bool needs_probe = (peer->on_nic || spml_setup.nic_atomics) && !peer->probe.base;
    if (needs_probe)
        spml_batched_ask_key(link, SPML_PROBE_SEGMENT, &packed_probe);
    spml_batched_ask_key(link, segment, &packed);
    spml_batch_await(link);

    if (needs_probe)
        unpack(peer, &packed_probe, &peer->probe);
    if (segment >= peer->key_count) {
        peer->keys = base_realloc(peer->keys, (size_t)segment + 1, sizeof *peer->keys);
        while (peer->key_count <= segment)
            peer->keys[peer->key_count++] = (struct spml_key){0};
    }
    unpack(peer, &packed, &peer->keys[segment]);
    return peer->keys[segment];
}
