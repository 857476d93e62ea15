#include "core/device.h"

/* A part of a transfer that fits a pinned buffer: some whole blocks, or some of one block. */
struct piece {
    size_t first_block, offset;
    struct spml_strides strides; /* between the buffer and the target; a count of 0 is the end */
};

static struct piece piece_at(const struct spml_strides *all, size_t first_block, size_t offset)
{
    size_t bytes = BASE_MIN(all->block_bytes - offset, SSHMEM_STAGE_BYTES);
    size_t most = bytes == all->block_bytes ? SSHMEM_STAGE_BYTES / bytes : 1;
    return (struct piece){
        first_block,
        offset,
        {BASE_MIN(all->count - first_block, most), bytes, (ptrdiff_t)bytes, all->remote_stride}};
}

static struct piece piece_after(const struct spml_strides *all, const struct piece *piece)
{
    size_t end = piece->offset + piece->strides.block_bytes;
    return end < all->block_bytes ? piece_at(all, piece->first_block, end)
                                  : piece_at(all, piece->first_block + piece->strides.count, 0);
}

static char *start_of(const struct piece *piece, const void *base, ptrdiff_t stride)
{
    return (char *)base + (ptrdiff_t)piece->first_block * stride + piece->offset;
}

/* The copy between the local buffer and `other`, which stands for the target. */
static struct sshmem_copy copy_for(bool is_put, char *local, char *other,
                                   const struct spml_strides *strides)
{
    size_t bytes = strides->block_bytes, count = strides->count;
    ptrdiff_t here = strides->local_stride, there = strides->remote_stride;
    return is_put ? (struct sshmem_copy){other, local, bytes, count, there, here}
                  : (struct sshmem_copy){local, other, bytes, count, here, there};
}

/* Begins the piece's step between the device and the pinned buffer. */
static void copy_piece(const struct core_transfer *transfer, const struct piece *piece,
                       struct sshmem_stage *stage)
{
    struct spml_strides strides = {piece->strides.count, piece->strides.block_bytes,
                                   transfer->strides.local_stride, piece->strides.local_stride};
    char *local = start_of(piece, transfer->local, strides.local_stride);
    sshmem_device_copy(copy_for(transfer->is_put, local, sshmem_stage_await(stage), &strides),
                       stage);
}

/* Does its step between the pinned buffer and the target. */
static void carry_piece(const struct core_transfer *transfer, const struct piece *piece,
                        struct sshmem_stage *stage)
{
    const struct spml_strides *strides = &piece->strides;
    struct spml_context *wire = core_wire(transfer->context, transfer->pe);
    struct spml_target target =
        core_target(transfer->segment, start_of(piece, transfer->symmetric, strides->remote_stride),
                    transfer->pe);
    char *buffer = sshmem_stage_await(stage);
    if (transfer->is_put && strides->count == 1)
        spml()->put(wire, target, buffer, strides->block_bytes, false);
    else if (transfer->is_put)
        spml()->put_strided(wire, target, buffer, strides);
    else if (strides->count == 1)
        spml()->get(wire, buffer, target, strides->block_bytes, false);
    else
        spml()->get_strided(wire, buffer, target, strides);
}

/* Two buffers take turns, so the device copies one piece while the SPML carries another. */
static void relay(const struct core_transfer *transfer)
{
    struct sshmem_stage *stages[] = {sshmem_stage_take(), sshmem_stage_take()};
    struct piece piece = piece_at(&transfer->strides, 0, 0);
    if (transfer->is_put)
        copy_piece(transfer, &piece, stages[0]);
    for (int turn = 0; piece.strides.count; turn ^= 1) {
        struct piece next = piece_after(&transfer->strides, &piece);
        if (transfer->is_put && next.strides.count)
            copy_piece(transfer, &next, stages[turn ^ 1]);
        carry_piece(transfer, &piece, stages[turn]);
        if (!transfer->is_put)
            copy_piece(transfer, &piece, stages[turn]);
        piece = next;
    }
    sshmem_stage_give_back(stages[0]);
    sshmem_stage_give_back(stages[1]);
}

bool core_device_transfer(const struct core_transfer *transfer)
{
    char *view = core_view(transfer->segment, transfer->symmetric, transfer->pe);
    if (!(view && transfer->segment->kind == MEMHEAP_DEVICE) && !core_on_device(transfer->local))
        return false;
    if (view)
        sshmem_device_copy(
            copy_for(transfer->is_put, (char *)transfer->local, view, &transfer->strides), NULL);
    else
        relay(transfer);
    if (!transfer->nbi)
        sshmem_device_wait();
    return true;
}
