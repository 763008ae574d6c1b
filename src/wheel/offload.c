/* AMD's code: clang's offload bundles, one for each unit, plain or compressed. */
#include <string.h>

#include "binary.h"
#include "fawheel/archive/reader.h"

#define PLAIN_MAGIC "__CLANG_OFFLOAD_BUNDLE__"
#define COMPRESSED_MAGIC "CCOB"
#define METHOD_ZSTD 1
#define MAGIC_SIZE (sizeof PLAIN_MAGIC - 1)
#define ENTRY_SIZE 24
#define INDEX_SIZE 8192               /* Room for the names of a hundred targets. */
#define COMPRESSED_START (256 * 1024) /* zstd yields nothing before a whole block is there. */

/* Reads the list of entries at the start of a plain bundle, and gives the bundle's size or 0. */
static uint64_t read_index(const unsigned char *bytes, size_t length, fw_binary *binary)
{
    if (length < MAGIC_SIZE + 8 || memcmp(bytes, PLAIN_MAGIC, MAGIC_SIZE) != 0)
        return 0;
    FW_AUTO_STRINGS fw_strings targets = {0};
    uint64_t end = 0;
    size_t at = MAGIC_SIZE + 8;
    for (uint64_t left = fw_little_endian(bytes + MAGIC_SIZE, 8); left; left--) {
        if (length - at < ENTRY_SIZE)
            return 0;
        uint64_t offset = fw_little_endian(bytes + at, 8);
        uint64_t size = fw_little_endian(bytes + at + 8, 8);
        uint64_t name_size = fw_little_endian(bytes + at + 16, 8);
        at += ENTRY_SIZE;
        if (name_size > length - at || size > UINT64_MAX - offset)
            return 0;
        /* "hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-" */
        FW_AUTO_FREE char *name = fw_copy_n((const char *)bytes + at, name_size);
        name[strcspn(name, ":")] = '\0';
        fw_binary_note(&targets, size ? strstr(name, "gfx") : NULL);
        at += name_size;
        end = offset + size > end ? offset + size : end;
    }
    fw_binary_add_unit(binary, &targets);
    return end > at ? end : at;
}

static size_t at_most(uint64_t size, size_t limit)
{
    return size < limit ? (size_t)size : limit;
}

/* Versions 2 and 3 differ in the width of the sizes. Version 1 has no total to step over. */
static uint64_t read_compressed(fw_span rest, const unsigned char *header, fw_binary *binary)
{
    uint64_t version = fw_little_endian(header + 4, 2);
    size_t width = version == 2 ? 4 : 8;
    size_t header_size = 8 + 2 * width + 8;
    uint64_t size = fw_little_endian(header + 8, width);
    if (version < 2 || version > 3 || fw_little_endian(header + 6, 2) != METHOD_ZSTD ||
        size <= header_size)
        return 0;
    size_t packed_size = at_most(size - header_size, COMPRESSED_START);
    FW_AUTO_FREE unsigned char *packed = fw_alloc(packed_size);
    if (!fw_span_read(rest, header_size, packed, packed_size))
        return 0;
    unsigned char index[INDEX_SIZE];
    size_t length = fw_zstd_start(packed, packed_size, index, sizeof index);
    return read_index(index, length, binary) ? size : 0;
}

bool fw_offload_read(fw_span section, fw_binary *binary, fw_error *err)
{
    for (fw_span rest = section; rest.size;) {
        unsigned char bytes[INDEX_SIZE] = {0};
        size_t length = at_most(rest.size, sizeof bytes);
        uint64_t step = 0;
        if (fw_span_read(rest, 0, bytes, length)) {
            while (step < length && !bytes[step]) /* The linker's padding. */
                step++;
            if (!step && memcmp(bytes, COMPRESSED_MAGIC, strlen(COMPRESSED_MAGIC)) == 0)
                step = read_compressed(rest, bytes, binary);
            else if (!step)
                step = read_index(bytes, length, binary);
        }
        if (!step || !fw_span_part(rest, step, rest.size - step, &rest))
            return fw_fail(err, FW_ERROR_FAILED, "its AMD code is damaged, or in an unknown form");
    }
    return true;
}
