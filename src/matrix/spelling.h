/* The ways in which people spell versions, targets and other words of a matrix. */
#pragma once

#include "fawheel/matrix/keys.h"

typedef struct {
    /* The word's one plain spelling, for the caller to free; NULL if it is not valid.
     * The function itself is NULL for keys that take free text. */
    char *(*plain)(const char *word);
    const char *examples;
} fw_spelling;

extern const fw_spelling fw_spellings[FW_KEY_COUNT];

/* That of FW_KEY_VERSION, and also the shorter and earlier versions that other projects have. */
char *fw_any_project_version(const char *word);
