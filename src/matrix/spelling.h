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

/* Whether a word of a version axis is meant to stand for others. */
bool fw_is_selector(const char *word);
/* The plain spelling of such a word, as above. */
char *fw_plain_selector(fw_key key, const char *word);
