/* oshrun: starts a job on this host, or hands it to a launcher that reaches several. */
#include "base/message.h"
#include "base/version.h"
#include "tools/oshrun/environment.h"
#include "tools/oshrun/handover.h"
#include "tools/oshrun/local.h"
#include "tools/oshrun/profile.h"

static int run(struct oshrun_options *options)
{
    struct oshrun_hosts hosts = {0};
    const char *why = oshrun_hosts_find(&hosts, options);
    bool here = hosts.count ? oshrun_hosts_only_this(&hosts) : !oshrun_slurm_has_several_hosts();
    if (!why && here && !hosts.count && options->pes_per_host)
        why = oshrun_hosts_read_list(&hosts, "localhost");
    if (!why && hosts.count)
        why = oshrun_hosts_place(&hosts, options);
    if (why || (why = oshrun_environment_prepare(options)))
        base_fatal("%s", why);

    here |= hosts.count && oshrun_hosts_only_this(&hosts); /* the others may have got no PE */
    int status =
        here && !options->launcher ? oshrun_run_here(options) : oshrun_hand_over(options, &hosts);
    oshrun_profile_settle(status == 0);
    oshrun_hosts_free(&hosts);
    return status;
}

int main(int argc, char **argv)
{
    base_routine = "oshrun";
    struct oshrun_options options;
    const char *why = oshrun_options_parse(&options, argv + (argc > 0));
    int status = 0;
    if (why) {
        base_warn("%s", why);
        status = 2;
    } else if (options.help) {
        oshrun_print_help(stdout);
    } else if (options.version) {
        puts("oshrun: " BASE_VERSION_LINE);
    } else {
        status = run(&options);
    }
    oshrun_options_free(&options);
    return status;
}
