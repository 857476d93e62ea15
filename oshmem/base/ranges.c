#include "base/ranges.h"

#include <stdio.h>

#include "base/util.h"

char *base_ranges_text(const int *numbers, int count)
{
    char *text = base_calloc((size_t)count + 1, sizeof ", -2147483648"), *end = text;
    for (int first = 0, last; first < count; first = last + 1) {
        for (last = first; last + 1 < count && numbers[last + 1] == numbers[last] + 1;)
            last++;
        end += sprintf(end, "%s%d", first ? ", " : "", numbers[first]);
        if (last > first)
            end += sprintf(end, "-%d", numbers[last]);
    }
    return text;
}
