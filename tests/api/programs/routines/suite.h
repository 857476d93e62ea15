/* One program that calls every family of routines, so that a configuration costs one launch. Its
 * arguments pick cases by name. */
#ifndef TESTS_API_SUITE_H
#define TESTS_API_SUITE_H

#include <stdbool.h>

#include "tests/support/check.h"

/* The linker gathers the entries of a list from all the files. */
#define LIST_ENTRY(list, Type, name) \
    static const Type *const name##_entry __attribute__((used, section(#list))) = &name

#define TEST_CASE(name)                                         \
    static void name(void);                                     \
    static const struct check_case name##_case = {#name, name}; \
    LIST_ENTRY(case_list, struct check_case, name##_case);      \
    static void name(void)

extern int me, npes, left, right; /* left and right are the neighbours in a ring */

/* Symmetric memory of both kinds, for any case to use. */
enum { HEAP, GLOBALS, MEMORIES, ARENA_BYTES = 8 << 20 };
extern char *arena[MEMORIES];

/* A well-mixed value that every PE can work out. */
long pattern(long a, long b, long c);

/* The world in reverse order. */
extern shmem_team_t reversed_team;

#endif
