/* The least that any start-up on PMIx and UCX does: one worker, one address published, two fences.
 *
 *     cc -O2 tests/bench/floor.c $(pkg-config --cflags --libs pmix ucx) -o floor
 *     time oshrun -n 256 ./floor
 */
#include <pmix.h>
#include <ucp/api/ucp.h>

int main(void)
{
    pmix_proc_t me;
    ucp_context_h context;
    ucp_worker_h worker;
    ucp_address_t *address;
    pmix_value_t value = {.type = PMIX_BYTE_OBJECT};
    pmix_info_t collect;
    bool yes = true;
    setenv("UCX_TLS", "self,sysv", 0);
    setenv("UCX_MM_FIFO_SIZE", "64", 0);
    setenv("UCX_MM_RX_BUFS_GROW", "72", 0);
    ucp_params_t params = {.field_mask = UCP_PARAM_FIELD_FEATURES,
                           .features = UCP_FEATURE_RMA | UCP_FEATURE_AMO64 | UCP_FEATURE_AM};
    if (PMIx_Init(&me, NULL, 0) || ucp_init(&params, NULL, &context) ||
        ucp_worker_create(context, &(ucp_worker_params_t){0}, &worker) ||
        ucp_worker_get_address(worker, &address, &value.data.bo.size))
        return 1;
    value.data.bo.bytes = (char *)address;
    PMIX_INFO_LOAD(&collect, PMIX_COLLECT_DATA, &yes, PMIX_BOOL);
    if (PMIx_Put(PMIX_GLOBAL, "address", &value) || PMIx_Commit() ||
        PMIx_Fence(NULL, 0, &collect, 1) || PMIx_Fence(NULL, 0, NULL, 0))
        return 1;
    ucp_worker_release_address(worker, address);
    ucp_worker_destroy(worker);
    ucp_cleanup(context);
    return PMIx_Finalize(NULL, 0);
}
