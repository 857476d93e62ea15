/* How an open access ends. A stream is what one PE does to one home on one context. It lists the
 * accesses that no quiet has completed yet, and those that nobody has seen arrive. */
#ifndef DIAGNOSE_RACES_STREAM_H
#define DIAGNOSE_RACES_STREAM_H

#include "diagnose/races/access.h"

enum { RACES_ALL_TARGETS = -1 };

/* For a record of any kind, when it is made and when it is dropped. */
void races_stream_join(struct races_home *home, races_ref access);
void races_stream_leave(struct races_home *home, races_ref access);

/* Stamps what `thread` knows of its PE's accesses on the context. Returns whether any is left. */
bool races_stream_quiet(struct races_thread *thread, struct races_home *home, uintptr_t context,
                        int target);

/* The word that `flag` wrote at `position` was seen. That proves the delivery of whatever a fence
 * put before it, and of the data that it signals. Returns the count that says so. */
races_tick races_stream_deliver_before(struct races_home *home, const struct races_access *flag,
                                       uint64_t position);

/* Stamps one access as delivered, and returns the count. */
races_tick races_stream_deliver(struct races_home *home, races_ref access);

static inline uint32_t races_tag(uint64_t value)
{
    return (uint32_t)races_hash(value ^ value >> 32, UINT32_MAX) + 1;
}

#endif
