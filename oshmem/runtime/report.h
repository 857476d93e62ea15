/* What SHMEM_VERSION, SHMEM_INFO, SHMEM_DEBUG and SHMEM_REPORT_BINDINGS print at start-up. */
#ifndef RUNTIME_REPORT_H
#define RUNTIME_REPORT_H

void runtime_report(void);

#endif
