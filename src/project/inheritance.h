/* How a file extends a table, and a version takes after the one before it. */
#pragma once

#include "fawheel/project/tables.h"

/* Objects merge, null removes, and anything else replaces. A rule with a condition is replaced
 * whole, as half of an old one would make no sense. */
void fw_table_extend(json_t *base, json_t *changes);
/* Fills in the entry `name` from `parent`, but for the fields in `own`. Both may be NULL. */
void fw_table_inherit(json_t *table, const char *name, const json_t *parent,
                      const char *const *own);

/* Oldest first. */
void fw_table_list_names(json_t *table, fw_strings *names);
/* The last of those `names` that is not after `version`, or else the first. */
fw_table_entry fw_table_find_latest(const json_t *table, const fw_strings *names,
                                    const char *version);
