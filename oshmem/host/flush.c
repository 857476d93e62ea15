#include "host/flush.h"

#include <stdio.h>
#include <stdio_ext.h>

/* glibc's list of open streams is part of its ABI, but no longer of its headers. */
/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*) */
extern FILE *_IO_list_all;
void _IO_list_lock(void);
void _IO_list_unlock(void);
/* NOLINTEND(*-reserved-identifier,cert-dcl*) */

void host_flush_output(void)
{
    _IO_list_lock();
    for (FILE *stream = _IO_list_all; stream; stream = stream->_chain)
        if (__fpending(stream))
            fflush(stream);
    _IO_list_unlock();
}
