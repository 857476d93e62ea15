/* Carries the PEs' output to oshrun's own, in whole lines. It has its own thread, so that a slow
 * reader never delays a signal or a timeout. */
#ifndef OSHRUN_OUTPUT_H
#define OSHRUN_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

void oshrun_output_init(int pes, bool tagged);

/* Makes a PE's stdout and stderr, which the caller closes. Returns 0 or an errno. */
int oshrun_output_open(int pe, int streams[2]);

/* The same for a PE elsewhere, whose output arrives on these two. They are closed at their end. */
void oshrun_output_attach(int pe, const int streams[2]);

/* A pipe, or a pseudo-terminal if one is wanted and to be had. Returns false and errno. */
bool oshrun_output_channel(bool terminal, int ends[2]);

/* Returns a stream for oshrun's own lines while the job runs. */
FILE *oshrun_output_start(void);

/* Closes that stream. Once the PEs' streams have closed too and all is written,
 * oshrun_output_done() is true and the supervisor is woken. */
void oshrun_output_finish(void);
bool oshrun_output_done(void);

/* Whether output is waiting for whoever reads oshrun's. */
bool oshrun_output_busy(void);

/* The errno of a write that failed, or 0. */
int oshrun_output_error(void);

/* When done: ends a PE's unfinished line on stderr, before oshrun writes there. */
void oshrun_output_end_line(void);

#endif
