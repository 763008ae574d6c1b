/* Windows libraries, after Microsoft's "PE Format". */
#include <string.h>

#include "binary.h"

#define MOST_SECTIONS 96
#define MOST_IMPORTS 512
#define MOST_EXPORTS 65535
#define SECTION_SIZE 40
#define IMPORT_SIZE 20
#define PE32_PLUS 0x20B

typedef struct {
    fw_span file;
    size_t section_count;
    unsigned char sections[MOST_SECTIONS][SECTION_SIZE];
} image;

static bool section_content(const image *pe, size_t index, fw_span *content)
{
    const unsigned char *section = pe->sections[index];
    return fw_span_part(pe->file, fw_little_endian(section + 20, 4),
                        fw_little_endian(section + 16, 4), content);
}

/* From an address in the loaded library to the end of its section. */
static bool locate(const image *pe, uint64_t address, fw_span *rest)
{
    for (size_t i = 0; i < pe->section_count; i++) {
        uint64_t start = fw_little_endian(pe->sections[i] + 12, 4);
        fw_span content;
        if (section_content(pe, i, &content) && address >= start && address - start < content.size)
            return fw_span_part(content, address - start, content.size - (address - start), rest);
    }
    return false;
}

static bool read_at(const image *pe, uint64_t address, void *buffer, size_t size)
{
    fw_span rest;
    return locate(pe, address, &rest) && fw_span_read(rest, 0, buffer, size);
}

typedef struct {
    char text[256];
} name;

/* A longer name is cut. */
static bool read_name(const image *pe, const unsigned char *address, name *result)
{
    fw_span rest;
    *result = (name){{0}};
    return locate(pe, fw_little_endian(address, 4), &rest) &&
           fw_span_read(rest, 0, result->text,
                        rest.size < sizeof result->text ? rest.size : sizeof result->text - 1);
}

static bool read_imports(const image *pe, uint64_t address, fw_binary *binary)
{
    for (size_t i = 0; address && i < MOST_IMPORTS; i++) {
        unsigned char entry[IMPORT_SIZE];
        name library;
        if (!read_at(pe, address + i * sizeof entry, entry, sizeof entry))
            return false;
        if (!fw_little_endian(entry + 12, 4))
            break;
        if (!read_name(pe, entry + 12, &library))
            return false;
        fw_binary_note(&binary->needed, library.text);
    }
    return true;
}

static bool read_exports(const image *pe, uint64_t address, fw_binary *binary)
{
    unsigned char table[40] = {0};
    if (address && !read_at(pe, address, table, sizeof table))
        return false;
    for (size_t i = 0; i < fw_little_endian(table + 24, 4) && i < MOST_EXPORTS; i++) {
        unsigned char pointer[4];
        name symbol;
        if (!read_at(pe, fw_little_endian(table + 32, 4) + 4 * i, pointer, sizeof pointer) ||
            !read_name(pe, pointer, &symbol))
            return false;
        if (fw_starts_with(symbol.text, "PyInit_"))
            fw_binary_note(&binary->modules, symbol.text + strlen("PyInit_"));
    }
    return true;
}

static const char *cpu_name(uint64_t machine)
{
    switch (machine) {
    case 0x8664:
        return "x86_64";
    case 0xAA64:
        return "aarch64";
    case 0x14C:
        return "i686";
    default:
        return "other";
    }
}

static bool read_tables(image *pe, fw_binary *binary)
{
    unsigned char pointer[4];
    unsigned char header[26]; /* The signature, the COFF header, and the optional one's magic. */
    unsigned char tables[16]; /* Where the exports and the imports are. */
    if (!fw_span_read(pe->file, 0x3C, pointer, sizeof pointer))
        return false;
    uint64_t start = fw_little_endian(pointer, 4);
    if (!fw_span_read(pe->file, start, header, sizeof header) || memcmp(header, "PE\0", 4) != 0)
        return false;
    binary->cpu = cpu_name(fw_little_endian(header + 4, 2));
    pe->section_count = fw_little_endian(header + 6, 2);
    uint64_t optional = start + 24;
    uint64_t tables_at = optional + (fw_little_endian(header + 24, 2) == PE32_PLUS ? 112 : 96);
    return pe->section_count <= MOST_SECTIONS &&
           fw_span_read(pe->file, optional + fw_little_endian(header + 20, 2), pe->sections,
                        pe->section_count * SECTION_SIZE) &&
           fw_span_read(pe->file, tables_at, tables, sizeof tables) &&
           read_exports(pe, fw_little_endian(tables, 4), binary) &&
           read_imports(pe, fw_little_endian(tables + 8, 4), binary);
}

bool fw_pe_read(fw_span file, fw_binary *binary, fw_error *err)
{
    image pe = {.file = file};
    binary->windows = true;
    bool sound = read_tables(&pe, binary);
    for (size_t i = 0; sound && i < pe.section_count; i++) {
        fw_span content;
        sound = section_content(&pe, i, &content);
        /* A section's name is cut to eight bytes. */
        if (sound && memcmp(pe.sections[i], ".nv_fatb", 8) == 0 &&
            !fw_fatbin_read(content, binary, err))
            return false;
    }
    return sound || fw_fail(err, FW_ERROR_FAILED, "it is a damaged Windows library");
}
