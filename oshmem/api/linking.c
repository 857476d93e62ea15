/* The function that only Isomer has. isomer/linking.h says why programs call it. */
#include <shmem.h>

void isomer_header_needs_isomer_library(void)
{
}
