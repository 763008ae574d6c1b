#include <stdlib.h>
#include <string.h>

#include "facts_format.h"
#include "fawheel/base/embedded.h"
#include "fawheel/base/files.h"
#include "fawheel/base/units.h"
#include "fawheel/matrix/version.h"
#include "fawheel/project/lookup.h"

#define BUILT_IN "matrix/facts.json"
#define LARGEST_FILE FW_MIB
#define FA3_PREFIX "fa3:"
#define FA3_LATEST "latest"

struct fw_facts {
    json_t *tables;
    fw_strings tags;    /* The names in "flash-attn", oldest first, */
    fw_strings torches; /* and the minor versions in "torch". */
    fw_version newest_python;
};

/* Objects merge, null removes, and anything else replaces. A rule with a condition is replaced
 * whole, as half of an old one would make no sense. */
static void extend(json_t *base, json_t *changes)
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
            extend(old, value);
        else
            json_object_set_new(base, key, json_deep_copy(value));
    }
}

/* Fills in the entry `name` from the entry `parent`, but for the fields in `own`. */
static void inherit(json_t *table, const char *name, const char *parent, const char *const *own)
{
    json_t *entry = json_deep_copy(json_object_get(table, parent));
    if (!entry)
        return;
    for (; own && *own; own++)
        json_object_del(entry, *own);
    extend(entry, json_object_get(table, name));
    json_object_set_new(table, name, entry);
}

static int compare_versions(const void *a, const void *b)
{
    return fw_version_order(*(char *const *)a, *(char *const *)b);
}

static void list_names(json_t *table, fw_strings *names)
{
    for (void *at = json_object_iter(table); at; at = json_object_iter_next(table, at))
        fw_strings_add(names, json_object_iter_key(at));
    if (names->count)
        qsort(names->items, names->count, sizeof *names->items, compare_versions);
}

static void resolve_tags(fw_facts *facts)
{
    static const char *const own[] = {"class", "unreleased", NULL};
    json_t *tags = fw_facts_table(facts, "flash-attn");
    list_names(tags, &facts->tags);
    for (size_t i = 1; i < facts->tags.count; i++)
        inherit(tags, facts->tags.items[i], facts->tags.items[i - 1], own);

    json_t *fa3 = fw_facts_table(facts, "fa3");
    FW_AUTO_STRINGS fw_strings commits = {0};
    list_names(fa3, &commits);
    FW_EACH (commit, commits)
        inherit(fa3, *commit, FA3_LATEST, own);
}

static void resolve_torch(fw_facts *facts)
{
    json_t *table = fw_facts_table(facts, "torch");
    FW_AUTO_STRINGS fw_strings names = {0};
    list_names(table, &names);
    FW_EACH (name, names) {
        FW_AUTO_FREE char *minor = fw_minor_version(*name);
        if (fw_equal(minor, *name))
            fw_strings_add(&facts->torches, minor);
        else
            inherit(table, *name, minor, NULL);
        const json_t *pythons = json_object_get(json_object_get(table, *name), "python");
        for (size_t i = 0; i < json_array_size(pythons); i++) {
            fw_version python = fw_version_parse(fw_list_item(pythons, i));
            if (fw_version_compare(python, facts->newest_python, 2) > 0)
                facts->newest_python = python;
        }
    }
}

/* Only the oldest tag has nothing to inherit from. */
static bool check_oldest_tag(const fw_facts *facts, const char *path, fw_error *err)
{
    static const char *const required[] = {"project", "directory", "package", "module"};
    fw_facts_entry oldest = fw_facts_tag(facts, "0.0.0");
    for (size_t i = 0; i < FW_COUNT(required); i++) {
        if (!json_object_get(oldest.entry, required[i])) {
            fw_fail(err, FW_ERROR_USAGE, "%s: flash-attn %s has no \"%s\"", path, oldest.name,
                    required[i]);
            return fw_error_hint(err, "the oldest tag inherits nothing, so it must give it");
        }
    }
    return true;
}

static json_t *read_tables(const char *bytes, size_t length, const char *path, fw_error *err)
{
    FW_AUTO_NODE fw_node root = {0};
    return fw_document_parse(bytes, length, path, &root, err) ? fw_facts_shape_read(&root, err)
                                                              : NULL;
}

