/* The things that oshmem_info shows. Each is written as JSON, or as text when `json` is NULL. */
#ifndef INFO_VIEWS_H
#define INFO_VIEWS_H

#include "diagnose/json.h"

typedef void info_view(FILE *out, struct diagnose_json *json);

info_view info_version, info_settings, info_devices;
info_view info_selected, info_components; /* in a running job */

#endif
