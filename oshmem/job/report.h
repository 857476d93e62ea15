/* What SHMEM_VERSION, SHMEM_INFO, SHMEM_DEBUG and SHMEM_REPORT_BINDINGS print at start-up. */
#ifndef JOB_REPORT_H
#define JOB_REPORT_H

void job_report(void);

#endif
