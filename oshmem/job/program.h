/* Makes the executable's global variables and constants symmetric. */
#ifndef JOB_PROGRAM_H
#define JOB_PROGRAM_H

/* The setting that leaves the global variables in private memory, or NULL. */
const char *job_program_forbidden(void);

/* Enters the executable's areas in the table of segments, and maps the neighbours' globals.
 * Collective over the host. Returns NULL, or this PE's reason to send globals through the SPML. */
const char *job_program_map(void);

/* Once the SPML is open. */
void job_program_expose(void);

/* On all PEs, when any had a reason. */
void job_program_unmap(const char *why);

#endif
