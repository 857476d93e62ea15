/* Checks for the PE programs, in C and C++. A failed check names its PE, line and values, and ends
 * the job. A program with many cases lists them once:
 *
 *     int main(int argc, char **argv)
 *     {
 *         shmem_init();
 *         RUN_CASES(argc, argv, CASE(put_arrives), CASE(get_returns_data));
 *         shmem_finalize();
 *     }
 *
 * That runs the cases whose names hold one of the arguments, or all of them, between barriers. PE 0
 * prints each name as it starts, so the last line of a job that hung names the case. */
#ifndef TESTS_SUPPORT_CHECK_H
#define TESTS_SUPPORT_CHECK_H

#include <shmem.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

#define CHECK(condition) CHECK_THAT(condition, "%s", #condition)
#define CHECK_THAT(condition, ...) ((condition) ? (void)0 : FAIL(__VA_ARGS__))
#define FAIL(...) check_fail(__FILE__, __LINE__, __func__, __VA_ARGS__)
/* For integers and real numbers. */
#define CHECK_EQ(actual, expected)                                            \
    check_equal(__FILE__, __LINE__, __func__, #actual, (long double)(actual), \
                (long double)(expected))

#define CASE(function)      \
    {                       \
#function, function \
    }
#define RUN_CASES(argc, argv, ...)                              \
    do {                                                        \
        static const struct check_case cases[] = {__VA_ARGS__}; \
        check_run(argc, argv, cases, COUNT(cases));             \
    } while (0)

struct check_case {
    const char *name;
    void (*run)(void);
};

__attribute__((noreturn, format(printf, 4, 5))) static inline void
check_fail(const char *file, int line, const char *function, const char *format, ...)
{
    char text[512];
    int initialized = 0;
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    shmem_query_initialized(&initialized);
    fprintf(stderr, "FAILED on PE %d: %s:%d: %s: %s\n", initialized ? shmem_my_pe() : -1, file,
            line, function, text);
    if (initialized)
        shmem_global_exit(1);
    exit(1);
}

static inline void check_equal(const char *file, int line, const char *function, const char *what,
                               long double actual, long double expected)
{
    if (actual != expected)
        check_fail(file, line, function, "%s is %.20Lg, not %.20Lg", what, actual, expected);
}

static inline void check_run(int argc, char **argv, const struct check_case *cases, size_t count)
{
    int ran = 0;
    for (size_t i = 0; i < count; i++) {
        int wanted = argc < 2;
        for (int arg = 1; arg < argc; arg++)
            wanted |= strstr(cases[i].name, argv[arg]) != NULL;
        if (!wanted)
            continue;
        if (shmem_my_pe() == 0) {
            puts(cases[i].name);
            fflush(stdout);
        }
        shmem_barrier_all();
        cases[i].run();
        shmem_barrier_all();
        ran++;
    }
    CHECK_THAT(ran > 0, "no case has such a name");
}

#endif
