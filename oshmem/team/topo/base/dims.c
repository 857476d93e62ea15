/* Choosing a grid's dimensions: the largest as small as it can be, then the next, and so on. */
#include "base/message.h"
#include "team/topo/topo.h"

enum {
    MAX_DIVISORS = 1600, /* of any int: 2,095,133,040 has that many */
    MAX_FACTORS = 31,    /* an int has fewer above 1 */
};

struct divisors {
    int count, ascending[MAX_DIVISORS];
};

static void list_divisors(int number, struct divisors *divisors)
{
    int count = 0;
    for (int d = 1; d <= number / d; d++)
        if (number % d == 0)
            divisors->ascending[count++] = d;
    for (int i = count - 1; i >= 0; i--)
        if (number / divisors->ascending[i] != divisors->ascending[i])
            divisors->ascending[count++] = number / divisors->ascending[i];
    divisors->count = count;
}

/* Whether `count` factors of at most `factor` can multiply to `number`. */
static bool can_reach(int factor, int count, int number)
{
    int64_t product = 1;
    while (count-- > 0 && product < number)
        product *= factor;
    return product >= number;
}

/* Fills `factors` with `count` of them, in descending order and none above `limit`. */
static bool factorise(const struct divisors *divisors, int number, int count, int limit,
                      int *factors)
{
    if (count == 0)
        return number == 1;
    for (int i = 0; i < divisors->count && divisors->ascending[i] <= limit; i++) {
        int factor = divisors->ascending[i];
        *factors = factor;
        if (number % factor == 0 && can_reach(factor, count, number) &&
            factorise(divisors, number / factor, count - 1, factor, factors + 1))
            return true;
    }
    return false;
}

const char *topo_dims_create(int nodes, int ndims, int *dims)
{
    if (nodes < 1 || ndims < 0)
        return base_reason("there is no grid of %d PEs in %d dimensions", nodes, ndims);
    if (ndims > 0 && !dims)
        return "dims is NULL";
    int left = nodes, open = 0;
    for (int d = 0; d < ndims; d++) {
        if (dims[d] < 0 || (dims[d] > 0 && left % dims[d] != 0))
            return base_reason("with dims[%d] = %d, no grid has %d PEs", d, dims[d], nodes);
        left /= BASE_MAX(dims[d], 1);
        open += dims[d] == 0;
    }

    struct divisors divisors;
    list_divisors(left, &divisors);
    int factors[MAX_FACTORS] = {0}, count = BASE_MIN(open, MAX_FACTORS);
    if (!factorise(&divisors, left, count, left, factors))
        return base_reason("the dimensions multiply to %d, not %d", nodes / left, nodes);
    for (int d = 0, next = 0; d < ndims; d++)
        if (dims[d] == 0)
            dims[d] = next < count ? factors[next++] : 1;
    return NULL;
}
