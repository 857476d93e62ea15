/* Prints a race, once for each pair of lines on a host. */
#ifndef DIAGNOSE_RACES_REPORT_H
#define DIAGNOSE_RACES_REPORT_H

#include "diagnose/races/access.h"

void races_report(const struct races_thread *thread, int home, uint64_t position,
                  const struct races_access *earlier, const struct races_use *use);

#endif
