/* What a call adds to the profile, beside its time. */
#ifndef PROFILE_COUNT_H
#define PROFILE_COUNT_H

#include "diagnose/event.h"

/* While recording, after the call has acted. */
void profile_count(const struct diagnose_event *event);

#endif
