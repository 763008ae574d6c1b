/* Conveniences over jansson. Getters accept NULL and values of the wrong type. */
#pragma once

#include <jansson.h>

#include "fawheel/base/error.h"
#include "fawheel/base/text.h"

#define FW_AUTO_JSON FW_AUTO(fw_json_release)
void fw_json_release(json_t **value);

/* Loops that declare their variables: over an array's items, and over an object's members. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FW_EACH_ITEM(item, array) \
    for (json_t * item, *item##_of = (json_t *)(array); item##_of; item##_of = NULL) \
        for (size_t item##_at = 0; (item = json_array_get(item##_of, item##_at)); item##_at++)
#define FW_EACH_MEMBER(name, value, object) \
    for (json_t * value, *value##_of = (json_t *)(object); value##_of; value##_of = NULL) \
        for (const char *name = "", *name##_once = name; name##_once; name##_once = NULL) \
            json_object_foreach (value##_of, name, value)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Strict parsing, for what programs wrote. The error gives the line and column. */
FW_MUST_USE json_t *fw_json_parse(const char *bytes, size_t length, fw_error *err);
FW_MUST_USE json_t *fw_json_read_file(const char *path, fw_error *err);
/* Indented, with a final newline. The caller frees it. */
FW_MUST_USE char *fw_json_pretty(const json_t *value);
/* The same text, written as it is made. A failure shows in ferror(). */
void fw_json_print(const json_t *value, FILE *stream);

/* A member's text (borrowed), or NULL. */
const char *fw_json_string(const json_t *object, const char *key);
/* A member's number, or 0. */
int64_t fw_json_integer(const json_t *object, const char *key);
double fw_json_number(const json_t *object, const char *key);
bool fw_json_flag(const json_t *object, const char *key);

/* The member, borrowed. If there is none, it is made empty. */
json_t *fw_json_object_at(json_t *object, const char *key);
json_t *fw_json_array_at(json_t *object, const char *key);

/* A new string in which invalid UTF-8 has become U+FFFD. NULL gives JSON null. */
FW_MUST_USE json_t *fw_json_text(const char *string);
FW_MUST_USE json_t *fw_json_strings(const fw_strings *list);

/* An object of "name=value" strings. */
FW_MUST_USE json_t *fw_json_from_pairs(const fw_strings *pairs);
