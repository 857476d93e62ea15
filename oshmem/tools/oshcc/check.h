/* The flags of oshcc --check: the compiler's instrumentation for ThreadSanitizer, with
 * libshmem_check in the place of its library. */
#ifndef OSHCC_CHECK_H
#define OSHCC_CHECK_H

#include "tools/command.h"

/* Both go before the user's arguments. `compiler` is a command, which is run to learn its kind. */
void oshcc_check_compile(struct command *command, const char *compiler, bool links);
void oshcc_check_link(struct command *command);

/* These overrule the user's. */
void oshcc_check_compile_last(struct command *command);

#endif
