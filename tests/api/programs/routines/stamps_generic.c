#define SPELLING "generic"
#define ROUTINE(name, suffix, ...) shmem##suffix(__VA_ARGS__)
#include "stamps.h"

STAMP(ISOMER_SHORTS, WAIT_MANY)
