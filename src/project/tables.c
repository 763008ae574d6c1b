#include "fawheel/project/tables.h"

const char *fw_list_item(const json_t *list, size_t index)
{
    return json_string_value(json_array_get(list, index));
}

bool fw_list_has(const json_t *list, const char *word)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (fw_equal(fw_list_item(list, i), word))
            return true;
    return false;
}

void fw_list_append_to(const json_t *list, fw_strings *out)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        fw_strings_add(out, fw_list_item(list, i));
}

char *fw_list_phrase(const json_t *list)
{
    FW_AUTO_STRINGS fw_strings words = {0};
    fw_list_append_to(list, &words);
    return words.count ? fw_strings_join(&words, ", ") : fw_copy("none");
}
