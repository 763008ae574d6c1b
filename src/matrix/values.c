#include "values.h"

#include <ctype.h>
#include <string.h>

#include "fawheel/matrix/patch.h"
#include "fawheel/matrix/paths.h"
#include "names.h"
#include "spelling.h"

enum {
    MAX_WORD = 100,
    MAX_SETTING_ITEMS = 64
};

static char *trimmed(const char *text)
{
    text += strspn(text, " \t\r\n");
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    return fw_copy_n(text, length);
}

static json_t *read_word(fw_key key, const char *name, const char *word, fw_place place,
                         fw_error *err)
{
    char *(*spell)(const char *) =
        fw_equal(name, FW_PROJECT_VERSION) ? fw_any_project_version : fw_spellings[key].plain;
    bool selects = key < FW_KEY_ROCM_BACKEND && fw_is_selector(word);
    FW_AUTO_FREE char *plain = strlen(word) > MAX_WORD ? NULL
                               : selects               ? fw_plain_selector(key, word)
                                                       : spell(word);
    if (plain)
        return json_string(plain);
    fw_fail_at(err, place, "\"%.100s\" is not a valid %s", word, name);
    fw_error_hint(err, "write %s",
                  !selects ? fw_spellings[key].examples
                           : "a range like \">=2.8,<2.11\", or for a project's version "
                             "also git: and a branch, tag or short hash");
    return NULL;
}

static json_t *read_list(fw_key key, const fw_node *node, fw_error *err)
{
    bool general = node->key && fw_same_name(node->key, FW_PROJECT_VERSION);
    const char *name = general ? FW_PROJECT_VERSION : fw_keys[key].name;
    FW_AUTO_JSON json_t *list = json_array();
    FW_AUTO_JSON json_t *both = json_pack("[ss]", "ck", "triton");
    fw_nodes items = fw_node_items(node);
    FW_EACH (item, items) {
        if (!fw_node_expect(item, FW_NODE_TEXT, err)) {
            fw_error_hint(err, "write %s", fw_spellings[key].examples);
            return NULL;
        }
        FW_AUTO_STRINGS fw_strings words = {0};
        FW_AUTO_FREE char *text = trimmed(item->text);
        bool is_range = key < FW_KEY_ROCM_BACKEND && strspn(text, "<>=!");
        fw_strings_split(&words, text, is_range ? ";" : ",; \t\r\n");
        if (!words.count)
            fw_strings_add(&words, "");
        FW_EACH (word, words)
            if (key == FW_KEY_ROCM_BACKEND && strcasecmp(*word, "both") == 0)
                json_array_extend(list, both);
            else if (json_array_append_new(list, read_word(key, name, *word, item->place, err)))
                return NULL;
    }
    if (key >= FW_AXIS_COUNT && json_array_size(list) > MAX_SETTING_ITEMS) {
        fw_fail_at(err, node->place, "%s has more items than the limit of %d", fw_keys[key].name,
                   MAX_SETTING_ITEMS);
        return NULL;
    }
    return FW_STEAL(list);
}

static bool check_placeholders(fw_key key, const char *text, fw_place place, fw_error *err)
{
    static const char *const known[] = {"{cuda}", "{rocm}", "{python}", "{torch}", "{label}"};
    size_t count = FW_COUNT(known) - (key != FW_KEY_LABEL);
    while ((text = strchr(text, '{'))) {
        size_t length = strcspn(text, "}");
        FW_AUTO_FREE char *name = fw_copy_n(text, length + (text[length] == '}'));
        size_t i = 0;
        while (i < count && !fw_equal(name, known[i]))
            i++;
        if (i == count)
            return fw_fail_unknown(err, place, "placeholder", name, known, count);
        text += length;
    }
    return true;
}

static bool is_one_line(const char *text)
{
    for (const char *letter = text; *letter; letter++)
        if (iscntrl((unsigned char)*letter))
            return false;
    return *text;
}

