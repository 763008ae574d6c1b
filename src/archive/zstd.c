#include "fawheel/archive/zstd.h"

#include <archive.h>
#include <stdlib.h>

size_t fw_zstd_start(const void *packed, size_t packed_size, void *out, size_t capacity)
{
    struct archive *handle = archive_read_new();
    if (!handle)
        abort();
    archive_read_support_filter_zstd(handle);
    archive_read_support_format_raw(handle);
    struct archive_entry *entry;
    la_ssize_t length = 0;
    if (archive_read_open_memory(handle, packed, packed_size) == ARCHIVE_OK &&
        archive_filter_code(handle, 0) == ARCHIVE_FILTER_ZSTD &&
        archive_read_next_header(handle, &entry) == ARCHIVE_OK)
        length = archive_read_data(handle, out, capacity);
    archive_read_free(handle);
    return length > 0 ? (size_t)length : 0;
}
