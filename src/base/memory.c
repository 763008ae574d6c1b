#include "fawheel/base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *or_abort(void *memory)
{
    if (!memory) {
        fputs("fawheel: out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *fw_alloc(size_t size)
{
    return or_abort(calloc(1, size ? size : 1));
}

void *fw_realloc(void *memory, size_t size)
{
    return or_abort(realloc(memory, size ? size : 1));
}

void *fw_grow(void *items, size_t count, size_t size)
{
    /* The capacity is always the next power of two, so it need not be stored. */
    if ((count & (count - 1)) == 0)
        items = fw_realloc(items, (count ? 2 * count : 1) * size);
    memset((char *)items + count * size, 0, size);
    return items;
}

void fw_free_pointer(void *address_of_pointer)
{
    free(fw_steal_pointer(address_of_pointer));
}

void *fw_steal_pointer(void *address_of_pointer)
{
    void *pointer;
    void *const none = NULL;
    memcpy(&pointer, address_of_pointer, sizeof pointer);
    memcpy(address_of_pointer, &none, sizeof none);
    return pointer;
}
