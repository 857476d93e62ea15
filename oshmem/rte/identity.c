/* A launcher names a PE in the environment, which every descendant inherits. That suits a wrapper's
 * child, which is the PE. So that a PE's own child is not taken for it, the PE adds a mark: the
 * name that it has taken, and its process id, which an exec keeps. */
#include "rte/identity.h"

#include <pmix.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/message.h"
#include "rte/rte.h"

#define MARK "ISOMER_PE"

/* It enters the environment while the library loads, and is filled in later, when other threads
 * could not bear a setenv. */
static char mark[sizeof MARK + PMIX_MAX_NSLEN + 32] = MARK "=";
static bool is_child_of_pe;
static pmix_nspace_t first_namespace;

static int number_in(const char *variable, int fallback)
{
    const char *text = getenv(variable);
    return text ? (int)strtol(text, NULL, 10) : fallback;
}

bool rte_launched(void)
{
    return !is_child_of_pe && getenv("PMIX_NAMESPACE");
}

int rte_expected_pe(void)
{
    static const char *const ranks[] = {"PMIX_RANK", "PMI_RANK", "SLURM_PROCID"};
    if (rte_job.n_pes)
        return rte_job.pe;
    for (size_t i = 0; !is_child_of_pe && i < BASE_COUNT(ranks); i++)
        if (getenv(ranks[i]))
            return number_in(ranks[i], 0);
    return 0;
}

/* Many jobs of one would each compute a wrong answer without a word. */
void rte_refuse_other_launchers(void)
{
    static const struct {
        const char *name;
        int most; /* in a job of one */
    } signs[] = {
        {"PMI_SIZE", 1},
        {"SLURM_STEP_NUM_TASKS", 1},
        {"OMPI_COMM_WORLD_SIZE", 1},
        {"MV2_COMM_WORLD_SIZE", 1},
        {"FLUX_JOB_SIZE", 1},
        {"JSM_NAMESPACE_SIZE", 1},
        {"PALS_LOCAL_SIZE", 1},
        {"MPI_LOCALNRANKS", 1},
        {"PMI_RANK", 0},
        {"PALS_RANKID", 0},
        {"ALPS_APP_PE", 0},
        {"MP_CHILD", 0},
        {"PMI_PORT", -1},
        {"PMI_ID", -1}, /* Hydra's -pmi-port gives no size */
    };
    for (size_t i = 0; !is_child_of_pe && i < BASE_COUNT(signs); i++)
        if (number_in(signs[i].name, signs[i].most) > signs[i].most)
            base_fatal("a launcher without PMIx started this process (%s=%s), and PMIx is needed; "
                       "use oshrun, Open MPI's mpirun or srun --mpi=pmix",
                       signs[i].name, getenv(signs[i].name));
}

/* Returns the length of the text, which the process id is to follow. */
static size_t write_name(char *text, size_t bytes)
{
    const char *job_name = getenv("PMIX_NAMESPACE");
    return (size_t)snprintf(text, bytes, "%.*s.%d:", PMIX_MAX_NSLEN, job_name ? job_name : "",
                            number_in("PMIX_RANK", 0));
}

/* Before the constructor that asks rte_launched. */
__attribute__((constructor(101))) static void read_identity(void)
{
    const char *job_name = getenv("PMIX_NAMESPACE"), *found = getenv(MARK);
    snprintf(first_namespace, sizeof first_namespace, "%s", job_name ? job_name : "");
    char name[sizeof mark];
    size_t length = write_name(name, sizeof name);
    is_child_of_pe =
        found && strncmp(found, name, length) == 0 && strtol(found + length, NULL, 10) != getpid();
    if (!is_child_of_pe)
        putenv(mark);
}

void rte_take_identity(const char *job_name)
{
    /* Under a launcher unknown to it, Open MPI 4 starts a job of one and moves PMIx there. */
    if (*first_namespace && strncmp(job_name, first_namespace, PMIX_MAX_NSLEN) != 0)
        base_fatal("MPI_Init did not know the launcher, and made this process a job of one; use "
                   "oshrun, or the mpirun that came with the MPI");
    size_t used = sizeof MARK;
    used += write_name(mark + used, sizeof mark - used);
    snprintf(mark + used, sizeof mark - used, "%d", getpid());
}
