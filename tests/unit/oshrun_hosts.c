#include "tests/support/job.h"
#include "tools/oshrun/hosts.h"
#include "tools/oshrun/launcher.h"

/* "a:2 b:1" with each host's slots or PEs, or else the error. It frees the hosts. */
static const char *listed(struct oshrun_hosts *hosts, const char *why, bool pes)
{
    const char *all = "";
    for (int i = 0; i < hosts->count; i++)
        all = job_format("%s%s%s:%d", all, i ? " " : "", hosts->at[i].name,
                         pes ? hosts->at[i].pes : hosts->at[i].slots);
    oshrun_hosts_free(hosts);
    return why ? why : all;
}

static const char *from_bytes(const char *text, size_t bytes)
{
    struct oshrun_hosts hosts = {0};
    return listed(&hosts, oshrun_hosts_read_text(&hosts, text, bytes), false);
}

#define FILE_GIVES(text, expected) cr_expect_str_eq(from_bytes(text, sizeof(text) - 1), expected)

Test(oshrun_hostfile, reads_files_as_people_save_them)
{
    FILE_GIVES("a\nb:4\nc slots=3", "a:1 b:4 c:3");
    FILE_GIVES("a\nb\nA\na:2\n", "a:4 b:1");
    FILE_GIVES("# all\n\n  a:2 # first\n \t\n\tb\tslots=3\t\n#c\n", "a:2 b:3");
    FILE_GIVES("\xef\xbb\xbfn1 slots=2\r\n\r\nn2\r\n", "n1:2 n2:1");
    FILE_GIVES("a\rb\r", "a:1 b:1");
    FILE_GIVES("a Slots = 2 max_slots=8\nb max-slots=3\nc : 4", "a:2 b:3 c:4");
    FILE_GIVES("me@n-1.example.org:2\n10.0.0.7\n", "me@n-1.example.org:2 10.0.0.7:1");
}

Test(oshrun_hostfile, a_bad_line_gives_its_number)
{
    FILE_GIVES("a\r\n\r\nb slots=x\r\n",
               "line 3: slots must be a number from 1 to 16777216, not \"x\"");
    FILE_GIVES("a:0", "line 1: slots must be a number from 1 to 16777216, not \"0\"");
    FILE_GIVES("#\na b\n", "line 2: cannot read \"a b\"; write HOST, HOST:4 or HOST slots=4");
    FILE_GIVES("a:2 slots=3", "line 1: the slots are given twice");
    FILE_GIVES("a,b", "line 1: \"a,b\" is not a host name");
    FILE_GIVES("-v", "line 1: \"-v\" is not a host name");
    FILE_GIVES("a:16777216\nb", "line 2: there are more than 16777216 slots");
    FILE_GIVES("\xff\xfen\0\n\0", "line 1: it is UTF-16 or not text; save the file as UTF-8");
    FILE_GIVES("# none\n", "it names no host");
}

static const char *from_slurm(const char *nodes, const char *slots)
{
    struct oshrun_hosts hosts = {0};
    return listed(&hosts, oshrun_hosts_read_slurm(&hosts, nodes, slots), false);
}

Test(oshrun_allocation, expands_slurms_lists)
{
    cr_expect_str_eq(from_slurm("n[08-10,7],gpu", "4(x3),2,8"), "n08:4 n09:4 n10:4 n7:2 gpu:8");
    cr_expect_str_eq(from_slurm("r[1-2]n[0,5]-ib", ""), "r1n0-ib:1 r1n5-ib:1 r2n0-ib:1 r2n5-ib:1");
    cr_expect(strstr(from_slurm("n[1-2", ""), "brackets do not match"));
    cr_expect(strstr(from_slurm("n[3-1]", ""), "malformed"));
}

Test(oshrun_allocation, stops_at_the_limit_on_hosts)
{
    struct oshrun_hosts many = {0};
    const char *why = oshrun_hosts_read_slurm(&many, "n[1-999999999]", "");
    cr_expect(why && strstr(why, "more than 65536 hosts"));
    cr_expect_str_eq(many.at[many.count - 1].name, "n65536");
    oshrun_hosts_free(&many);
}

/* ---- From options and an allocation to placed hosts and a command ---- */

static struct oshrun_options options;
static struct oshrun_hosts hosts;
static struct command words;

static const char *place(const char *line, const char *const *allocation)
{
    clearenv();
    for (; allocation && *allocation; allocation++)
        putenv((char *)*allocation);
    oshrun_options_free(&options);
    oshrun_hosts_free(&hosts);
    command_free(&words);
    command_add_words(&words, line);
    cr_assert_null(oshrun_options_parse(&options, words.words));
    const char *why = oshrun_hosts_find(&hosts, &options);
    return why ? why : oshrun_hosts_place(&hosts, &options);
}

#define PLACES(line, allocation, expected) \
    cr_expect_str_eq(listed(&hosts, place(line " p", allocation), true), expected)

