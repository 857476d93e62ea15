#ifndef BASE_FLUSH_H
#define BASE_FLUSH_H

/* Writes out what every stream has buffered. fflush(NULL) would also wait for each stream that a
 * thread is reading, perhaps for ever. */
void base_flush_output(void);

#endif
