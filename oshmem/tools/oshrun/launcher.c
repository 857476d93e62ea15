#include "tools/oshrun/launcher.h"

#include <limits.h>

#include "base/message.h"
#include "tools/oshrun/process.h"

/* An mpirun may be MPICH's, which has no PMIx, or a link to oshrun, which would run for ever. */
static bool is_launcher(const char *path)
{
    char real[PATH_MAX];
    if (!realpath(path, real))
        return false;
    const char *name = strrchr(real, '/') + 1;
    return strcmp(name, "oshrun") != 0 && !strstr(name, "hydra") && !strstr(name, "mpich");
}

static char *find(enum oshrun_launcher launcher)
{
    char *path = oshrun_find_on_path(oshrun_launcher_name(launcher), is_launcher);
    if (!path && launcher == OSHRUN_MPIRUN)
        path = oshrun_find_on_path("mpirun.openmpi", is_launcher);
    return path;
}

const char *oshrun_launcher_find(struct oshrun_options *options, char **path)
{
    static const char *const remedies[] = {
        [OSHRUN_SRUN] = "install slurm-client, or choose another with --launcher",
        [OSHRUN_PRTERUN] = "install PRRTE or Open MPI 5, or choose another with --launcher",
        [OSHRUN_MPIRUN] = "install the package openmpi-bin",
    };
    if (!options->launcher && oshrun_in_slurm())
        options->launcher = OSHRUN_SRUN;
    if (options->launcher) {
        *path = find(options->launcher);
        return *path || options->dry_run ? NULL
                                         : base_reason("the launcher %s is not on PATH; %s",
                                                       oshrun_launcher_name(options->launcher),
                                                       remedies[options->launcher]);
    }
    for (options->launcher = OSHRUN_PRTERUN; options->launcher <= OSHRUN_MPIRUN;
         options->launcher++)
        if ((*path = find(options->launcher)))
            return NULL;
    return "a job on several hosts needs prterun or Open MPI's mpirun, and neither is on PATH; "
           "install the package openmpi-bin";
}

bool oshrun_launcher_binds(const struct oshrun_options *options)
{
    return options->bind_to || options->cores_per_pe || options->map_by > OSHRUN_CORE;
}

/* The level that the launcher is to bind to. */
static enum oshrun_level binding(const struct oshrun_options *options)
{
    if (options->bind_to)
        return options->bind_to;
    if (options->cores_per_pe)
        return options->map_by == OSHRUN_HWTHREAD ? OSHRUN_HWTHREAD : OSHRUN_CORE;
    return oshrun_launcher_binds(options) ? options->map_by : OSHRUN_NONE;
}

static bool is_crowded(const struct oshrun_hosts *hosts)
{
    for (int i = 0; i < hosts->count; i++)
        if (hosts->at[i].pes > hosts->at[i].slots)
            return true;
    return false;
}

static bool is_even(const struct oshrun_hosts *hosts)
{
    for (int i = 0; i < hosts->count; i++)
        if (hosts->at[i].pes != hosts->at[0].pes)
            return false;
    return true;
}

/* A word of any length, written with stdio. */
struct word {
    FILE *out;
    char *text;
    size_t length;
};

static FILE *begin_word(struct word *word)
{
    word->out = open_memstream(&word->text, &word->length);
    if (!word->out)
        base_fatal("out of memory; check ulimit -v");
    return word->out;
}

static void end_word(struct word *word, struct command *command)
{
    if (fclose(word->out))
        base_fatal("out of memory; check ulimit -v");
    /* Lists end with a comma, and printed commands with a newline. */
    command_add_part(command, word->text, word->length - 1);
    free(word->text);
}

/* Every launcher takes ":" to start another program, so it travels inside a word for a shell. */
static void add_program(const struct oshrun_options *options, struct command *command)
{
    struct command program = {0};
    bool plain = true;
    for (char **argument = options->program; *argument; argument++) {
        command_add(&program, *argument);
        plain &= strcmp(*argument, ":") != 0;
    }
    if (plain) {
        for (size_t i = 0; i < program.count; i++)
            command_add(command, program.words[i]);
    } else {
        struct word script;
        command_add_words(command, "/bin/sh -c");
        fputs("PATH=$PATH:. exec ", begin_word(&script));
        command_print(&program, script.out);
        end_word(&script, command);
    }
    command_free(&program);
}

/* ---- Open MPI's mpirun and prterun ---- */

static const char *open_mpi_level(const struct oshrun_options *options, enum oshrun_level level)
{
    if (level == OSHRUN_PACKAGE && options->launcher == OSHRUN_PRTERUN)
        return "package";
    return oshrun_level_name(level);
}

static void add_open_mpi_mapping(const struct oshrun_options *options,
                                 const struct oshrun_hosts *hosts, struct command *command)
{
    /* PRRTE cannot map by node onto uneven hosts, but it can number their PEs that way. */
    bool rank_by_node = options->map_by == OSHRUN_NODE && !is_even(hosts);
    bool by_slot = options->map_by <= OSHRUN_SLOT || rank_by_node ||
                   (options->map_by == OSHRUN_CORE && !options->pes_per_part);
    const char *map = open_mpi_level(options, by_slot ? OSHRUN_SLOT : options->map_by);
    if (options->pes_per_part)
        map = base_reason("ppr:%d:%s", options->pes_per_part, map);
    if (options->cores_per_pe)
        map = base_reason("%s:PE=%d", map, options->cores_per_pe);
    /* It lets a host take more than its allocation; in a map by socket PRRTE then fills one host.
     */
    if (by_slot || options->map_by == OSHRUN_NODE)
        map = base_reason("%s:OVERSUBSCRIBE", map);
    command_add_words(command, base_reason("--map-by %s", map));
    if (rank_by_node)
        command_add_words(command, "--rank-by node");
}

