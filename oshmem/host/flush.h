#ifndef HOST_FLUSH_H
#define HOST_FLUSH_H

/* Writes out what every stream has buffered. fflush(NULL) would also wait for each stream that a
 * thread is reading, perhaps for ever. */
void host_flush_output(void);

#endif
