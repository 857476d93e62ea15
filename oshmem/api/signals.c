/* Puts with a signal, and signal updates. */
#include "api/access.h"

/* Shared by all types: beside a copy and an atomic, one more call costs little. */
static void put_signal(const char *routine, shmem_ctx_t ctx, void *dest, const void *source,
                       size_t nelems, size_t width, uint64_t *sig_addr, uint64_t signal, int sig_op,
                       int pe, bool nbi)
{
    char *data, *flag;
    size_t bytes;
    if ((sig_op == SHMEM_SIGNAL_SET || sig_op == SHMEM_SIGNAL_ADD) &&
        !__builtin_mul_overflow(nelems, width, &bytes) &&
        core_direct(CORE_GATE_BUFFER, (uintptr_t)ctx, dest, bytes, 1, pe, &data) &&
        api_atomic_is_direct(ctx, sig_addr, sizeof signal, pe, &flag)) {
        struct spml_atomic update = api_signal_update(sig_op, signal);
        core_copy(data, source, bytes);
        core_atomic_direct(flag, &update, NULL); /* its release carries the data */
    } else {
        api_put_signal_slow(routine, ctx, dest, source, nelems, width, sig_addr, signal, sig_op, pe,
                            nbi);
    }
}

#define PUT_SIGNAL(name, T, width, nbi)                                                 \
    API_WITH_CTX(                                                                       \
        void, name,                                                                     \
        (T * dest, const T *source, size_t nelems, uint64_t *sig_addr, uint64_t signal, \
         int sig_op, int pe),                                                           \
        put_signal(routine, ctx, dest, source, nelems, width, sig_addr, signal, sig_op, pe, nbi))
#define BOTH(put, T, width)                   \
    PUT_SIGNAL(put##_signal, T, width, false) \
    PUT_SIGNAL(put##_signal_nbi, T, width, true)
#define TYPED(name, T, unused) BOTH(name##_put, T, sizeof(T))
#define SIZED(bits) BOTH(put##bits, void, bits / 8)

ISOMER_RMA_TYPES(TYPED, ~)
ISOMER_RMA_SIZES(SIZED)
BOTH(putmem, void, 1)

#define UPDATE(name, sig_op)                                                 \
    API_WITH_CTX(void, name, (uint64_t * sig_addr, uint64_t signal, int pe), \
                 api_atomic(routine, ctx, sig_addr, api_signal_update(sig_op, signal), false, pe))
UPDATE(signal_set, SHMEM_SIGNAL_SET)
UPDATE(signal_add, SHMEM_SIGNAL_ADD)
