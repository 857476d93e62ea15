#include "spml/ucx/segments.h"

#include <stdlib.h>

#include "base/message.h"
#include "spml/ucx/log.h"
#include "spml/ucx/progress.h"
#include "spml/ucx/sysv.h"

/* A peer reads one of these from SPML_KEY_SEGMENT with a batched get, which needs no key. */
struct packed_key {
    uint64_t base;
    char rkey[1016];
};
static struct packed_key packed_keys[SPML_MAX_SEGMENTS];
static ucp_mem_h own_registrations[SPML_MAX_SEGMENTS];

struct spml_segment spml_segments[SPML_KEY_SEGMENT + 1] = {
    [SPML_KEY_SEGMENT] = {.base = packed_keys, .bytes = sizeof packed_keys},
};

static ucs_status_t pack_key(int number, const struct spml_segment *segment)
{
    ucp_mem_h registration = segment->registration;
    if (!registration) {
        ucp_mem_map_params_t params = {
            .field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH |
                          UCP_MEM_MAP_PARAM_FIELD_MEMORY_TYPE,
            .address = segment->base,
            .length = segment->bytes,
            .memory_type = UCS_MEMORY_TYPE_HOST,
        };
        ucs_status_t status = ucp_mem_map(spml_worker.context, &params, &registration);
        if (status != UCS_OK)
            return status;
        own_registrations[number] = registration;
    }

    void *rkey;
    size_t bytes;
    ucs_status_t status = ucp_rkey_pack(spml_worker.context, registration, &rkey, &bytes);
    if (status != UCS_OK)
        return status;
    struct packed_key *key = &packed_keys[number];
    key->base = (uintptr_t)segment->base;
    memcpy(key->rkey, rkey, BASE_MIN(bytes, sizeof key->rkey));
    ucp_rkey_buffer_release(rkey);
    return bytes <= sizeof key->rkey ? UCS_OK : UCS_ERR_BUFFER_TOO_SMALL;
}

const char *spml_ucx_allocate(void *address, size_t bytes, struct spml_segment *segment)
{
    ucp_mem_map_params_t params = {
        .field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH |
                      UCP_MEM_MAP_PARAM_FIELD_FLAGS,
        .address = address,
        .length = bytes,
        .flags = UCP_MEM_MAP_ALLOCATE | UCP_MEM_MAP_FIXED,
    };
    ucp_mem_h memory = NULL;
    spml_lock();
    spml_log_hush();
    ucs_status_t status = ucp_mem_map(spml_worker.context, &params, &memory);
    spml_log_resume();
    spml_unlock();
    spml_sysv_restrict();
    *segment = (struct spml_segment){.base = address, .bytes = bytes, .registration = memory};
    if (status == UCS_OK)
        return NULL;
    return base_reason("UCX cannot allocate %s: %s", base_size_text(bytes),
                       spml_log_explain(status));
}

void spml_ucx_free(const struct spml_segment *segment)
{
    spml_lock();
    ucp_mem_unmap(spml_worker.context, segment->registration);
    spml_unlock();
}

const char *spml_segment_expose(int number, const struct spml_segment *segment)
{
    spml_lock();
    spml_log_hush();
    ucs_status_t status = segment->access ? UCS_OK : pack_key(number, segment);
    spml_log_resume();
    spml_segments[number] = *segment;
    spml_unlock();
    if (status == UCS_OK)
        return NULL;
    spml_segment_withdraw(number);
    return base_reason("UCX cannot register %s: %s%s", base_size_text(segment->bytes),
                       spml_log_explain(status), spml_worker.has_nic ? "; check ulimit -l" : "");
}

void spml_segment_withdraw(int number)
{
    spml_lock();
    if (own_registrations[number])
        ucp_mem_unmap(spml_worker.context, own_registrations[number]);
    own_registrations[number] = NULL;
    spml_segments[number] = (struct spml_segment){0};
    spml_unlock();
}

static void unpack_key(struct spml_link *link, int segment, const struct packed_key *packed)
{
    struct spml_rail *rail = &link->peer->rails[link->context->rail];
    if (segment >= rail->key_count) {
        rail->keys = base_realloc(rail->keys, (size_t)segment + 1, sizeof *rail->keys);
        while (rail->key_count <= segment)
            rail->keys[rail->key_count++] = (struct spml_remote_key){0};
    }
    struct spml_remote_key *key = &rail->keys[segment];
    if (key->rkey) /* another thread was quicker */
        return;
    ucp_ep_h endpoint = spml_endpoint(link->peer, link->context->rail);
    spml_log_hush();
    ucs_status_t status = ucp_ep_rkey_unpack(endpoint, packed->rkey, &key->rkey);
    spml_log_resume();
    if (status != UCS_OK)
        base_fatal("UCX cannot reach the memory of PE %d: %s", link->peer->pe,
                   spml_log_explain(status));
    key->base = packed->base;
}

const struct spml_remote_key *spml_lock_key(struct spml_link *link, int segment)
{
    struct spml_rail *rail = &link->peer->rails[link->context->rail];
    spml_lock();
    if (BASE_UNLIKELY(segment >= rail->key_count || !rail->keys[segment].rkey)) {
        spml_unlock();
        struct packed_key packed;
        struct spml_target source = {link->peer->pe, SPML_KEY_SEGMENT,
                                     (size_t)segment * sizeof packed};
        spml_batched_transfer(link,
                              &(struct spml_transfer){spml_one_block(&packed, NULL, sizeof packed),
                                                      source, false, false});
        spml_lock();
        unpack_key(link, segment, &packed);
    }
    return &rail->keys[segment];
}
