#include "outline.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "names.h"
#include "values.h"

enum {
    MAX_SECTION_NAME = 64,
    MAX_SECTIONS = 256
};

static const fw_section_kind kinds[] = {
    {"linux", "linux_x86_64", "ubuntu-24.04", FW_KEY_CUDA},
    {"linux_arm64", "linux_aarch64", "ubuntu-24.04-arm", FW_KEY_CUDA},
    {"windows", "windows_x86_64", "windows-2022", FW_KEY_CUDA},
    {"rocm", "linux_x86_64", "ubuntu-24.04", FW_KEY_ROCM},
    {"linux_self_hosted", "linux_x86_64", "self-hosted", FW_KEY_CUDA},
    {"manylinux_self_hosted", "linux_x86_64", "self-hosted", FW_KEY_CUDA},
    {"linux_no_container", "linux_x86_64", "self-hosted", FW_KEY_CUDA},
    {"linux_arm64_self_hosted", "linux_aarch64", "self-hosted", FW_KEY_CUDA},
    {"linux_arm64_no_container", "linux_aarch64", "self-hosted", FW_KEY_CUDA},
    {"windows_self_hosted", "windows_x86_64", "self-hosted", FW_KEY_CUDA},
    {"windows_code_build", "windows_x86_64", "codebuild", FW_KEY_CUDA},
};

typedef struct {
    fw_outline *outline;
    const char *folder;
    size_t rules; /* Read so far, */
    size_t edits; /* and likewise variables and patches. */
    fw_error *err;
} reader;

json_t *fw_matrix_keep(fw_matrix *matrix, json_t *value)
{
    json_array_append_new(matrix->storage, value);
    return value;
}

json_t *fw_matrix_join(fw_matrix *matrix, json_t *earlier, json_t *later)
{
    if (!earlier)
        return later;
    json_t *joined = json_copy(earlier);
    if (json_is_array(joined))
        json_array_extend(joined, later);
    else
        json_object_update(joined, later);
    return fw_matrix_keep(matrix, joined);
}

const fw_section_kind *fw_section_kind_find(const char *name)
{
    for (size_t i = 0; i < FW_COUNT(kinds); i++)
        if (fw_same_name(name, kinds[i].name))
            return &kinds[i];
    return NULL;
}

const fw_section_kind *fw_section_kind_default(const char *platform, fw_key toolkit)
{
    const fw_section_kind *nearest = NULL;
    for (size_t i = 0; i < FW_COUNT(kinds); i++) {
        if (!fw_equal(platform, kinds[i].platform))
            continue;
        if (kinds[i].toolkit == toolkit)
            return &kinds[i];
        nearest = nearest ? nearest : &kinds[i];
    }
    return nearest;
}

typedef enum {
    IN_RULE,
    IN_SECTION,
    AT_TOP
} depth;

static bool fail_unknown_key(const fw_node *member, depth where, fw_error *err)
{
    const char *names[FW_KEY_COUNT + 3 + FW_COUNT(kinds)];
    size_t count = 0;
    for (fw_key key = 0; key < FW_KEY_COUNT; key++)
        names[count++] = fw_keys[key].name;
    names[count++] = FW_PROJECT_VERSION;
    if (where != IN_RULE) {
        names[count++] = "exclude";
        names[count++] = "include";
    }
    for (size_t i = 0; where == AT_TOP && i < FW_COUNT(kinds); i++)
        names[count++] = kinds[i].name;
    return fw_fail_unknown(err, member->key_place, "key", member->key, names, count);
}

static bool read_setting(reader *r, const fw_node *member, depth where, fw_settings *settings)
{
    fw_key key = fw_key_find(member->key);
    if (key == FW_KEY_COUNT)
        return fail_unknown_key(member, where, r->err);
    if (settings->values[key])
        return fw_fail_respelt(r->err, member, fw_keys[key].name);
    if (member->kind == FW_NODE_NULL)
        return true;
    if (key >= FW_KEY_ENV && (r->edits += member->children.count) > FW_MATRIX_MAX_EDITS) {
        fw_fail_at(r->err, member->place, "more variables and patches than the limit of %d",
                   FW_MATRIX_MAX_EDITS);
        return fw_error_hint(r->err, "move those that the sections share to the top");
    }
    settings->values[key] =
        fw_matrix_keep(r->outline->matrix, fw_value_read(key, member, r->folder, r->err));
    return settings->values[key];
}

