/* The status page: what each PE of one host is doing, shared by those PEs and by oshrun.
 * oshrun makes it when it starts the PEs itself. Under another launcher the host's first PE does.
 */
#ifndef BASE_STATUS_H
#define BASE_STATUS_H

#include <stdatomic.h>
#include <stdio.h>

#include "base/memfile.h"
#include "base/util.h"

/* oshrun passes its page in this variable, as base_status_name() writes it. Slot i is PE i. */
#define BASE_STATUS_VARIABLE "ISOMER_STATUS_PAGE"

enum { BASE_EXIT_TIMEOUT = 110 };

enum base_pe_state {
    BASE_PE_STARTING, /* has not called shmem_init */
    BASE_PE_JOINING,  /* in the first shmem_init */
    BASE_PE_RUNNING,
    BASE_PE_FINALIZING, /* in the last shmem_finalize */
    BASE_PE_RETURNING,  /* is exiting without shmem_finalize, and waits for the others */
    BASE_PE_FINALIZED,  /* from here on, its exit concerns no other PE */
    BASE_PE_GONE,       /* its process has ended; oshrun writes this */
};

struct base_status_slot {
    _Alignas(BASE_CACHE_LINE) atomic_int state;
    atomic_int pe;
    atomic_uint version;    /* odd while `doing` is being written */
    atomic_char doing[244]; /* "in shmem_barrier_all", or empty outside a long wait */
};

struct base_status {
    uint32_t magic;
    int count;
    /* Both are a PE's number plus 1, or 0, and the first to write wins. */
    atomic_int reporter;    /* prints the job's fatal error, so no one else need explain its end */
    atomic_int exiter;      /* called shmem_global_exit; waiting PEs see that, flush and exit */
    atomic_int exit_status; /* the exiter's; valid once `exiting` is set */
    atomic_bool exiting;
    struct base_status_slot slots[];
};

/* These return NULL or a reason. A new page has slot i given to PE i. */
const char *base_status_create(int count, struct base_memfile *file, struct base_status **page);
const char *base_status_open(const char *name, struct base_status **page);

/* The name for base_status_open. It lasts as long as a base_reason. */
const char *base_status_name(const struct base_memfile *file, int count);

void base_status_write(struct base_status_slot *slot, const char *doing);

/* Prints a line for each group of PEs that do the same: "PEs 0, 2-7: in shmem_barrier_all". */
void base_status_report(struct base_status *page, FILE *out);

#endif
