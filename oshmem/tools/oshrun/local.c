#include "tools/oshrun/local.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/message.h"
#include "host/limits.h"
#include "tools/oshrun/binding.h"
#include "tools/oshrun/job.h"
#include "tools/oshrun/output.h"
#include "tools/oshrun/process.h"
#include "tools/oshrun/server.h"

enum { FILES_PER_PE = 3 /* stdout, stderr and PMIx */, FILES_OF_OUR_OWN = 24 };

/* They last as long as the process, because PMIx's thread does. */
static hwloc_topology_t topology;
static hwloc_cpuset_t cpus;

static void report_binding(int pe)
{
    char list[256];
    hwloc_bitmap_list_snprintf(list, sizeof list, cpus);
    if (hwloc_bitmap_iszero(cpus))
        fprintf(stderr, "PE %d: not bound\n", pe);
    else
        fprintf(stderr, "PE %d: bound to CPU%s %s\n", pe, hwloc_bitmap_weight(cpus) > 1 ? "s" : "",
                list);
}

static const char *check_bindings(const struct oshrun_options *options)
{
    for (int pe = 0; pe < options->pes; pe++) {
        const char *why = oshrun_binding(topology, options, pe, cpus);
        if (why)
            return why;
        if (options->report_bindings)
            report_binding(pe);
    }
    return NULL;
}

static void print_dry_run(const struct oshrun_options *options)
{
    struct command command = {0};
    for (char **word = options->program; *word; word++)
        command_add(&command, *word);
    printf("# %d PE%s on this host, with no other launcher\n", options->pes,
           options->pes > 1 ? "s" : "");
    command_print(&command, stdout);
    command_free(&command);
}

static const char *start_pe(const struct oshrun_options *options, int pe, struct oshrun_child child,
                            pid_t *pid)
{
    int error = oshrun_output_open(pe, &child.streams[STDOUT_FILENO]);
    if (error)
        return base_explain_errno(error);
    struct command environment = {0};
    const char *why = oshrun_server_admit(pe, &environment);
    if (!why)
        why = oshrun_binding(topology, options, pe, cpus);
    child.environment = environment.words;
    if (!why && (*pid = oshrun_spawn(&child)) < 0)
        why = base_reason("%s; check ulimit -u and the free memory", strerror(errno));
    command_free(&environment);
    close(child.streams[STDOUT_FILENO]);
    close(child.streams[STDERR_FILENO]);
    return why;
}

static const char *start_pes(const struct oshrun_options *options, const char *path, pid_t *pids)
{
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (nothing < 0)
        return base_reason("cannot open /dev/null: %s", base_explain_errno(errno));
    struct oshrun_child child = {.path = path, .arguments = options->program, .cpus = cpus};
    const char *why = NULL;
    for (int pe = 0; pe < options->pes && !why && !oshrun_exec_error(); pe++) {
        child.streams[STDIN_FILENO] = pe == 0 ? STDIN_FILENO : nothing;
        if ((why = start_pe(options, pe, child, &pids[pe])))
            why = base_reason("cannot start PE %d: %s", pe, why);
    }
    close(nothing);
    return why;
}

static int run(const struct oshrun_options *options, const char *path)
{
    struct host_memfile file;
    struct diagnose_status *page;
    const char *why =
        oshrun_reserve_descriptors(FILES_PER_PE * (size_t)options->pes + FILES_OF_OUR_OWN);
    if (why || (why = diagnose_status_create(options->pes, &file, &page)))
        base_fatal("%s", why);
    setenv(DIAGNOSE_STATUS_VARIABLE, diagnose_status_name(&file, options->pes), 1);
    if ((why = oshrun_server_start(options->pes, topology)))
        base_fatal("%s", why);

    pid_t *pids = base_calloc((size_t)options->pes, sizeof *pids);
    oshrun_output_init(options->pes, options->tag_output);
    if ((why = start_pes(options, path, pids))) {
        oshrun_sweep();
        base_fatal("%s", why);
    }
    int status = oshrun_supervise(path, page, pids);
    free(pids);
    return status;
}

int oshrun_run_here(struct oshrun_options *options)
{
    if (!options->dry_run)
        oshrun_become_supervisor();
    const char *why = oshrun_topology_load(&topology);
    if (why)
        base_fatal("%s", why);
    if (!options->pes)
        options->pes = oshrun_default_pes(topology, options);
    cpus = hwloc_bitmap_alloc();
    if ((why = check_bindings(options)))
        base_fatal("%s", why);
    if (options->dry_run) {
        print_dry_run(options);
        return 0;
    }

    char *path = oshrun_find_program(options->program[0]);
    if (!path) {
        int error = errno;
        base_warn("cannot run %s: %s", options->program[0], strerror(error));
        return command_failure_status(error);
    }
    int status = run(options, path);
    free(path);
    return status;
}