fw_facts *fw_facts_parse(const char *bytes, size_t length, const char *path, fw_error *err)
{
    const fw_embedded_file *built_in = fw_embedded_find(BUILT_IN);
    FW_AUTO_FACTS fw_facts *facts = fw_alloc(sizeof *facts);
    facts->tables = read_tables(built_in->data, built_in->size, BUILT_IN, err);
    FW_AUTO_JSON json_t *changes = facts->tables ? read_tables(bytes, length, path, err) : NULL;
    if (!changes)
        return NULL;
    extend(facts->tables, changes);
    resolve_tags(facts);
    resolve_torch(facts);
    return check_oldest_tag(facts, path, err) ? FW_STEAL(facts) : NULL;
}

fw_facts *fw_facts_load(const char *path, fw_error *err)
{
    if (!path)
        return fw_facts_parse("{}", 2, BUILT_IN, err);
    FW_AUTO_TEXT fw_text content = {0};
    if (fw_file_read(path, LARGEST_FILE, &content, err))
        return fw_facts_parse(content.data, content.length, path, err);
    err->kind = FW_ERROR_USAGE;
    return NULL;
}

void fw_facts_free(fw_facts *facts)
{
    if (!facts)
        return;
    json_decref(facts->tables);
    fw_strings_clear(&facts->tags);
    fw_strings_clear(&facts->torches);
    free(facts);
}

void fw_facts_release(fw_facts **facts)
{
    fw_facts_free(*facts);
}

json_t *fw_facts_table(const fw_facts *facts, const char *name)
{
    return json_object_get(facts->tables, name);
}

const char *fw_facts_default(const fw_facts *facts, const char *name)
{
    return fw_json_string(fw_facts_table(facts, "defaults"), name);
}

/* The last of the sorted `names` that is not after `version`, or else the first. */
static fw_facts_entry find_latest(const json_t *table, const fw_strings *names, const char *version)
{
    size_t i = names->count - 1;
    while (i && fw_version_order(names->items[i], version) > 0)
        i--;
    const char *name = names->items[i];
    return (fw_facts_entry){json_object_get(table, name), name,
                            fw_version_order(name, version) == 0};
}

fw_facts_entry fw_facts_tag(const fw_facts *facts, const char *version)
{
    if (!fw_starts_with(version, FA3_PREFIX))
        return find_latest(fw_facts_table(facts, "flash-attn"), &facts->tags, version);
    const json_t *table = fw_facts_table(facts, "fa3");
    const char *commit = version + strlen(FA3_PREFIX);
    const char *name = json_object_get(table, commit) ? commit : FA3_LATEST;
    return (fw_facts_entry){json_object_get(table, name), name, name == commit};
}

const char *fw_facts_later_tag(const fw_facts *facts, const char *version, const char *backend,
                               const char *toolkit)
{
    FW_EACH (name, facts->tags) {
        const json_t *tag = json_object_get(fw_facts_table(facts, "flash-attn"), *name);
        const char *range = fw_json_string(json_object_get(tag, backend), "toolkit");
        if (fw_version_order(*name, version) > 0 && range && fw_range_holds(range, toolkit))
            return *name;
    }
    return NULL;
}

fw_facts_entry fw_facts_torch(const fw_facts *facts, const char *version)
{
    const json_t *table = fw_facts_table(facts, "torch");
    FW_AUTO_FREE char *minor = fw_minor_version(version);
    if (json_object_get(table, version))
        return (fw_facts_entry){json_object_get(table, version), version, true};
    return find_latest(table, &facts->torches, minor);
}

const json_t *fw_facts_toolkit(const fw_facts *facts, const char *table, const char *version)
{
    FW_AUTO_FREE char *minor = fw_minor_version(version);
    return json_object_get(fw_facts_table(facts, table), minor);
}

bool fw_facts_python_is_new(const fw_facts *facts, const char *python)
{
    return fw_version_compare(fw_version_parse(python), facts->newest_python, 2) > 0;
}

char *fw_minor_version(const char *version)
{
    fw_version parsed = fw_version_parse(version);
    return fw_format("%d.%d", parsed.parts[0], parsed.parts[1]);
}
