/* CUDA fat binaries. NVIDIA does not document them; this layout is checked against cuobjdump. */
#include <stdio.h>

#include "binary.h"

#define MAGIC 0xBA55ED50
#define HEADER_SIZE 16
#define ENTRY_SIZE 48 /* What is read of an entry's header, which is longer. */
#define ALIGNMENT 8
#define KIND_PTX 1
#define KIND_MACHINE_CODE 2
#define FLAG_ARCH_SPECIFIC 0x100000
#define FLAG_FAMILY_SPECIFIC 0x200000

static bool read_entries(fw_span entries, fw_binary *binary)
{
    FW_AUTO_STRINGS fw_strings targets = {0};
    for (uint64_t at = 0; at < entries.size;) {
        unsigned char entry[ENTRY_SIZE];
        if (!fw_span_read(entries, at, entry, sizeof entry))
            return false;
        uint64_t kind = fw_little_endian(entry, 2);
        uint64_t header_size = fw_little_endian(entry + 4, 4);
        uint64_t flags = fw_little_endian(entry + 40, 8);
        fw_span code;
        if (header_size < sizeof entry ||
            !fw_span_part(entries, at + header_size, fw_little_endian(entry + 8, 8), &code))
            return false;
        char name[16];
        const char *family = flags & FLAG_FAMILY_SPECIFIC ? "f" : "";
        snprintf(name, sizeof name, "%u%s", (unsigned)fw_little_endian(entry + 28, 4),
                 flags & FLAG_ARCH_SPECIFIC ? "a" : family);
        if (kind == KIND_PTX || kind == KIND_MACHINE_CODE)
            fw_binary_note(kind == KIND_PTX ? &binary->ptx : &targets, name);
        at += header_size + code.size;
    }
    fw_binary_add_unit(binary, &targets);
    return true;
}

bool fw_fatbin_read(fw_span section, fw_binary *binary, fw_error *err)
{
    unsigned char header[HEADER_SIZE];
    for (uint64_t at = 0; fw_span_read(section, at, header, sizeof header);) {
        if (fw_little_endian(header, ALIGNMENT) == 0) { /* The linker's padding. */
            at += ALIGNMENT;
            continue;
        }
        uint64_t header_size = fw_little_endian(header + 6, 2);
        fw_span entries;
        if (fw_little_endian(header, 4) != MAGIC || header_size < sizeof header ||
            !fw_span_part(section, at + header_size, fw_little_endian(header + 8, 8), &entries) ||
            !read_entries(entries, binary))
            return fw_fail(err, FW_ERROR_FAILED, "its CUDA code is damaged");
        at = (at + header_size + entries.size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    }
    return true;
}
