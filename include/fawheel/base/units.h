/* Sizes, durations and counts, as people type and read them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define FW_MIB (INT64_C(1) << 20)
#define FW_GIB (INT64_C(1) << 30)

/* Returned by value, so that `fw_size_label(n).text` can be a printf argument. */
typedef struct {
    char text[32];
} fw_label;

/* "16G", "1.5 GiB", "512m" or plain bytes; every unit is a power of 1024. */
bool fw_parse_size(const char *text, int64_t *bytes);
/* "5h30m", "90m", "45s", "2d". A number without a unit is refused. */
bool fw_parse_duration(const char *text, int64_t *seconds);
/* A whole decimal number within [least, most] and nothing else. */
bool fw_parse_integer(const char *text, int64_t least, int64_t most, int64_t *value);

fw_label fw_size_label(int64_t bytes);      /* "1.5 GiB" */
fw_label fw_duration_label(double seconds); /* "45s", "3m05s", "2h10m" */

/* The ending of a noun after this number: "s", or nothing for 1. */
const char *fw_plural(uint64_t count);
