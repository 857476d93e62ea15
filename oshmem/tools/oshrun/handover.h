/* A job whose PEs another launcher starts, each through a proxy. */
#ifndef OSHRUN_HANDOVER_H
#define OSHRUN_HANDOVER_H

#include "tools/oshrun/hosts.h"

/* `hosts` have been placed; with none, the launcher decides. Returns the job's status. */
int oshrun_hand_over(struct oshrun_options *options, const struct oshrun_hosts *hosts);

#endif
