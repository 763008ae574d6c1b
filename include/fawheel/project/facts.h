/* What is known about torch builds, toolkits and images, and the projects of one matrix.
 * Answers are borrowed; docs/matrix.md describes their fields. */
#pragma once

#include "fawheel/matrix/cells.h"
#include "fawheel/project/project.h"
#include "fawheel/wheel/label.h"

typedef struct fw_facts fw_facts;

/* The built-in facts, extended by the file at `path` unless that is NULL, with the built-in
 * projects and those that the cells of `matrix` name. That may be NULL too. */
FW_MUST_USE fw_facts *fw_facts_load(const char *path, const fw_matrix *matrix, fw_error *err);

void fw_facts_free(fw_facts *facts);
#define FW_AUTO_FACTS FW_AUTO(fw_facts_release)
void fw_facts_release(fw_facts **facts);

/* Adds the project of this name or path, and gives it. NULL gives the default one. */
FW_MUST_USE const fw_project *fw_facts_add_project(fw_facts *facts, const char *which,
                                                   fw_error *err);
/* Adds the project of a cell of `matrix`, unless they have it, and gives it. */
FW_MUST_USE fw_project *fw_facts_add_project_of(fw_facts *facts, const fw_matrix *matrix,
                                                const fw_cell *cell, fw_error *err);
/* The same for all its cells. */
FW_MUST_USE bool fw_facts_add_matrix(fw_facts *facts, const fw_matrix *matrix, fw_error *err);
/* The `wheel_checks` of all its projects. */
const json_t *fw_facts_wheel_checks(const fw_facts *facts);

/* `cell` is of the matrix that the facts were loaded for. */
fw_project *fw_facts_project(const fw_facts *facts, const fw_cell *cell);

/* The rules by which a wheel of this normalised name and version is built; NULL if none of the
 * projects makes it. */
const json_t *fw_facts_wheel_rules(const fw_facts *facts, const char *name, const char *version);

/* `exact` means that the minor version is known. */
fw_table_entry fw_facts_torch(const fw_facts *facts, const char *version);
/* The entry of the minor version in the table "cuda" or "rocm", or NULL. */
const json_t *fw_facts_toolkit(const fw_facts *facts, const char *table, const char *version);
/* Of a torch's `builds`, the one with the toolkit's major version and the nearest minor, up to
 * `reach` away. A tie goes to the lower. May be NULL. */
const char *fw_nearest_build(const json_t *builds, const char *toolkit, int reach);
/* That of PyTorch's own build for Linux. `cuda` is NULL for ROCm. */
fw_cxx_abi fw_facts_published_abi(const fw_facts *facts, const char *torch, const char *cuda);
/* Whether no known torch is for this Python or a later one. */
bool fw_facts_python_is_new(const fw_facts *facts, const char *python);

/* What the file at `path` holds, or an empty object. */
const json_t *fw_facts_file(const fw_facts *facts);
json_t *fw_facts_table(const fw_facts *facts, const char *name);
const char *fw_facts_default(const fw_facts *facts, const char *name);