static bool read_rule(reader *r, const fw_node *node, bool excludes, fw_settings *rule)
{
    if (++r->rules > FW_MATRIX_MAX_RULES)
        return fw_fail_at(r->err, node->place, "more rules than the limit of %d",
                          FW_MATRIX_MAX_RULES);
    if (!fw_node_expect(node, FW_NODE_OBJECT, r->err))
        return false;
    if (!node->children.count) {
        fw_fail_at(r->err, node->place, "this rule is empty, so it would match every cell");
        return fw_error_hint(r->err, "give it a key, or remove it");
    }
    rule->place = node->place;
    FW_EACH (member, node->children) {
        if (member->kind == FW_NODE_NULL)
            return fw_node_expect(member, FW_NODE_TEXT, r->err);
        if (!read_setting(r, member, IN_RULE, rule))
            return false;
        fw_key key = fw_key_find(member->key);
        if (excludes && key >= FW_AXIS_COUNT && key != FW_KEY_PLATFORM) {
            fw_fail_at(r->err, member->key_place, "exclude cannot match on \"%s\"", member->key);
            return fw_error_hint(r->err, "use the versions, rocm-backend or platform");
        }
    }
    return true;
}

static bool is_off(const fw_node *node)
{
    return node->kind == FW_NODE_FALSE || node->kind == FW_NODE_NULL;
}

static bool names_rules(const fw_node *member)
{
    return fw_same_name(member->key, "exclude") || fw_same_name(member->key, "include");
}

static bool read_member(reader *r, const fw_node *member, depth where, fw_section *section)
{
    if (!names_rules(member))
        return read_setting(r, member, where, &section->settings);
    bool excludes = fw_same_name(member->key, "exclude");
    fw_rules *rules = excludes ? &section->exclude : &section->include;
    if (rules->count)
        return fw_fail_respelt(r->err, member, excludes ? "exclude" : "include");
    fw_nodes items = is_off(member) ? (fw_nodes){0} : fw_node_items(member);
    FW_EACH (item, items)
        if (!read_rule(r, item, excludes, FW_APPEND(*rules)))
            return false;
    return true;
}

static bool gives_key(const fw_node *object, fw_key key)
{
    FW_EACH (member, object->children)
        if (member->key && fw_key_find(member->key) == key)
            return true;
    return false;
}

/* `rocm` and `cuda` also abbreviate keys, so the value has a say. */
static bool is_section(const fw_node *member)
{
    if (fw_section_kind_find(member->key))
        return !fw_same_name(member->key, "rocm") ||
               (member->kind != FW_NODE_TEXT && member->kind != FW_NODE_LIST);
    if (member->kind == FW_NODE_OBJECT && fw_same_name(member->key, "cuda"))
        return true;
    FW_EACH (inner, member->children)
        if (fw_same_name(member->key, "project") && fw_equal(inner->key, "name"))
            return false;
    /* These keys are younger than the format, so a section may have such a name. */
    bool name_is_free = fw_key_find(member->key) == FW_KEY_COUNT ||
                        fw_same_name(member->key, "project") ||
                        fw_same_name(member->key, FW_PROJECT_VERSION);
    name_is_free |= fw_key_find(member->key) == FW_KEY_PIN_TORCH && member->kind == FW_NODE_OBJECT;
    return !names_rules(member) && name_is_free &&
           (member->kind == FW_NODE_OBJECT || is_off(member));
}

/* A name of the user's own goes into ids, and needs a platform. */
static bool check_own_section(reader *r, const fw_node *member)
{
    if (!gives_key(member, FW_KEY_PLATFORM) && !r->outline->top.settings.values[FW_KEY_PLATFORM]) {
        fail_unknown_key(member, AT_TOP, r->err);
        return fw_error_hint(r->err, "%s (a section with a name of your own needs \"platform\")",
                             r->err->hint);
    }
    size_t length = 0;
    while (isalnum((unsigned char)member->key[length]) ||
           (member->key[length] && strchr("._-", member->key[length])))
        length++;
    if (length && length <= MAX_SECTION_NAME && !member->key[length])
        return true;
    fw_fail_at(r->err, member->key_place, "\"%.80s\" cannot name a section", member->key);
    return fw_error_hint(r->err, "use up to %d letters, digits, dots, dashes and underscores",
                         MAX_SECTION_NAME);
}

