/* A job that another launcher runs, while oshrun waits for that launcher. */
#ifndef OSHRUN_HANDOVER_H
#define OSHRUN_HANDOVER_H

#include "tools/oshrun/hosts.h"

/* Returns the job's status. */
int oshrun_hand_over(struct oshrun_options *options, const struct oshrun_hosts *hosts);

#endif
