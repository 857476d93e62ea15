/* The routines of wrapped.h, as the program calls them. */
#include <string.h>

#include "instrument/instrument.h"

#define READS(name, address, bytes) INSTRUMENT_ACCESS(load, address, bytes, #name)
#define WRITES(name, address, bytes) INSTRUMENT_ACCESS(store, address, bytes, #name)

/* clang 15 and later call the __tsan_ forms. */
#define COPY(prefix, name)                                                         \
    INSTRUMENT(void *, prefix##name, void *dest, const void *source, size_t bytes) \
    {                                                                              \
        READS(name, source, bytes);                                                \
        WRITES(name, dest, bytes);                                                 \
        return name(dest, source, bytes);                                          \
    }
COPY(__wrap_, memcpy)
COPY(__tsan_, memcpy)
COPY(__wrap_, memmove)
COPY(__tsan_, memmove)
COPY(__wrap_, mempcpy)

#define FILL(prefix)                                                        \
    INSTRUMENT(void *, prefix##memset, void *dest, int value, size_t bytes) \
    {                                                                       \
        WRITES(memset, dest, bytes);                                        \
        return memset(dest, value, bytes);                                  \
    }
FILL(__wrap_)
FILL(__tsan_)

INSTRUMENT(void, __wrap_bzero, void *dest, size_t bytes)
{
    WRITES(bzero, dest, bytes);
    memset(dest, 0, bytes);
}

#define COMPARE(name)                                                                 \
    INSTRUMENT(int, __wrap_##name, const void *left, const void *right, size_t bytes) \
    {                                                                                 \
        READS(name, left, bytes);                                                     \
        READS(name, right, bytes);                                                    \
        return memcmp(left, right, bytes);                                            \
    }
COMPARE(memcmp)
COMPARE(bcmp)

INSTRUMENT(size_t, __wrap_strlen, const char *text)
{
    size_t length = strlen(text);
    READS(strlen, text, length + 1);
    return length;
}

/* Each copies `source` to `at`, and returns `result`. */
#define COPY_STRING(name, at, result)                                 \
    INSTRUMENT(char *, __wrap_##name, char *dest, const char *source) \
    {                                                                 \
        size_t length = strlen(source);                               \
        READS(name, source, length + 1);                              \
        WRITES(name, at, length + 1);                                 \
        memcpy(at, source, length + 1);                               \
        return result;                                                \
    }
COPY_STRING(strcpy, dest, dest)
COPY_STRING(stpcpy, dest, dest + length)
COPY_STRING(strcat, dest + strlen(dest), dest)

INSTRUMENT(char *, __wrap_strncpy, char *dest, const char *source, size_t bytes)
{
    READS(strncpy, source, BASE_MIN(strnlen(source, bytes) + 1, bytes));
    WRITES(strncpy, dest, bytes);
    return strncpy(dest, source, bytes);
}

/* How much of two strings decides their order. */
static size_t compared(const char *left, const char *right, size_t most)
{
    size_t same = 0;
    while (same < most && left[same] && left[same] == right[same])
        same++;
    return same < most ? same + 1 : most;
}

INSTRUMENT(int, __wrap_strcmp, const char *left, const char *right)
{
    READS(strcmp, left, compared(left, right, SIZE_MAX));
    READS(strcmp, right, compared(left, right, SIZE_MAX));
    return strcmp(left, right);
}

INSTRUMENT(int, __wrap_strncmp, const char *left, const char *right, size_t most)
{
    READS(strncmp, left, compared(left, right, most));
    READS(strncmp, right, compared(left, right, most));
    return strncmp(left, right, most);
}