Test(oshrun_placement, follows_slots_counts_and_maps)
{
    PLACES("-H a:2,b:3", NULL, "a:2 b:3");
    PLACES("-H a -H b,a", NULL, "a:2 b:1");
    PLACES("-H a:4,b:4 -n 5", NULL, "a:4 b:1");
    PLACES("-H a:4,b:4 -n 3", NULL, "a:3");
    PLACES("-H a:1,b:4,c:4 -n 6 --map-by node", NULL, "a:1 b:3 c:2");
    PLACES("-H a,b -n 7", NULL, "a:4 b:3");
    PLACES("-H a,b,c -N 2", NULL, "a:2 b:2 c:2");
    PLACES("-H a,b,c -N 2 -n 3", NULL, "a:2 b:1");
    PLACES("-H a:8,b:8 --map-by slot:PE=4", NULL, "a:2 b:2");
    PLACES("-H a,b -N 2 -n 5", NULL, "5 PEs do not fit on 2 hosts at 2 a host");
    PLACES("-H ,", NULL, "--host \",\" names no host");
}

#define SLURM LIST("SLURM_JOB_ID=7", "SLURM_JOB_NODELIST=n[1-2]", "SLURM_TASKS_PER_NODE=128(x2)")

Test(oshrun_placement, spreads_over_an_allocation)
{
    const char *file = job_file("nodes", "a\na\na\nb\nb\nb\n");
    PLACES("", SLURM, "n1:128 n2:128");
    PLACES("-n 4", SLURM, "n1:2 n2:2");
    PLACES("-n 2 -H n2:2", SLURM, "n2:2");
    PLACES("-n 2", LIST(job_format("PBS_NODEFILE=%s", file)), "a:1 b:1");
    PLACES("-n 256", LIST(job_format("LSB_DJOB_HOSTFILE=%s", file)), "a:128 b:128");
    PLACES("", LIST("LSB_MCPU_HOSTS=a 4 b 2 "), "a:4 b:2");
    PLACES("", LIST("LSB_HOSTS=a a b"), "a:2 b:1");
    PLACES("-n 2", LIST("PBS_NODEFILE=/none"),
           "cannot read this job's allocation: hostfile /none: No such file or directory");
}

static const char *command_for(const char *line, const char *const *allocation)
{
    static char text[1024];
    cr_assert_null(place(line, allocation));
    char *path;
    options.dry_run = true;
    cr_assert_null(oshrun_launcher_find(&options, &path));
    free(path);

    struct command command = {0};
    oshrun_launcher_command(&options, &hosts, &options.variables, &command);
    FILE *out = fmemopen(text, sizeof text, "w");
    command_print(&command, out);
    fclose(out);
    command_free(&command);
    text[strlen(text) - 1] = '\0';
    return text;
}

#define SRUN "srun --mpi=pmix --kill-on-bad-exit=1 --export=ALL "

Test(oshrun_command, for_srun)
{
    cr_expect_str_eq(command_for("-np 256 ./p -v", SLURM),
                     SRUN "-n 256 --nodes=2 --ntasks-per-node=128 --distribution=block "
                          "--cpu-bind=none ./p -v");
    cr_expect_str_eq(command_for("-np 301 --map-by node --bind-to core --tag-output p", SLURM),
                     SRUN "-n 301 --nodes=2 --distribution=cyclic --overcommit --cpu-bind=cores "
                          "--label p");
    cr_expect_str_eq(command_for("-N 2 --map-by slot:PE=8 p", SLURM),
                     SRUN "-n 4 --nodes=2 --ntasks-per-node=2 --distribution=block "
                          "--cpus-per-task=8 --cpu-bind=cores p");
    cr_expect_str_eq(command_for("-H n1:2,n2:2 p", SLURM),
                     SRUN "-n 4 --nodelist=n1,n2 --nodes=2 --ntasks-per-node=2 "
                          "--distribution=block --overcommit --cpu-bind=none p");
    cr_expect_str_eq(command_for("-H n1:3,n2:1 --map-by node p", SLURM),
                     SRUN "-n 4 --nodelist=n1,n2,n1,n1 --distribution=arbitrary --overcommit "
                          "--cpu-bind=none p");
}

Test(oshrun_command, for_mpirun_and_prterun)
{
    cr_expect_str_eq(command_for("--launcher mpirun -H a,b -n 3 -x FOO --tag-output p it's", NULL),
                     "mpirun --allow-run-as-root -np 3 --host a:2,b:1 --map-by slot:OVERSUBSCRIBE "
                     "--bind-to none --tag-output -x FOO p 'it'\\''s'");
    cr_expect_str_eq(command_for("--launcher prterun -n 4 --map-by node --bind-to socket p", SLURM),
                     "prterun --allow-run-as-root -np 4 --host n1:2,n2:2 "
                     "--map-by node:OVERSUBSCRIBE --bind-to package:overload-allowed p");
}
