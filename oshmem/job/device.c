#include "job/device.h"

#include <stdlib.h>

#include "base/message.h"
#include "core/access.h"
#include "job/job.h"
#include "job/vote.h"
#include "rte/rte.h"
#include "scoll/scoll.h"

static const char *use_driver(void)
{
    const char *why = sshmem_device_start();
    if (why || core_mode.device)
        return why;
    core_mode.device = true;
    core_mode.gates[CORE_GATE_BUFFER] = 0;
    /* The driver shuts down in its own exit handler, which will run after this later one. */
    on_exit(job_finalize_on_exit, NULL);
    return NULL;
}

void job_device_start(void)
{
    const char *why = base_setting_on(BASE_SETTING_CUDA) ? use_driver() : NULL;
    if (why && rte_job.local_index == 0)
        base_warn("SHMEM_CUDA=1 has no effect on this PE: %s", why);
}

const char *job_device_prepare(void)
{
    const char *why = job_vote(use_driver(), NULL, 0, NULL, NULL);
    if (!why)
        scoll_wake_wrappers();
    return why;
}

void job_device_stop(void)
{
    if (core_mode.device)
        sshmem_device_stop();
    core_mode.device = false;
}
