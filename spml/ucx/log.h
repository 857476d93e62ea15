/* What libucs does to a whole process: its log and its signal handlers. */
#ifndef SPML_UCX_LOG_H
#define SPML_UCX_LOG_H

#include <stdbool.h>
#include <ucs/type/status.h>

/* These two go around a call that may fail. Meanwhile this thread's warnings appear only under
 * SHMEM_DEBUG, and its first error is kept for spml_log_explain. Unless the caller checks the
 * result and `can_do_without`, an error is shown even if the call succeeds, and one from ulimit -l
 * is fatal. */
void spml_log_catch(bool can_do_without);
ucs_status_t spml_log_release(ucs_status_t status); /* returns `status` */

/* The reason for that failure, in UCX's words if it had any. */
const char *spml_log_explain(ucs_status_t status);

/* For a PE that is ending, whose peers may be quicker to leave. */
void spml_log_silence(bool on);

/* Comes before any word of a lost peer, which may only have followed shmem_global_exit or crashed.
 * The job then ends meanwhile, so it flushes the program's output first. */
void spml_log_await_launcher(void);

#endif