static bool read_section(reader *r, const fw_node *node)
{
    const fw_section_kind *kind = fw_section_kind_find(node->key);
    fw_strings *names = &r->outline->matrix->sections;
    if (names->count == MAX_SECTIONS)
        return fw_fail_at(r->err, node->key_place, "more sections than the limit of %d",
                          MAX_SECTIONS);
    if (kind && fw_strings_contain(names, kind->name))
        return fw_fail_respelt(r->err, node, kind->name);
    fw_strings_add(names, kind ? kind->name : node->key);
    if (is_off(node))
        return true;
    if ((node->kind != FW_NODE_TRUE && !fw_node_expect(node, FW_NODE_OBJECT, r->err)) ||
        (!kind && !check_own_section(r, node)))
        return false;

    fw_section *section = FW_APPEND(r->outline->sections);
    section->name = names->items[names->count - 1];
    section->settings.place = node->key_place;
    FW_EACH (member, node->children)
        if (!read_member(r, member, IN_SECTION, section))
            return false;
    const char *platform = json_string_value(section->settings.values[FW_KEY_PLATFORM]);
    if (kind && platform && !fw_equal(platform, kind->platform)) {
        fw_fail_at(r->err, node->key_place, "the section \"%s\" is for %s, not %s", kind->name,
                   kind->platform, platform);
        return fw_error_hint(r->err, "remove \"platform\", or give the section a name of your own");
    }
    return true;
}

static bool read_top_member(reader *r, const fw_node *member)
{
    if (fw_equal(member->key, "$schema"))
        return true;
    if (!fw_equal(member->key, "schema"))
        return is_section(member) || read_member(r, member, AT_TOP, &r->outline->top);
    if (fw_equal(member->text, "1"))
        return true;
    fw_fail_at(r->err, member->place, "this fawheel reads only schema 1");
    return fw_error_hint(r->err, "upgrade fawheel");
}

bool fw_outline_read(fw_outline *outline, const fw_node *root, const char *folder, fw_error *err)
{
    reader r = {.outline = outline, .folder = folder, .err = err};
    outline->has_file = true;
    outline->top.settings.place = root->place;
    FW_EACH (member, root->children)
        if (!read_top_member(&r, member))
            return false;
    FW_EACH (member, root->children)
        if (is_section(member) && !read_section(&r, member))
            return false;
    return true;
}

/* A flag's text as the node that a file would have for it. */
static bool flag_node(fw_key key, const char *text, fw_node *node, fw_error *err)
{
    if (key != FW_KEY_ENV) {
        node->kind = FW_NODE_TEXT;
        node->text = fw_copy(text);
        return true;
    }
    const char *equals = strchr(text, '=');
    if (!equals) {
        fw_fail_at(err, node->place, "\"%.80s\" has no value", text);
        return fw_error_hint(err, "write NAME=VALUE");
    }
    node->kind = FW_NODE_OBJECT;
    *FW_APPEND(node->children) = (fw_node){.kind = FW_NODE_TEXT,
                                           .place = node->place,
                                           .text = fw_copy(equals + 1),
                                           .key = fw_copy_n(text, (size_t)(equals - text)),
                                           .key_place = node->place};
    return true;
}

bool fw_outline_read_flags(fw_outline *outline, fw_key_flags flags, const char *folder,
                           fw_error *err)
{
    outline->flags.place.origin = "the command line";
    FW_EACH (flag, flags) {
        fw_key key = fw_key_find(flag->key);
        if (key == FW_KEY_COUNT || !fw_keys[key].flag)
            return fw_fail(err, FW_ERROR_USAGE, "--%s is not a key of the matrix", flag->key);
        const char *name = fw_equal(flag->key, FW_PROJECT_VERSION) ? flag->key : fw_keys[key].flag;
        FW_AUTO_FREE char *origin = fw_format("--%s", name);
        FW_AUTO_NODE fw_node node = {.place.origin = origin, .key = fw_copy(name)};
        if (!flag_node(key, flag->text, &node, err))
            return false;
        json_t *value = fw_matrix_keep(outline->matrix, fw_value_read(key, &node, folder, err));
        if (!value)
            return false;
        json_t **slot = &outline->flags.values[key];
        *slot = json_is_string(value) ? value : fw_matrix_join(outline->matrix, *slot, value);
    }
    return true;
}

static void clear_section(fw_section *section)
{
    free(section->exclude.items);
    free(section->include.items);
}

void fw_outline_clear(fw_outline *outline)
{
    clear_section(&outline->top);
    FW_EACH (section, outline->sections)
        clear_section(section);
    free(outline->sections.items);
}
