/* oshrun: starts a job on this host, or hands it to a launcher that reaches several. */
#include "base/message.h"
#include "base/version.h"
#include "tools/oshrun/environment.h"
#include "tools/oshrun/local.h"

static int run(struct oshrun_options *options)
{
    const char *why = oshrun_environment_prepare(options);
    if (why)
        base_fatal("%s", why);
    if (options->host_lists.count || options->hostfiles.count)
        base_fatal("this build runs jobs on one host only");
    return oshrun_run_here(options);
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
