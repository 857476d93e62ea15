/* scoll/shm: a team within one host, on loads and stores.
 *
 * Everything is built from meetings. Each PE fills a box in its own scratch space, raises the box's
 * flag, and waits until all have. Little data rides in the box, and takes one meeting. For more,
 * the box says where the buffers are, the PEs work on each other's in place, and then meet again.
 *
 * A PE uses two boxes in turn. It fills one again only after a meeting at the other, to which no PE
 * comes before it has finished reading the first.
 *
 * A PE does not read its own box back: a neighbour's read may have taken that line away. */
#ifndef SCOLL_SHM_SHM_H
#define SCOLL_SHM_SHM_H

#include <stdatomic.h>

#include "base/wait.h"
#include "scoll/team.h"

/* A flag grows by this from one meeting to the next, and by 1 for each round within a meeting. */
enum { SCOLL_SHM_ROUNDS = 32 };

/* The first 48 bytes of data share the flag's cache line. */
struct scoll_shm_box {
    _Atomic uint64_t flag;
    size_t bytes; /* that this PE brings, in the box or not */
    _Alignas(16) char data[];
};

struct scoll_shm_member {
    struct scoll_shm_box *boxes[2];
    /* In the current call, as this PE sees them. */
    const char *source;
    char *dest;
};

struct scoll_shm_team {
    const struct scoll_team *team;
    uint64_t meeting; /* the latest */
    size_t bytes;     /* that this PE brought to it */
    int radix;
    int slot;
    size_t room;       /* for data, in every member's boxes */
    size_t ride_bytes; /* up to here, copying through a box is quicker than a second meeting */
    struct scoll_shm_member members[];
};

scoll_function scoll_shm_broadcast, scoll_shm_collect, scoll_shm_alltoall, scoll_shm_reduce;

/* A member's box at the latest meeting. */
static inline const struct scoll_shm_box *scoll_shm_box(const struct scoll_shm_team *shm, int index)
{
    return shm->members[index].boxes[shm->meeting % 2];
}

/* This PE's box for the next meeting. */
static inline struct scoll_shm_box *scoll_shm_next_box(const struct scoll_shm_team *shm)
{
    return shm->members[shm->team->me].boxes[(shm->meeting + 1) % 2];
}

/* Whether a PE that brings `bytes` puts them in its box. */
static inline bool scoll_shm_rides(const struct scoll_shm_team *shm, const struct scoll_call *call,
                                   size_t bytes)
{
    return bytes <= (call->private_buffers ? shm->room : shm->ride_bytes);
}

/* Afterwards every member's box, and all that it stored before, can be read. */
void scoll_shm_meet(struct scoll_shm_team *shm, size_t bytes);

/* What a member brought to the latest meeting. */
static inline size_t scoll_shm_brought(const struct scoll_shm_team *shm, int index)
{
    return index == shm->team->me ? shm->bytes : scoll_shm_box(shm, index)->bytes;
}

/* Ends the job unless the member brought `bytes` to the latest meeting. */
static inline void scoll_shm_expect(const struct scoll_shm_team *shm, int index, size_t bytes)
{
    size_t theirs = scoll_shm_brought(shm, index);
    if (BASE_UNLIKELY(theirs != bytes))
        scoll_fail_on_size(core_member(shm->team->members, index), theirs, bytes);
}

/* Writes into the next box where the call's buffers are. */
void scoll_shm_offer(struct scoll_shm_team *shm, const struct scoll_call *call);

/* Sets `source` and `dest` of a member that has offered them, each to NULL if it is not mapped.
 * Every PE gets the same NULLs. */
void scoll_shm_locate(struct scoll_shm_team *shm, int index);

/* Offers, meets, expects `bytes` of all and locates them. Returns whether every source is mapped,
 * and with `dests` every dest. */
bool scoll_shm_share(struct scoll_shm_team *shm, const struct scoll_call *call, size_t bytes,
                     bool dests);

#endif
