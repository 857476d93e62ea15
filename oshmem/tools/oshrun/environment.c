#include "tools/oshrun/environment.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <unistd.h>

#include "base/message.h"
#include "base/settings.h"
#include "diagnose/profile/file.h"
#include "diagnose/status.h"
#include "tools/oshrun/profile.h"

/* Adds the name of each variable that starts with one of `prefixes`. */
static void find_variables(const char *prefixes, struct command *names)
{
    for (char **variable = environ; *variable; variable++) {
        const char *cursor = prefixes, *prefix;
        for (size_t length; (length = base_next_word(&cursor, &prefix));)
            if (!strncmp(*variable, prefix, length))
                command_add_part(names, *variable, strcspn(*variable, "="));
    }
}

/* If oshrun itself was started by a launcher, that job's identity must not reach ours. */
static void forget_outer_job(void)
{
    struct command names = {0};
    find_variables(DIAGNOSE_STATUS_VARIABLE
                   " PMIX_NAMESPACE PMIX_RANK PMIX_SERVER_ PMIX_DSTORE_ "
                   "PMIX_GDS_MODULE PMI_ OMPI_COMM_WORLD_ OMPI_MCA_orte_hnp_uri "
                   "OMPI_MCA_orte_local_daemon_uri OMPI_MCA_ess",
                   &names);
    for (size_t i = 0; i < names.count; i++)
        unsetenv(names.words[i]);
    command_free(&names);
}

static const char *set_variables(const struct command *variables)
{
    for (size_t i = 0; i < variables->count; i++) {
        const char *text = variables->words[i];
        size_t length = strcspn(text, "=");
        char *name = memcpy(base_calloc(length + 1, 1), text, length);
        bool failed = text[length] && setenv(name, text + length + 1, 1);
        free(name);
        if (failed)
            return base_reason("cannot set %s: %s", text, strerror(errno));
    }
    return NULL;
}

/* libucs reads these as it loads, which is too early for the library to set them. */
static void set_ucx_defaults(void)
{
    setenv("UCX_LOG_FILE", "stderr", 0); /* not into the program's output */
    setenv("UCX_DEBUG_SIGNO", "0", 0);   /* SIGHUP ends a PE, like any process */
    if (!getenv("UCX_HANDLE_ERRORS"))    /* a crash is one line, not a backtrace from each PE */
        setenv("UCX_ERROR_SIGNALS", "", 0);
}

const char *oshrun_environment_prepare(const struct oshrun_options *options)
{
    forget_outer_job();
    set_ucx_defaults();
    const char *why = set_variables(&options->variables);
    if (why || (why = base_settings_load()))
        return why;

    const char *profile =
        options->profile ? options->profile : base_setting_text(BASE_SETTING_PROFILE);
    if (*profile && (why = oshrun_profile_prepare(profile, options->dry_run)))
        return why;

    if (options->folder) {
        char folder[PATH_MAX];
        if (chdir(options->folder) || !getcwd(folder, sizeof folder))
            return base_reason("--wdir %s: %s", options->folder, strerror(errno));
        setenv("PWD", folder, 1);
    }
    return NULL;
}

void oshrun_environment_keep_mpi_whole(void)
{
    setenv("OMPI_MCA_schizo", "^orte,slurm", 1);
}

void oshrun_environment_exports(const struct oshrun_options *options, struct command *names)
{
    /* prterun puts its own libraries on this path, and only on other hosts. Their PEs would load
     * another UCX, PMIx or MPI than those here. */
    setenv("LD_LIBRARY_PATH", "", 0);
    find_variables("SHMEM_ SMA_ UCX_ OMPI_MCA_ LD_LIBRARY_PATH= " PROFILE_DRAFT_VARIABLE, names);
    for (size_t i = 0; i < options->variables.count; i++) {
        const char *text = options->variables.words[i];
        command_add_part(names, text, strcspn(text, "="));
        const char *name = names->words[names->count - 1];
        bool needed = getenv(name);
        for (size_t k = 0; k + 1 < names->count; k++)
            needed &= strcmp(names->words[k], name) != 0;
        if (!needed) {
            free(names->words[--names->count]);
            names->words[names->count] = NULL;
        }
    }
}
