/* Who drives UCX: any thread that waits in the library, or else the progress thread. */
#ifndef SPML_UCX_PROGRESS_H
#define SPML_UCX_PROGRESS_H

#include "base/wait.h"

/* Guards the worker and all that belongs to it. Never wait while holding it. */
void spml_lock(void);
void spml_unlock(void);

/* Nothing that the SPML waits for depends on another PE's program. */
#define SPML_WAIT_UNTIL(condition) BASE_WAIT_UNTIL(condition, .peer = BASE_NO_PEER)

/* Serves other PEs once, and returns whether there was work. It needs the lock. */
bool spml_drive(void);

/* The wait loop's hooks. */
bool spml_progress(void);
void spml_sleep(uint64_t ns);

/* Each does nothing if there is nothing to do. */
void spml_progress_start(void);
void spml_progress_stop(void);

#endif
