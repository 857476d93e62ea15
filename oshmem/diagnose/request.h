/* Asks a PE to say what it is doing: the sender's half of probe.h. A handler cuts a sleep short,
 * and the program would then go on early, so the request depends on how the PE sleeps. */
#ifndef DIAGNOSE_REQUEST_H
#define DIAGNOSE_REQUEST_H

#include <signal.h>

#include "base/util.h"

/* With a value of 1, the handler then sleeps until the job is ended. */
#define DIAGNOSE_PROBE_SIGNAL SIGURG

/* From DIAGNOSE_ASK_SOON to DIAGNOSE_ASK_LAST, and from asking to reading the answer. */
#define DIAGNOSE_NOTICE_NS (50 * BASE_MS)
#define DIAGNOSE_PROBE_NS (150 * BASE_MS)

/* These numbers are above those of all signals, so oshrun can send one in a signal's place. */
enum diagnose_request {
    DIAGNOSE_ASK_IF_AWAKE = 256, /* for a job that goes on */
    DIAGNOSE_ASK_SOON,
    DIAGNOSE_ASK_LAST, /* a PE that has slept since DIAGNOSE_ASK_SOON answers, and sleeps on */
};

void diagnose_request(pid_t pid, enum diagnose_request request);

#endif
