/* Receives the loads, stores and thread synchronisation of a program built with oshcc --check. */
#ifndef DIAGNOSE_RACES_PROGRAM_H
#define DIAGNOSE_RACES_PROGRAM_H

/* Does nothing for any other program. It lasts until the process ends. */
void races_program_start(void);

#endif
