/* Looking into a zstd stream. */
#ifndef FAWHEEL_ARCHIVE_ZSTD_H
#define FAWHEEL_ARCHIVE_ZSTD_H

#include <stddef.h>

/* Unpacks up to `capacity` bytes from the start of a stream, of which only a start need be given.
 * Returns their count, which is 0 for anything that is not zstd. */
size_t fw_zstd_start(const void *packed, size_t packed_size, void *out, size_t capacity);

#endif
