/* Writes JSON as it goes. `key` is NULL inside an array, and for the outermost object. */
#ifndef INFO_JSON_H
#define INFO_JSON_H

#include <stdbool.h>
#include <stdio.h>

struct json {
    FILE *out;
    int depth;
    bool needs_comma;
};

void json_open(struct json *json, const char *key, char bracket);
void json_close(struct json *json, char bracket);

void json_string(struct json *json, const char *key, const char *text); /* NULL is null */
void json_number(struct json *json, const char *key, double number);    /* NAN is null */
void json_bool(struct json *json, const char *key, bool value);

#endif
