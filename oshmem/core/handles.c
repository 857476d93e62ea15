#include "core/handles.h"

#define INDEX_MASK (((uintptr_t)1 << CORE_HANDLE_INDEX_BITS) - 1)

static struct core_handle *entry_at(const struct core_handles *handles, size_t index)
{
    return (void *)((char *)handles->entries + index * handles->entry_bytes);
}

void *core_handle_take(struct core_handles *handles)
{
    pthread_mutex_lock(&handles->lock);
    unsigned index = handles->first_free;
    if (index)
        handles->first_free = entry_at(handles, index)->next_free;
    else if (handles->reserved + handles->used < handles->capacity)
        index = handles->reserved + handles->used++;
    if (index)
        entry_at(handles, index)->value = ++handles->serial << CORE_HANDLE_INDEX_BITS | index;
    pthread_mutex_unlock(&handles->lock);
    return index ? entry_at(handles, index) : NULL;
}

void core_handle_release(struct core_handles *handles, struct core_handle *entry)
{
    pthread_mutex_lock(&handles->lock);
    unsigned index = (unsigned)(atomic_exchange(&entry->value, 0) & INDEX_MASK);
    if (index >= handles->reserved) {
        entry->next_free = handles->first_free;
        handles->first_free = index;
    }
    pthread_mutex_unlock(&handles->lock);
}

void *core_handle_at(struct core_handles *handles, unsigned index)
{
    struct core_handle *entry = entry_at(handles, index);
    return entry->value ? entry : NULL;
}

unsigned core_handles_end(struct core_handles *handles)
{
    pthread_mutex_lock(&handles->lock);
    unsigned end = handles->reserved + handles->used;
    pthread_mutex_unlock(&handles->lock);
    return end;
}

bool core_handle_was_issued(struct core_handles *handles, uintptr_t value)
{
    uintptr_t serial = value >> CORE_HANDLE_INDEX_BITS, index = value & INDEX_MASK;
    pthread_mutex_lock(&handles->lock);
    bool issued = serial && serial <= handles->serial && index >= handles->reserved &&
                  index < handles->reserved + handles->used;
    pthread_mutex_unlock(&handles->lock);
    return issued;
}
