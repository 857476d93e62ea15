/* What libucs does to a whole process: its log and its signal handlers. */
#ifndef SPML_UCX_LOG_H
#define SPML_UCX_LOG_H

#include <ucs/type/status.h>

/* Between these two, UCX's warnings and errors are shown only under SHMEM_DEBUG. */
void spml_log_hush(void);
void spml_log_resume(void);

/* The reason for a failure since the last hush, in UCX's words if it had any. */
const char *spml_log_explain(ucs_status_t status);

#endif
