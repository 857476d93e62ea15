/* What the standard says of an earlier access and a use of the same bytes by the running thread. */
#ifndef DIAGNOSE_RACES_RULES_H
#define DIAGNOSE_RACES_RULES_H

#include "diagnose/races/access.h"

/* Whether they need an order. */
bool races_conflict(const struct races_access *earlier, const struct races_use *use);

/* Whether they have one. */
bool races_ordered(const struct races_thread *thread, const struct races_home *home,
                   const struct races_access *earlier, const struct races_use *use);

/* Whether the earlier one can be forgotten, as a race with it would be one with the use too. */
bool races_replaces(const struct races_thread *thread, const struct races_home *home,
                    const struct races_access *earlier, const struct races_use *use);

/* For two that race: what most likely gives them an order. */
const char *races_cure(const struct races_thread *thread, const struct races_access *earlier,
                       const struct races_use *use);

#endif
