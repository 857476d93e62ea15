#ifndef BASE_VERSION_H
#define BASE_VERSION_H

/* The Makefile defines ISOMER_VERSION. */
#define BASE_VERSION_LINE "Isomer " ISOMER_VERSION " (OpenSHMEM 1.6)"

#endif
