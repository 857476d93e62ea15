/* Programs with one race each, for three PEs. With `repaired` set they have none.
 *
 * ../races.c reads these files. It expects one report for each case, which names the lines that end
 * in RACE and contains the case's text. A CALLS_CASE needs no oshcc --check. */
#ifndef TESTS_FAULTS_RACES_CASES_H
#define TESTS_FAULTS_RACES_CASES_H

#include <shmemx.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

extern int me;
extern bool repaired;

void add_case(const char *name, void (*run)(void));
void keep(long value); /* so that a load is made */

#ifdef __cplusplus
}
#endif

#define CASE(name, text)                                      \
    static void name(void);                                   \
    __attribute__((constructor)) static void add_##name(void) \
    {                                                         \
        add_case(#name, name);                                \
    }                                                         \
    static void name(void)
#define CALLS_CASE CASE

/* Four words are too many to be taken for a flag. */
enum { N = 4 };
static const long values[N] = {1, 2, 3, 4};

#endif
