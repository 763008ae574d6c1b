#include "inheritance.h"

#include <stdlib.h>

#include "fawheel/matrix/version.h"

void fw_table_extend(json_t *base, json_t *changes)
{
    const char *key;
    json_t *value;
    json_object_foreach (changes, key, value) {
        json_t *old = json_object_get(base, key);
        bool is_rule = json_is_string(json_object_get(value, "find")) ||
                       json_is_object(json_object_get(value, "set"));
        if (json_is_null(value))
            json_object_del(base, key);
        else if (json_is_object(old) && json_is_object(value) && !is_rule)
            fw_table_extend(old, value);
        else
            json_object_set_new(base, key, json_deep_copy(value));
    }
}

void fw_table_inherit(json_t *table, const char *name, const json_t *parent, const char *const *own)
{
    json_t *entry = json_deep_copy(parent);
    if (!entry)
        return;
    for (; own && *own; own++)
        json_object_del(entry, *own);
    fw_table_extend(entry, json_object_get(table, name));
    json_object_set_new(table, name, entry);
}

static int compare_versions(const void *a, const void *b)
{
    return fw_version_order(*(char *const *)a, *(char *const *)b);
}

void fw_table_list_names(json_t *table, fw_strings *names)
{
    for (void *at = json_object_iter(table); at; at = json_object_iter_next(table, at))
        fw_strings_add(names, json_object_iter_key(at));
    if (names->count)
        qsort(names->items, names->count, sizeof *names->items, compare_versions);
}

fw_table_entry fw_table_find_latest(const json_t *table, const fw_strings *names,
                                    const char *version)
{
    size_t i = names->count - 1;
    while (i && fw_version_order(names->items[i], version) > 0)
        i--;
    const char *name = names->items[i];
    return (fw_table_entry){json_object_get(table, name), name,
                            fw_version_order(name, version) == 0};
}
