/* Finds the histories of a range of a home's positions. Only pages that have one cost memory. */
#ifndef DIAGNOSE_RACES_SHADOW_H
#define DIAGNOSE_RACES_SHADOW_H

#include "diagnose/races/history.h"

/* Symmetric memory has memheap's positions. These bits set other things apart. */
#define RACES_PRIVATE (UINT64_C(1) << 63) /* above an address of the home's PE */
#define RACES_OBJECT (UINT64_C(1) << 62)  /* a lock or the like, which has a history of releases */

void races_shadow_visit(const struct races_visit *visit, races_action *action, uint64_t position,
                        size_t bytes);

#endif
