/* Watching over the job: this PE's slot in the status page, PEs that have left, the time limit, and
 * who reports a fatal error. */
#ifndef RUNTIME_WATCH_H
#define RUNTIME_WATCH_H

#include "base/status.h"
#include "memheap/segment.h"

/* Opens oshrun's page if there is one, and hooks into messages and waits. Later calls do nothing.
 */
void runtime_watch_load(void);

/* Under another launcher the host's first PE makes the page, and offers its name to the others.
 * The name is empty on any other PE. */
const char *runtime_watch_offer_page(void);
void runtime_watch_join_page(const char *name);

/* `word` is symmetric. It holds this PE's state, for PEs that share no page with it. */
void runtime_watch_start(const struct memheap_segment *segment, atomic_int *word);
void runtime_watch_stop(void);

void runtime_watch_set_state(enum base_pe_state state);

/* Tells this host's PEs, and oshrun, that shmem_global_exit was called. */
void runtime_watch_announce_exit(int status);

#endif