static json_t *read_string(fw_key key, const fw_node *node, const char *folder, fw_error *err)
{
    fw_nodes items = fw_node_items(node);
    if (items.count == 1)
        node = items.items;
    if (!fw_node_expect(node, FW_NODE_TEXT, err))
        return NULL;
    FW_AUTO_FREE char *text = trimmed(node->text);
    if (!is_one_line(text)) {
        fw_fail_at(err, node->place, "%s is empty or holds a control character", fw_keys[key].name);
        fw_error_hint(err, "give one line of text, or leave the key out");
        return NULL;
    }
    bool template = key == FW_KEY_IMAGE || key == FW_KEY_TORCH_INDEX || key == FW_KEY_LABEL;
    if (template && !check_placeholders(key, text, node->place, err))
        return NULL;
    if (fw_spellings[key].plain)
        return read_word(key, fw_keys[key].name, text, node->place, err);
    if (key == FW_KEY_PROJECT ? !fw_names_project_file(text)
                              : key != FW_KEY_SOURCE && key != FW_KEY_TORCH_INDEX)
        return fw_json_text(text);
    FW_AUTO_FREE char *location = fw_key_locate(key, text, folder);
    json_t *value = json_string(location);
    if (!value)
        fw_fail_at(err, node->place, "the path of %s is not valid UTF-8", fw_keys[key].name);
    return value;
}

/* Stays a string unless it was written as a list. GitHub allows no comma within a label. */
static json_t *read_runner(const fw_node *node, fw_error *err)
{
    FW_AUTO_JSON json_t *labels = json_array();
    fw_nodes items = fw_node_items(node);
    FW_EACH (item, items) {
        if (!fw_node_expect(item, FW_NODE_TEXT, err))
            return NULL;
        FW_AUTO_STRINGS fw_strings words = {0};
        fw_strings_split(&words, item->text, ",");
        if (!words.count)
            fw_strings_add(&words, "");
        FW_EACH (word, words) {
            const fw_node label = {.kind = FW_NODE_TEXT, .place = item->place, .text = *word};
            if (json_array_append_new(labels, read_string(FW_KEY_RUNNER, &label, NULL, err)) != 0)
                return NULL;
        }
    }
    size_t count = json_array_size(labels);
    if (count == 1 && node->kind != FW_NODE_LIST)
        return json_incref(json_array_get(labels, 0));
    if (count && count <= MAX_SETTING_ITEMS)
        return FW_STEAL(labels);
    fw_fail_at(err, node->place, "runner has %zu labels", count);
    fw_error_hint(err, "give 1 to %d, or leave the key out", MAX_SETTING_ITEMS);
    return NULL;
}

static json_t *read_patches(const fw_node *node, fw_error *err)
{
    FW_AUTO_JSON json_t *patches = json_array();
    fw_nodes items = fw_node_items(node);
    FW_EACH (item, items)
        if (json_array_append_new(patches, fw_patch_read(item, false, err)) != 0)
            return NULL;
    return FW_STEAL(patches);
}

json_t *fw_value_read(fw_key key, const fw_node *node, const char *folder, fw_error *err)
{
    if (key == FW_KEY_ENV)
        return fw_env_read(node, err);
    if (key == FW_KEY_PATCHES)
        return read_patches(node, err);
    if (key == FW_KEY_RUNNER)
        return read_runner(node, err);
    if (key == FW_KEY_PIN_TORCH && (node->kind == FW_NODE_TRUE || node->kind == FW_NODE_FALSE))
        return json_string(node->kind == FW_NODE_TRUE ? "true" : "false");
    if (key == FW_KEY_PROJECT && node->kind == FW_NODE_OBJECT)
        return json_sprintf(FW_OBJECT_AT, node->place.line, node->place.column);
    return key < FW_KEY_SOURCE ? read_list(key, node, err) : read_string(key, node, folder, err);
}
