/* The versions that exist, by the facts: what "latest", "all" and a range choose from. Pure. */
#pragma once

#include "fawheel/project/facts.h"

/* Each appends them, oldest first. */
void fw_known_releases(const fw_facts *facts, const fw_project *project, fw_strings *releases);
void fw_known_torches(const fw_facts *facts, fw_strings *releases);

/* Appends those that the cell's selector for `key` stands for. Pythons and toolkits are those of
 * the cell's torch. */
void fw_known_select(const fw_facts *facts, const fw_project *project, const fw_cell *cell,
                     fw_key key, fw_strings *versions);

/* The "torch" table of a facts file for an index with these links, which are addresses or paths.
 * It says of each known minor version that the index lacks that it has no release. NULL if there
 * is no release at all. */
FW_MUST_USE json_t *fw_torch_table_of(const fw_facts *facts, const fw_strings *links);
