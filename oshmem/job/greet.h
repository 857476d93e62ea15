/* The first step that PEs take together. */
#ifndef JOB_GREET_H
#define JOB_GREET_H

/* Collective, with one fence. The PEs find out where they all are, and each host shares a status
 * page. A PE whose program or settings differ from PE 0's ends the job. */
void job_greet(void);

#endif