static void add_open_mpi_options(const struct oshrun_options *options,
                                 const struct oshrun_hosts *hosts, const struct command *exports,
                                 struct command *command)
{
    bool prte = options->launcher == OSHRUN_PRTERUN;
    command_add(command, "--allow-run-as-root");
    if (options->pes)
        command_add_words(command, base_reason("-np %d", options->pes));
    if (hosts->count) { /* each host has just the slots that it is to fill */
        struct word list;
        begin_word(&list);
        for (int i = 0; i < hosts->count; i++)
            fprintf(list.out, "%s:%d,", hosts->at[i].name, hosts->at[i].pes);
        command_add(command, "--host");
        end_word(&list, command);
    }

    add_open_mpi_mapping(options, hosts, command);
    enum oshrun_level level = binding(options);
    command_add_words(command, base_reason("--bind-to %s%s", open_mpi_level(options, level),
                                           level == OSHRUN_NONE ? "" : ":overload-allowed"));
    if (options->report_bindings && level != OSHRUN_NONE)
        command_add_words(command, prte ? "--display bind" : "--report-bindings");
    if (options->tag_output)
        command_add_words(command, prte ? "--output tag" : "--tag-output");
    for (size_t i = 0; i < exports->count; i++) {
        command_add(command, "-x");
        command_add(command, exports->words[i]);
    }
}

/* ---- srun ---- */

/* Names the host of each PE in turn, which is how Slurm takes uneven counts. */
static void add_host_of_each_pe(const struct oshrun_hosts *hosts, bool in_turn, FILE *out)
{
    for (int round = 0, more = 1; more; round++) {
        more = 0;
        for (int i = 0; i < hosts->count; i++) {
            const struct oshrun_host *host = &hosts->at[i];
            for (int k = 0; k < (in_turn ? round < host->pes : host->pes); k++)
                fprintf(out, "%s,", host->name);
            more |= in_turn && round + 1 < host->pes;
        }
    }
}

static void add_srun_placement(const struct oshrun_options *options,
                               const struct oshrun_hosts *hosts, struct command *command)
{
    bool even = is_even(hosts), in_turn = options->map_by == OSHRUN_NODE;
    bool exact = !even && (!hosts->allocated || options->pes_per_host);
    int per_host = hosts->count && even ? hosts->at[0].pes : options->pes_per_host;

    if (hosts->count && (exact || !hosts->allocated)) {
        struct word list;
        fputs("--nodelist=", begin_word(&list));
        for (int i = 0; i < hosts->count && !exact; i++)
            fprintf(list.out, "%s,", hosts->at[i].name);
        if (exact)
            add_host_of_each_pe(hosts, in_turn, list.out);
        end_word(&list, command);
    }
    if (hosts->count && !exact)
        command_add(command, base_reason("--nodes=%d", hosts->count));
    if (per_host && !exact)
        command_add(command, base_reason("--ntasks-per-node=%d", per_host));
    command_add(command, exact     ? "--distribution=arbitrary"
                         : in_turn ? "--distribution=cyclic"
                                   : "--distribution=block");
    if (is_crowded(hosts) || !hosts->allocated)
        command_add(command, "--overcommit");
}

static void add_srun_options(const struct oshrun_options *options, const struct oshrun_hosts *hosts,
                             struct command *command)
{
    static const char *const bindings[] = {
        [OSHRUN_NONE] = "none",     [OSHRUN_HWTHREAD] = "threads", [OSHRUN_CORE] = "cores",
        [OSHRUN_L1CACHE] = "cores", [OSHRUN_L2CACHE] = "cores",    [OSHRUN_L3CACHE] = "ldoms",
        [OSHRUN_NUMA] = "ldoms",    [OSHRUN_PACKAGE] = "sockets",
    };
    command_add_words(command, "--mpi=pmix --kill-on-bad-exit=1 --export=ALL");
    if (options->pes)
        command_add_words(command, base_reason("-n %d", options->pes));
    add_srun_placement(options, hosts, command);
    if (options->cores_per_pe)
        command_add(command, base_reason("--cpus-per-task=%d", options->cores_per_pe));
    if (options->pes_per_part && options->map_by == OSHRUN_PACKAGE)
        command_add(command, base_reason("--ntasks-per-socket=%d", options->pes_per_part));
    command_add(command, base_reason("--cpu-bind=%s%s", options->report_bindings ? "verbose," : "",
                                     bindings[binding(options)]));
    if (options->tag_output)
        command_add(command, "--label");
}

void oshrun_launcher_command(const struct oshrun_options *options, const struct oshrun_hosts *hosts,
                             const struct command *exports, struct command *command)
{
    command_add(command, oshrun_launcher_name(options->launcher));
    if (options->launcher == OSHRUN_SRUN)
        add_srun_options(options, hosts, command);
    else
        add_open_mpi_options(options, hosts, exports, command);
    add_program(options, command);
}
