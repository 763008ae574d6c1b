/* Strings, a string builder and lists of strings. Every `char *` returned is the caller's. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>

#include "fawheel/base/memory.h"

/* For strspn(). */
#define FW_ALPHANUMERIC "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

/* NULL gives NULL. */
FW_MUST_USE char *fw_copy(const char *string);
FW_MUST_USE char *fw_copy_n(const char *bytes, size_t length);
FW_MUST_USE FW_PRINTF(1) char *fw_format(const char *format, ...);
FW_MUST_USE __attribute__((format(printf, 1, 0))) char *fw_vformat(const char *format,
                                                                   va_list arguments);
FW_MUST_USE char *fw_replace(const char *string, const char *old, const char *replacement);
FW_MUST_USE char *fw_lower_case(const char *string);

/* In a printf-like function, sets `result` to the text of `format` and the arguments after it. */
#define FW_FORMAT_ARGUMENTS(result, format) \
    do { \
        va_list arguments; \
        va_start(arguments, format); \
        (result) = fw_vformat(format, arguments); \
        va_end(arguments); \
    } while (0)

/* Either side may be NULL, which equals only NULL. */
bool fw_equal(const char *a, const char *b);
bool fw_starts_with(const char *string, const char *prefix);
bool fw_ends_with(const char *string, const char *suffix);
/* Whether it has at least one character, and only `letters`. NULL has none. */
bool fw_made_of(const char *string, const char *letters);

/* Like strcmp(), but runs of digits count as numbers: 2.9 comes before 2.10. NULL comes first. */
int fw_natural_order(const char *a, const char *b);

/* The variable's value, borrowed; NULL when it is unset or empty. */
const char *fw_getenv(const char *name);

/* The candidate that `word` most likely misspells (borrowed), or NULL if none is close. */
const char *fw_nearest(const char *word, const char *const *candidates, size_t count);

/* A growing buffer; all zeroes is empty. `data` ends in NUL once anything has been added. */
typedef struct {
    char *data;
    size_t length;
    size_t capacity;
} fw_text;

#define FW_AUTO_TEXT FW_AUTO(fw_text_clear)

void fw_text_add(fw_text *text, const char *string);
void fw_text_add_n(fw_text *text, const void *bytes, size_t length);
FW_PRINTF(2) void fw_text_printf(fw_text *text, const char *format, ...);
/* Drops the first `length` bytes. */
void fw_text_consume(fw_text *text, size_t length);
/* The content, borrowed; "" when empty. */
const char *fw_text_string(const fw_text *text);
/* The content, never NULL, leaving `text` empty. */
FW_MUST_USE char *fw_text_take(fw_text *text);
void fw_text_clear(fw_text *text);

/* A list that owns its strings; all zeroes is empty. */
typedef FW_ARRAY(char *) fw_strings;

#define FW_AUTO_STRINGS FW_AUTO(fw_strings_clear)

/* Appends a copy. */
void fw_strings_add(fw_strings *list, const char *string);
/* Appends `string` itself. */
void fw_strings_take(fw_strings *list, char *string);
/* Appends each non-empty run of `string` between any of the `separators`. */
void fw_strings_split(fw_strings *list, const char *string, const char *separators);
bool fw_strings_contain(const fw_strings *list, const char *string);
void fw_strings_sort(fw_strings *list);
void fw_strings_sort_naturally(fw_strings *list);
FW_MUST_USE char *fw_strings_join(const fw_strings *list, const char *separator);
void fw_strings_clear(fw_strings *list);

/* Fills lines of `width` with `words`, from column `indent` where the text stands, and ends the
 * last. Each other line gets `line_end`. */
void fw_text_add_wrapped(fw_text *text, const fw_strings *words, size_t indent, size_t width,
                         const char *line_end);
