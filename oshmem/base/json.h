/* Writes JSON as it goes. `key` is NULL inside an array, and for the outermost object.
 * The text is valid UTF-8 and holds no '<', so it can stand inside a page. */
#ifndef BASE_JSON_H
#define BASE_JSON_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct base_json {
    FILE *out;
    int depth;
    bool needs_comma;
};

void base_json_open(struct base_json *json, const char *key, char bracket);
void base_json_close(struct base_json *json, char bracket);

void base_json_string(struct base_json *json, const char *key, const char *text); /* NULL is null */
void base_json_number(struct base_json *json, const char *key, double number);    /* NAN is null */
void base_json_bool(struct base_json *json, const char *key, bool value);

/* Exact in any locale. The second is a whole array, on one line. */
void base_json_count(struct base_json *json, const char *key, uint64_t count);
void base_json_counts(struct base_json *json, const char *key, const uint64_t *counts,
                      size_t length);

#endif
