/* What a launcher starts in place of each PE. It binds the PE before it loads, and stands in for
 * oshrun as its parent: for its environment, streams, status page, signals and end. */
#ifndef OSHRUN_PROXY_H
#define OSHRUN_PROXY_H

/* Returns the status that oshrun wants the launcher to see. */
int oshrun_run_proxy(void);

#endif
