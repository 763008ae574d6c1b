/* A matrix file, read and expanded into cells. Every failure is an FW_ERROR_USAGE. */
#ifndef FAWHEEL_MATRIX_MATRIX_H
#define FAWHEEL_MATRIX_MATRIX_H

#include "fawheel/base/json.h"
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
} fw_cell;

typedef struct {
    FW_ARRAY(fw_cell) cells; /* After `exclude` and `include`, in the file's order. */
    fw_strings sections;     /* Those that are off too. */
    json_t *storage;         /* Keeps the cells' values alive. */
} fw_matrix;

typedef struct {
    const fw_key_flag *items;
    size_t count;
} fw_key_flags;

/* Reads the file at `path` ("-" is standard input), with `flags` overriding its keys. With a NULL
 * path the flags alone make the matrix. Paths in a file are relative to its folder. */
FW_MUST_USE fw_matrix *fw_matrix_load(const char *path, fw_key_flags flags, fw_error *err);
/* The same for a file already read. `path` names it in messages and anchors its relative paths. */
FW_MUST_USE fw_matrix *fw_matrix_parse(const char *bytes, size_t length, const char *path,
                                       fw_key_flags flags, fw_error *err);

void fw_matrix_free(fw_matrix *matrix);
#define FW_AUTO_MATRIX FW_AUTO(fw_matrix_release)
void fw_matrix_release(fw_matrix **matrix);

/* The value of an axis or a string key, or NULL. */
const char *fw_cell_text(const fw_cell *cell, fw_key key);

#endif
