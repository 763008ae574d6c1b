/* What a compiled library says about itself. The readers trust nothing in the file. */
#pragma once

#include <stdint.h>

#include "fawheel/base/error.h"
#include "fawheel/base/text.h"

/* All zeroes is empty. Lists hold each item once. */
typedef struct {
    char *path; /* In the wheel. */
    bool windows;
    const char *cpu; /* "x86_64", "aarch64", "i686" or "other". */
    fw_strings needed;
    fw_strings runpaths;
    fw_strings versions; /* Needed of the system's runtime: "GLIBC_2.14", "CXXABI_1.3.9". */
    fw_strings modules;  /* For each PyInit_NAME that it exports, NAME. */
    const char *cxx_abi; /* By the strings in the symbols that it imports; NULL if none shows. */

    fw_strings targets;         /* GPU machine code, in any unit. */
    fw_strings partial_targets; /* Those of them that some unit with machine code lacks. */
    fw_strings ptx;
} fw_binary;

/* A range of an open file. */
typedef struct {
    int fd;
    uint64_t offset;
    uint64_t size;
} fw_span;

/* Each adds to `binary`, and fails if the file is damaged. */
FW_MUST_USE bool fw_elf_read(fw_span file, fw_binary *binary, fw_error *err);
FW_MUST_USE bool fw_pe_read(fw_span file, fw_binary *binary, fw_error *err);
FW_MUST_USE bool fw_fatbin_read(fw_span section, fw_binary *binary, fw_error *err);
FW_MUST_USE bool fw_offload_read(fw_span section, fw_binary *binary, fw_error *err);

void fw_binary_clear(fw_binary *binary);

/* For the readers. */

/* The part of `span` at `offset`; false if it does not lie within. */
FW_MUST_USE bool fw_span_part(fw_span span, uint64_t offset, uint64_t size, fw_span *part);
FW_MUST_USE bool fw_span_read(fw_span span, uint64_t offset, void *buffer, size_t size);
/* The little-endian number of `size` bytes. */
uint64_t fw_little_endian(const unsigned char *bytes, size_t size);
/* Adds a copy unless the list has it, or is longer than any real one. */
void fw_binary_note(fw_strings *list, const char *item);
/* Counts one compiled unit that has machine code for these GPU targets. */
void fw_binary_add_unit(fw_binary *binary, const fw_strings *targets);
