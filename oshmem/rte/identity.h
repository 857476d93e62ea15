/* For rte.c: what the environment says about this process. */
#ifndef RTE_IDENTITY_H
#define RTE_IDENTITY_H

/* For a process that is about to be a job of one. Ends it if it is one of a launcher's many. */
void rte_refuse_other_launchers(void);

/* Once PMIx has given this process its name. Its children are then jobs of their own. */
void rte_take_identity(const char *job_name);

#endif
