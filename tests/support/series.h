/* Arrays of consecutive longs. */
#ifndef TESTS_SERIES_H
#define TESTS_SERIES_H

#include "tests/support/check.h"

static inline void fill(long *array, size_t count, long first)
{
    for (size_t i = 0; i < count; i++)
        array[i] = first + (long)i;
}

static inline void check_filled(const long *array, size_t count, long first)
{
    for (size_t i = 0; i < count; i++)
        CHECK_THAT(array[i] == first + (long)i, "element %zu of %zu is %ld, not %ld", i, count,
                   array[i], first + (long)i);
}

#endif
