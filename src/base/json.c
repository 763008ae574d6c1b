#include "fawheel/base/json.h"

#include <stdlib.h>
#include <string.h>

#include "fawheel/base/encoding.h"
#include "fawheel/base/files.h"
#include "fawheel/base/units.h"

#define LARGEST_FILE (256 * FW_MIB)

void fw_json_release(json_t **value)
{
    json_decref(*value);
}

json_t *fw_json_parse(const char *bytes, size_t length, fw_error *err)
{
    json_error_t problem;
    json_t *value = json_loadb(length ? bytes : "", length, JSON_ALLOW_NUL, &problem);
    if (!value)
        fw_fail(err, FW_ERROR_FAILED, "invalid JSON at line %d, column %d: %s", problem.line,
                problem.column, problem.text);
    return value;
}

json_t *fw_json_read_file(const char *path, fw_error *err)
{
    FW_AUTO_TEXT fw_text content = {0};
    if (!fw_file_read(path, LARGEST_FILE, &content, err))
        return NULL;
    json_t *value = fw_json_parse(content.data, content.length, err);
    if (!value)
        fw_error_wrap(err, "%s", path);
    return value;
}

#define PRETTY (JSON_INDENT(2) | JSON_ENCODE_ANY | JSON_REAL_PRECISION(12))

void fw_json_print(const json_t *value, FILE *stream)
{
    if (json_dumpf(value, stream, PRETTY) == 0)
        fputc('\n', stream);
}

char *fw_json_pretty(const json_t *value)
{
    FW_AUTO_FREE char *text = json_dumps(value, PRETTY);
    if (!text)
        abort();
    return fw_format("%s\n", text);
}

const char *fw_json_string(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

int64_t fw_json_integer(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    if (json_is_integer(value))
        return json_integer_value(value);
    double number = json_number_value(value);
    return number > -9e18 && number < 9e18 ? (int64_t)number : 0;
}

double fw_json_number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

bool fw_json_flag(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

json_t *fw_json_object_at(json_t *object, const char *key)
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_object());
    return json_object_get(object, key);
}

json_t *fw_json_array_at(json_t *object, const char *key)
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_array());
    return json_object_get(object, key);
}

json_t *fw_json_text(const char *string)
{
    if (!string)
        return json_null();
    json_t *value = json_string(string);
    if (value)
        return value;
    FW_AUTO_TEXT fw_text mended = {0};
    while (*string) {
        const char *start = string;
        if (fw_next_character(&string) == FW_NOT_A_CHARACTER)
            fw_text_add(&mended, "\xEF\xBF\xBD");
        else
            fw_text_add_n(&mended, start, (size_t)(string - start));
    }
    return json_string(fw_text_string(&mended));
}

json_t *fw_json_strings(const fw_strings *list)
{
    json_t *array = json_array();
    FW_EACH (item, *list)
        json_array_append_new(array, fw_json_text(*item));
    return array;
}

json_t *fw_json_from_pairs(const fw_strings *pairs)
{
    json_t *object = json_object();
    for (size_t i = 0; i < pairs->count; i++) {
        const char *pair = pairs->items[i];
        const char *equals = strchrnul(pair, '=');
        FW_AUTO_FREE char *name = fw_copy_n(pair, (size_t)(equals - pair));
        json_object_set_new(object, name, fw_json_text(*equals ? equals + 1 : ""));
    }
    return object;
}
