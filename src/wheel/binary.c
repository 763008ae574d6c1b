#include "binary.h"

#include <stdlib.h>
#include <unistd.h>

#define LONGEST_LIST 512

void fw_binary_clear(fw_binary *binary)
{
    free(binary->path);
    fw_strings *lists[] = {&binary->needed,  &binary->runpaths,        &binary->versions,
                           &binary->modules, &binary->partial_targets, &binary->targets,
                           &binary->ptx};
    for (size_t i = 0; i < FW_COUNT(lists); i++)
        fw_strings_clear(lists[i]);
    *binary = (fw_binary){0};
}

bool fw_span_part(fw_span span, uint64_t offset, uint64_t size, fw_span *part)
{
    if (offset > span.size || size > span.size - offset)
        return false;
    *part = (fw_span){span.fd, span.offset + offset, size};
    return true;
}

bool fw_span_read(fw_span span, uint64_t offset, void *buffer, size_t size)
{
    fw_span part;
    return fw_span_part(span, offset, size, &part) &&
           pread(part.fd, buffer, size, (off_t)part.offset) == (ssize_t)size;
}

uint64_t fw_little_endian(const unsigned char *bytes, size_t size)
{
    uint64_t number = 0;
    while (size)
        number = number << 8 | bytes[--size];
    return number;
}

void fw_binary_note(fw_strings *list, const char *item)
{
    if (item && list->count < LONGEST_LIST && !fw_strings_contain(list, item))
        fw_strings_add(list, item);
}

void fw_binary_add_unit(fw_binary *binary, const fw_strings *targets)
{
    if (!targets->count)
        return;
    bool first = binary->targets.count == 0;
    FW_EACH (known, binary->targets)
        if (!fw_strings_contain(targets, *known))
            fw_binary_note(&binary->partial_targets, *known);
    FW_EACH (target, *targets) {
        if (!first && !fw_strings_contain(&binary->targets, *target))
            fw_binary_note(&binary->partial_targets, *target);
        fw_binary_note(&binary->targets, *target);
    }
}
