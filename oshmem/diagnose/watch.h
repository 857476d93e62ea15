/* Watching over the job: this PE's slot in the status page, and PEs that have left. */
#ifndef DIAGNOSE_WATCH_H
#define DIAGNOSE_WATCH_H

#include "diagnose/status.h"
#include "memheap/segment.h"

/* Opens oshrun's page, if any, and hooks into messages and waits. Later calls do nothing. */
void diagnose_watch_load(void);

/* Under another launcher the host's first PE makes the page, and offers its name to the others.
 * The name is empty on any other PE. */
const char *diagnose_watch_offer_page(void);
void diagnose_watch_join_page(const char *name);

/* A zeroed word of symmetric memory takes the page's place for PEs that share none. */
void diagnose_watch_start(const struct memheap_segment *segment, atomic_int *symmetric);
void diagnose_watch_stop(void);

void diagnose_watch_set_state(enum diagnose_pe_state state);

#endif
