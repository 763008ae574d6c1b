/* A matrix as it was written: checked, but not yet multiplied out. */
#pragma once

#include "fawheel/matrix/cells.h"
#include "fawheel/matrix/document.h"

/* The keys given in one place. The values belong to the matrix's storage; axes are arrays. */
typedef struct {
    json_t *values[FW_KEY_COUNT];
    fw_place place;
} fw_settings;

typedef FW_ARRAY(fw_settings) fw_rules;

typedef struct {
    const char *name; /* Belongs to the matrix; NULL for the top of the file. */
    fw_settings settings;
    fw_rules exclude;
    fw_rules include;
} fw_section;

typedef struct {
    fw_matrix *matrix; /* Borrowed. It receives the values, the section names and the cells. */
    fw_section top;
    FW_ARRAY(fw_section) sections; /* Those that are on. */
    fw_settings flags;
    bool has_file;
    const fw_selecting *selecting; /* Borrowed; may be NULL. */
} fw_outline;

/* The sections whose names say where they run. */
typedef struct {
    const char *name;
    const char *platform;
    const char *runner;
    fw_key toolkit;
} fw_section_kind;

/* NULL for a name of the user's own. */
const fw_section_kind *fw_section_kind_find(const char *name);
/* The hosted section for a platform and toolkit. */
const fw_section_kind *fw_section_kind_default(const char *platform, fw_key toolkit);

/* `folder` is the absolute path that relative ones start from. */
FW_MUST_USE bool fw_outline_read(fw_outline *outline, const fw_node *root, const char *folder,
                                 fw_error *err);
FW_MUST_USE bool fw_outline_read_flags(fw_outline *outline, fw_key_flags flags, const char *folder,
                                       fw_error *err);
/* Fills the matrix's cells. */
FW_MUST_USE bool fw_outline_expand(const fw_outline *outline, fw_error *err);
void fw_outline_clear(fw_outline *outline);

/* Gives `value` to the matrix, and returns it. Accepts NULL. */
json_t *fw_matrix_keep(fw_matrix *matrix, json_t *value);
/* Both arrays, or both objects with `later` winning, as one value of the matrix. */
json_t *fw_matrix_join(fw_matrix *matrix, json_t *earlier, json_t *later);
