/* The place where old programs look. */
#include "../shmemx.h"
