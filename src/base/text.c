#include "fawheel/base/text.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *fw_copy(const char *string)
{
    return string ? fw_copy_n(string, strlen(string)) : NULL;
}

char *fw_copy_n(const char *bytes, size_t length)
{
    char *copy = fw_alloc(length + 1);
    return length ? memcpy(copy, bytes, length) : copy;
}

char *fw_format(const char *format, ...)
{
    char *result;
    FW_FORMAT_ARGUMENTS(result, format);
    return result;
}

char *fw_vformat(const char *format, va_list arguments)
{
    char *result;
    if (vasprintf(&result, format, arguments) < 0)
        abort();
    return result;
}

char *fw_replace(const char *string, const char *old, const char *replacement)
{
    fw_text result = {0};
    for (const char *found; *old && (found = strstr(string, old)); string = found + strlen(old)) {
        fw_text_add_n(&result, string, (size_t)(found - string));
        fw_text_add(&result, replacement);
    }
    fw_text_add(&result, string);
    return fw_text_take(&result);
}

bool fw_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

bool fw_starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool fw_ends_with(const char *string, const char *suffix)
{
    size_t length = strlen(string);
    size_t suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(string + length - suffix_length, suffix) == 0;
}

bool fw_made_of(const char *string, const char *letters)
{
    return string && *string && !string[strspn(string, letters)];
}

int fw_natural_order(const char *a, const char *b)
{
    return a && b ? strverscmp(a, b) : (a != NULL) - (b != NULL);
}

const char *fw_getenv(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Levenshtein's distance, ignoring case. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t width = strlen(b);
    FW_AUTO_FREE size_t *row = fw_alloc((width + 1) * sizeof *row);
    for (size_t j = 0; j <= width; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= width; j++) {
            bool differs = tolower((unsigned char)*a) != tolower((unsigned char)b[j - 1]);
            size_t best = smaller(diagonal + differs, smaller(row[j], row[j - 1]) + 1);
            diagonal = row[j];
            row[j] = best;
        }
    }
    return row[width];
}

const char *fw_nearest(const char *word, const char *const *candidates, size_t count)
{
    const char *nearest = NULL;
    size_t too_far = strlen(word) / 8 + 2 + (strlen(word) >= 3);
    for (size_t i = 0; i < count; i++) {
        bool abbreviates = strlen(word) >= 3 && fw_starts_with(candidates[i], word);
        size_t distance = edit_distance(word, candidates[i]);
        if (abbreviates)
            distance = smaller(distance, 2);
        if (distance < too_far) {
            too_far = distance;
            nearest = candidates[i];
        }
    }
    return nearest;
}

void fw_text_add(fw_text *text, const char *string)
{
    fw_text_add_n(text, string, strlen(string));
}

void fw_text_add_n(fw_text *text, const void *bytes, size_t length)
{
    if (!text->data || text->length + length >= text->capacity) {
        text->capacity = 2 * (text->length + length) + 16;
        text->data = fw_realloc(text->data, text->capacity);
    }
    if (length)
        memcpy(text->data + text->length, bytes, length);
    text->length += length;
    text->data[text->length] = '\0';
}

void fw_text_printf(fw_text *text, const char *format, ...)
{
    FW_AUTO_FREE char *piece = NULL;
    FW_FORMAT_ARGUMENTS(piece, format);
    fw_text_add(text, piece);
}

void fw_text_consume(fw_text *text, size_t length)
{
    if (!text->data)
        return;
    length = smaller(length, text->length);
    text->length -= length;
    memmove(text->data, text->data + length, text->length + 1);
}

const char *fw_text_string(const fw_text *text)
{
    return text->data ? text->data : "";
}

char *fw_text_take(fw_text *text)
{
    char *content = text->data ? text->data : fw_copy("");
    *text = (fw_text){0};
    return content;
}

void fw_text_clear(fw_text *text)
{
    free(text->data);
    *text = (fw_text){0};
}

void fw_strings_add(fw_strings *list, const char *string)
{
    fw_strings_take(list, fw_copy(string));
}

void fw_strings_take(fw_strings *list, char *string)
{
    *FW_APPEND(*list) = string;
}

void fw_strings_split(fw_strings *list, const char *string, const char *separators)
{
    while (*(string += strspn(string, separators))) {
        size_t length = strcspn(string, separators);
        fw_strings_take(list, fw_copy_n(string, length));
        string += length;
    }
}

bool fw_strings_contain(const fw_strings *list, const char *string)
{
    FW_EACH (item, *list)
        if (fw_equal(*item, string))
            return true;
    return false;
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void fw_strings_sort(fw_strings *list)
{
    if (list->count)
        qsort(list->items, list->count, sizeof *list->items, compare_strings);
}

static int compare_naturally(const void *a, const void *b)
{
    return fw_natural_order(*(char *const *)a, *(char *const *)b);
}

void fw_strings_sort_naturally(fw_strings *list)
{
    if (list->count)
        qsort(list->items, list->count, sizeof *list->items, compare_naturally);
}

char *fw_strings_join(const fw_strings *list, const char *separator)
{
    fw_text joined = {0};
    for (size_t i = 0; i < list->count; i++) {
        fw_text_add(&joined, i ? separator : "");
        fw_text_add(&joined, list->items[i]);
    }
    return fw_text_take(&joined);
}

void fw_strings_clear(fw_strings *list)
{
    FW_EACH (item, *list)
        free(*item);
    free(list->items);
    *list = (fw_strings){0};
}

char *fw_lower_case(const char *string)
{
    char *lower = fw_copy(string);
    for (char *c = lower; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return lower;
}

void fw_text_add_wrapped(fw_text *text, const fw_strings *words, size_t indent, size_t width,
                         const char *line_end)
{
    size_t column = indent;
    FW_EACH (word, *words) {
        if (column > indent && column + 1 + strlen(*word) + strlen(line_end) > width) {
            fw_text_printf(text, "%s\n%*s", line_end, (int)indent, "");
            column = indent;
        }
        fw_text_printf(text, "%s%s", column > indent ? " " : "", *word);
        column += (column > indent) + strlen(*word);
    }
    fw_text_add(text, "\n");
}
