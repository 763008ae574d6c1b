/* What the tables of the facts and of projects hold: entries, and lists of words. */
#pragma once

#include "fawheel/base/json.h"

/* The project of a cell that names none, and the table of its versions in a facts file. */
#define FW_DEFAULT_PROJECT "flash-attn"

/* An entry, or the one that stands in for a version that has none. */
typedef struct {
    const json_t *entry;
    const char *name; /* The entry's own; NULL for rules that hold for every version. */
    bool exact;
} fw_table_entry;

/* Arrays of strings, of which NULL is an empty one. */
bool fw_list_has(const json_t *list, const char *word);
const char *fw_list_item(const json_t *list, size_t index);
void fw_list_append_to(const json_t *list, fw_strings *out);
/* "a, b, c", or "none". */
FW_MUST_USE char *fw_list_phrase(const json_t *list);
