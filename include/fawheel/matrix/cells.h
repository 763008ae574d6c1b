/* The cells of a matrix, and its limits. */
#pragma once

#include "fawheel/base/json.h"
#include "fawheel/matrix/document.h"
#include "fawheel/matrix/keys.h"

enum {
    FW_MATRIX_MAX_BYTES = 1 << 20,
    FW_MATRIX_MAX_CELLS = 20000, /* Of all sections together, before `exclude`. */
    FW_MATRIX_MAX_RULES = 2000,  /* In `exclude` and `include` together. */
    FW_MATRIX_MAX_EDITS = 256,   /* Variables and patches together, in the whole file. */
};

/* One combination. Everything is borrowed from its matrix. */
typedef struct {
    const char *section;
    /* Checked and in their plain spelling; NULL where nothing was given. Every cell has the first
     * three axes, a platform, a runner, and either CUDA, or ROCm with a backend. */
    json_t *values[FW_KEY_COUNT];
    json_t *selectors[FW_AXIS_COUNT]; /* Such as "latest", where that gave the value; else NULL. */
} fw_cell;

typedef struct {
    FW_ARRAY(fw_cell) cells; /* After `exclude` and `include`, in the file's order. */
    fw_strings sections;     /* Those that are off too. */
    json_t *storage;         /* Keeps the cells' values alive. */
    fw_node document;        /* Its places borrow the file's name. */
    bool has_selectors;
    char *folder; /* The file's. */
} fw_matrix;

/* Whether the value is one of those that the facts have for the axis, and nobody named it. */
static inline bool fw_cell_follows(const fw_cell *cell, fw_key key)
{
    return cell->selectors[key] && !fw_git_ref_of(json_string_value(cell->selectors[key]));
}

/* Appends the versions that the cell's value for `key` stands for. For a Python or a toolkit, its
 * torch is one version by then, and `matrix` has no cells yet that can be relied on. */
typedef struct {
    bool (*select)(void *context, const fw_matrix *matrix, const fw_cell *cell, fw_key key,
                   fw_strings *versions, fw_error *err);
    void *context;
} fw_selecting;

/* Where a cell's `project` stands for an object of the file, that object; else NULL. */
const fw_node *fw_matrix_object(const fw_matrix *matrix, const char *value);

/* The value of an axis or a string key, or NULL. */
static inline const char *fw_cell_text(const fw_cell *cell, fw_key key)
{
    return json_string_value(cell->values[key]);
}
