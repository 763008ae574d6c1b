/* Versions of projects, Python, torch and the toolkits, and ranges of them. */
#pragma once

#include <stdbool.h>

#include "fawheel/base/memory.h"

typedef struct {
    int parts[4];     /* Major, minor, patch, and N + 1 for ".postN"; 0 where not given. */
    int count;        /* How many were given. 0 means that the text was no version. */
    const char *rest; /* What follows in the text: "", "t", ".dev20250909". */
} fw_version;

/* Borrows `text`. */
fw_version fw_version_parse(const char *text);

/* Like strcmp(), over the first `parts` numbers. */
int fw_version_compare(fw_version a, fw_version b, int parts);
/* Like strcmp(), over all the numbers of two texts. */
int fw_version_order(const char *a, const char *b);

/* "12.8" for "12.8.1". */
FW_MUST_USE char *fw_minor_version(const char *version);

/* A range is comparisons with commas between: ">=2.6,<2.9", "!=12.8", or just "2.8". Each looks
 * at as many numbers as it has, so "2.8" and "<=2.8" both hold for 2.8.3. */
bool fw_range_valid(const char *range);
bool fw_range_holds(const char *range, const char *version);
