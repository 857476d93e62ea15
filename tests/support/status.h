/* What the kernel says of this process. */
#ifndef TESTS_SUPPORT_STATUS_H
#define TESTS_SUPPORT_STATUS_H

#include "tests/support/check.h"

/* The number after a label of /proc/self/status, such as "RssAnon:". Sizes are in KiB. */
static inline long status_number(const char *label)
{
    char line[256];
    long number = -1;
    FILE *status = fopen("/proc/self/status", "r");
    CHECK(status);
    while (fgets(line, sizeof line, status))
        if (strncmp(line, label, strlen(label)) == 0)
            number = strtol(line + strlen(label), NULL, 10);
    fclose(status);
    CHECK_THAT(number >= 0, "/proc/self/status lacks %s", label);
    return number;
}

#endif
