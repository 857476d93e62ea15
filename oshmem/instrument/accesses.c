/* The calls that gcc and clang emit before each load and store under -fsanitize=thread. */
#include "instrument/instrument.h"

#define ACCESS(name, hook, bytes)                      \
    INSTRUMENT(void, __tsan_##name, void *address)     \
    {                                                  \
        INSTRUMENT_ACCESS(hook, address, bytes, NULL); \
    }

#define FORMS(prefix, bytes)                          \
    ACCESS(prefix##read##bytes, load, bytes)          \
    ACCESS(prefix##write##bytes, store, bytes)        \
    ACCESS(prefix##volatile_read##bytes, poll, bytes) \
    ACCESS(prefix##volatile_write##bytes, set_flag, bytes)
#define SIZE(bytes) FORMS(, bytes) FORMS(unaligned_, bytes)

SIZE(1)
SIZE(2)
SIZE(4)
SIZE(8)
SIZE(16)
ACCESS(vptr_read, load, sizeof(void *))

INSTRUMENT(void, __tsan_read_range, void *address, size_t bytes)
{
    INSTRUMENT_ACCESS(load, address, bytes, NULL);
}

INSTRUMENT(void, __tsan_write_range, void *address, size_t bytes)
{
    INSTRUMENT_ACCESS(store, address, bytes, NULL);
}

INSTRUMENT(void, __tsan_vptr_update, void **address, void *value)
{
    if (*address != value)
        INSTRUMENT_ACCESS(store, address, sizeof value, NULL);
}

INSTRUMENT(void, __tsan_func_entry, void *caller)
{
    (void)caller;
    if (BASE_UNLIKELY(!instrument_in_program))
        instrument_enter_program();
}

#define NOTHING(name)                     \
    INSTRUMENT(void, __tsan_##name, void) \
    {                                     \
    }
NOTHING(func_exit)
NOTHING(init)
NOTHING(ignore_thread_begin)
NOTHING(ignore_thread_end)
