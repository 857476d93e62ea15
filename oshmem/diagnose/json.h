/* Writes JSON as it goes. `key` is NULL inside an array, and for the outermost object.
 * The text is valid UTF-8 and holds no '<', so it can stand inside a page. */
#ifndef DIAGNOSE_JSON_H
#define DIAGNOSE_JSON_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct diagnose_json {
    FILE *out;
    int depth;
    bool needs_comma;
};

void diagnose_json_open(struct diagnose_json *json, const char *key, char bracket);
void diagnose_json_close(struct diagnose_json *json, char bracket);

void diagnose_json_string(struct diagnose_json *json, const char *key,
                          const char *text); /* NULL is null */
void diagnose_json_number(struct diagnose_json *json, const char *key,
                          double number); /* NAN is null */
void diagnose_json_bool(struct diagnose_json *json, const char *key, bool value);

/* Exact in any locale. The second is a whole array, on one line. */
void diagnose_json_count(struct diagnose_json *json, const char *key, uint64_t count);
void diagnose_json_counts(struct diagnose_json *json, const char *key, const uint64_t *counts,
                          size_t length);

#endif
