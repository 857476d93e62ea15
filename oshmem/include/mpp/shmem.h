/* The place where old programs look. */
#include "../shmem.h"
