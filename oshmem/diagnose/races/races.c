#include "diagnose/races/races.h"

#include <dlfcn.h>

#include "base/message.h"
#include "diagnose/races/blocks.h"
#include "diagnose/races/context.h"
#include "diagnose/races/place.h"
#include "diagnose/races/program.h"
#include "diagnose/races/thread.h"

static bool start_once(void)
{
    const char *why = races_homes_create();
    if (why) {
        if (rte_job.local_index == 0)
            base_warn("races are not looked for: %s", why);
        return false;
    }
    races_program_start();
    /* MPI's calls are not seen, and nor is polling for another host's flag without the hooks. */
    if (dlsym(RTLD_DEFAULT, "MPI_Init") || (rte_job.n_hosts > 1 && !races_link))
        races_host->blind = true;
    if (rte_job.n_hosts > 1 && rte_job.pe == 0)
        base_warn("on several hosts --check finds no race that involves an access from another "
                  "host, and fewer within each; run all PEs on one host to find them");
    return true;
}

/* The homes last over a finalize, which orders all that is in them. */
bool races_start(void)
{
    static bool tried;
    bool again = tried;
    tried = true;
    if (again ? !races_host : !start_once())
        return false;
    struct races_thread *thread = races_enter_turn();
    if (again)
        races_learn_everything(thread);
    races_places_update();
    races_leave();
    return true;
}

static bool every(uintptr_t context, uintptr_t unused)
{
    (void)context, (void)unused;
    return true;
}

void races_stop(void)
{
    struct races_thread *thread = races_enter_turn();
    if (!thread)
        return;
    races_quiet_those(thread, every, 0);
    thread->released = true; /* to those that start again */
    races_places_clear();
    races_blocks_clear();
    races_leave();
}
