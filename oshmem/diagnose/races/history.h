/* The history of 8 bytes: the accesses to them that a later one could still race with. Bytes with
 * equal histories mostly share one, so an array costs little more than its references. */
#ifndef DIAGNOSE_RACES_HISTORY_H
#define DIAGNOSE_RACES_HISTORY_H

#include "diagnose/races/access.h"

struct races_visit {
    struct races_thread *thread;
    struct races_home *home;
    const struct races_use *use;
    races_ref access; /* the record of `use` */
};

/* Acts on the bytes of `mask`, among the 8 at `position`. It takes over one reference to the
 * history, which is 0 if empty, and returns the one to keep instead. */
typedef races_ref races_action(const struct races_visit *visit, races_ref history,
                               uint64_t position, unsigned mask);

races_action races_history_check;   /* reports the races with the use */
races_action races_history_record;  /* and adds its record */
races_action races_history_observe; /* the thread has seen what was written here */
races_action races_history_forget;

void races_history_share(struct races_home *home, races_ref history, uint32_t more_users);

#endif
