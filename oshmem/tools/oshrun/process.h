/* Starting other processes, hearing signals, and leaving no process behind. */
#ifndef OSHRUN_PROCESS_H
#define OSHRUN_PROCESS_H

#include <hwloc.h>
#include <sys/types.h>

#include "base/util.h"

#define OSHRUN_NEVER UINT64_MAX

/* Forks, and returns in the child, which runs the job. The process that the user started only
 * passes on signals and the status, so that someone is left to clean up when it is killed. */
void oshrun_become_supervisor(void);

struct oshrun_signal {
    int number;   /* 0 if none came, and SIGKILL if oshrun was killed */
    bool pass_on; /* false when the terminal has sent it to our children too */
};

/* Returns on a signal, when a child ends, after oshrun_wake(), or at the deadline. */
struct oshrun_signal oshrun_wait(uint64_t deadline_ns);

/* Any thread may call it. */
void oshrun_wake(void);

/* Raises the limit on open files, for oshrun alone. Returns NULL or a reason. */
const char *oshrun_reserve_descriptors(size_t count);

/* Looks on PATH for an executable that `accept`, if given, agrees to. The caller frees it. */
char *oshrun_find_on_path(const char *name, bool (*accept)(const char *path));

/* Looks on PATH and then in this folder, as mpirun does. On failure errno says why. */
char *oshrun_find_program(const char *name);

struct oshrun_child {
    const char *path;
    char **arguments, **environment;
    int streams[3];            /* its stdin, stdout and stderr */
    hwloc_const_cpuset_t cpus; /* NULL or empty leaves it unbound */
};

/* Returns the process id, or -1 and errno. */
pid_t oshrun_spawn(const struct oshrun_child *child);

/* The errno of an exec that failed in some child, or 0. */
int oshrun_exec_error(void);

/* waitpid for any child, which also removes what a killed one could not. */
pid_t oshrun_reap(int *how, int flags);

/* Kills and reaps every descendant that is left. */
void oshrun_sweep(void);

/* "SIGSEGV (Segmentation fault)". It lasts as long as a base_reason. */
const char *oshrun_signal_text(int number);

#endif
