#include "format.h"

#include <string.h>

#include "fawheel/base/files.h"
#include "fawheel/base/units.h"
#include "fawheel/matrix/patch.h"
#include "fawheel/matrix/version.h"
#include "fawheel/project/tables.h"
#include "fawheel/wheel/name.h"

#define LARGEST_FILE FW_MIB
#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

typedef enum {
    TEXT,
    NAME, /* Safe in the name of a file or a container. */
    VARIABLE,
    VERSION,
    RELEASE, /* A wheel's public version, such as 3.0.0b1. */
    RANGE,
    CHOICE, /* The name of one of `fields`. */
    NUMBER,
    FLAG,
    CONDITION,
    ENV,
    PATCH,
    RECORD, /* An object with some of `fields`. */
    ALIAS,  /* Another name for the first of `fields`. */
} type;

typedef enum {
    ONE,
    LIST,
    BY_VERSION, /* An object with a version for each key. */
    BY_NAME,
    REMOVABLE, /* Like BY_NAME, and null takes an entry away. */
} plurality;

typedef struct field {
    const char *name;
    type type;
    plurality plurality;
    const struct field *fields; /* Ends with a NULL name, whose own `fields` may go on. */
} field;

enum {
    MAX_FIELDS = 64,
    MAX_NAME = 48,
    MAX_NUMBER = 1000000
};

static const field defaults[] = {
    {"source", TEXT, ONE, NULL},
    {"torch_index", TEXT, ONE, NULL},
    {"amd_index", TEXT, ONE, NULL},
    {"cuda_base", TEXT, ONE, NULL},
    {"rocm_image", TEXT, ONE, NULL},
    {"cuda_repair_excludes", TEXT, LIST, NULL},
    {"rocm_repair_excludes", TEXT, LIST, NULL},
    {0},
};

static const field torch[] = {
    {"releases", VERSION, LIST, NULL},
    {"class", TEXT, ONE, NULL},
    {"python", VERSION, LIST, NULL},
    {"windows_python", VERSION, LIST, NULL},
    {"linux_x86_64", VERSION, LIST, NULL},
    {"linux_aarch64", VERSION, LIST, NULL},
    {"windows_x86_64", VERSION, LIST, NULL},
    {"rocm", VERSION, LIST, NULL},
    {"old_abi", VERSION, LIST, NULL},
    {"gpu_class", TEXT, ONE, NULL},
    {0},
};

static const field cuda[] = {
    {"max_gcc", NUMBER, ONE, NULL},
    {"linux_x86_64", TEXT, ONE, NULL},
    {"linux_aarch64", TEXT, ONE, NULL},
    {"base", TEXT, ONE, NULL},
    {0},
};

static const field rocm[] = {
    {"image", TEXT, ONE, NULL},
    {"amd_release", VERSION, ONE, NULL},
    {"amd_torch", VERSION, LIST, NULL},
    {"amd_python", VERSION, LIST, NULL},
    {0},
};

static const field archs_by[] = {
    {.name = "variable"}, {.name = "patch"}, {.name = "switches"}, {0}};
static const field kernels_by[] = {
    {.name = "files"}, {.name = "variable"}, {.name = "switches"}, {0}};

static const field backend[] = {
    {"toolkit", RANGE, ONE, NULL},
    {"submodules", TEXT, LIST, NULL},
    {"units", NUMBER, ONE, NULL},
    {"torch_free", FLAG, ONE, NULL},
    {"archs", TEXT, LIST, NULL},
    {"more_archs", TEXT, LIST, NULL},
    {"archs_by", CHOICE, ONE, archs_by},
    {"head_dims", VERSION, LIST, NULL},
    {"dtypes", TEXT, LIST, NULL},
    {"features", TEXT, LIST, NULL},
    {"kernels_by", CHOICE, ONE, kernels_by},
    {0},
};

static const field rules[] = {
    {"modules", TEXT, LIST, NULL},
    {"ck", RECORD, ONE, backend},
    {"module", ALIAS, ONE, rules},
    {"rocm", ALIAS, ONE, rules + 1},
    {"project", NAME, ONE, NULL},
    {"version", RELEASE, ONE, NULL},
    {"directory", TEXT, ONE, NULL},
    {"package", TEXT, ONE, NULL},
    {"python", RANGE, ONE, NULL},
    {"abi3", TEXT, ONE, NULL},
    {"remove", TEXT, LIST, NULL},
    {"class", TEXT, ONE, NULL},
    {"unreleased", FLAG, ONE, NULL},
    {"cuda", RECORD, ONE, backend},
    {"triton", RECORD, ONE, backend},
    {"unused_submodules", TEXT, LIST, NULL},
    {0},
};

static const field commit[] = {{"title", TEXT, ONE, NULL}, {.fields = rules}};

static const field env_rule[] = {{"when", CONDITION, ONE, NULL}, {"set", TEXT, BY_NAME, NULL}, {0}};

static const field followed[] = {
    {"releases", VERSION, LIST, NULL}, {"refs", TEXT, BY_NAME, NULL}, {0}};

static const field facts_file[] = {
    {"schema", NUMBER, ONE, NULL},
    {"defaults", RECORD, ONE, defaults},
    {"torch", RECORD, BY_VERSION, torch},
    {"cuda", RECORD, BY_VERSION, cuda},
    {"rocm", RECORD, BY_VERSION, rocm},
    {"images", TEXT, REMOVABLE, NULL},
    {"targets", RANGE, REMOVABLE, NULL},
    {FW_DEFAULT_PROJECT, RECORD, BY_VERSION, rules},
    {"fa3", RECORD, BY_NAME, commit},
    {"env", RECORD, REMOVABLE, env_rule},
    {"patches", PATCH, REMOVABLE, NULL},
    {"projects", RECORD, BY_NAME, followed},
    {0},
};

static const field variables[] = {
    {"label", VARIABLE, ONE, NULL},
    {"cuda_archs", VARIABLE, ONE, NULL},
    {"rocm_archs", VARIABLE, ONE, NULL},
    {"head_dims", VARIABLE, ONE, NULL},
    {"toolkit", VARIABLE, ONE, NULL},
    {"triton", VARIABLE, ONE, NULL},
    {0},
};

static const field switches[] = {
    {"prefix", VARIABLE, ONE, NULL},     {"disable", VARIABLE, ONE, NULL},
    {"macro", VARIABLE, ONE, NULL},      {"archs", TEXT, LIST, NULL},
    {"fixed_dtype", TEXT, ONE, NULL},    {"head_dim_feature", TEXT, ONE, NULL},
    {"uneven_feature", TEXT, ONE, NULL}, {0},
};

static const field compiled_backends[] = {{.name = "cuda"}, {.name = "ck"}, {0}};

static const field cost[] = {
    {"part", TEXT, ONE, NULL},
    {"backend", CHOICE, ONE, compiled_backends},
    {"feature", TEXT, ONE, NULL},
    {"per_mille", NUMBER, ONE, NULL},
    {"plain_per_mille", NUMBER, ONE, NULL},
    {"seconds", NUMBER, ONE, NULL},
    {"mib", NUMBER, ONE, NULL},
    {"ptxas", NUMBER, ONE, NULL},
    {"ptxas_mib", NUMBER, ONE, NULL},
    {"host", NUMBER, ONE, NULL},
    {0},
};

static const field kernels[] = {
    {"patterns", TEXT, LIST, NULL},
    {"compared", TEXT, ONE, NULL},
    {"costs", RECORD, LIST, cost},
    {"percent", NUMBER, BY_NAME, NULL},
    {"percent_for", NUMBER, BY_NAME, NULL},
    {"percent_without", NUMBER, BY_NAME, NULL},
    {"wheel_seconds", NUMBER, BY_NAME, NULL},
    {"sampling", FLAG, ONE, NULL},
    {"libraries", TEXT, LIST, NULL},
    {"ptx_of", TEXT, BY_NAME, NULL},
    {0},
};

static const field index_link[] = {{"url", TEXT, ONE, NULL},
                                   {"oldest_python", VERSION, ONE, NULL},
                                   {"uploaded", TEXT, ONE, NULL},
                                   {0}};
static const field pip_index[] = {
    {"install_first", TEXT, BY_NAME, NULL}, {"links", RECORD, BY_NAME, index_link}, {0}};

static const field project_file[] = {
    {"format", NUMBER, ONE, NULL},
    {"$schema", TEXT, ONE, NULL},
    {"name", NAME, ONE, NULL},
    {"pypi_name", NAME, ONE, NULL},
    {"tag_prefix", TEXT, ONE, NULL},
    {"tags_in_clones", FLAG, ONE, NULL},
    {"renumber", FLAG, ONE, NULL},
    {"build_requires", TEXT, LIST, NULL},
    {"toolkit_libraries", NAME, LIST, NULL},
    {"title", TEXT, ONE, NULL},
    {"id_prefix", NAME, ONE, NULL},
    {"source", TEXT, ONE, NULL},
    {"usual_version", RELEASE, ONE, NULL},
    {"version_file", TEXT, ONE, NULL},
    {"test", TEXT, ONE, NULL},
    {"before_import", TEXT, ONE, NULL},
    {"uniform_targets", FLAG, ONE, NULL},
    {"env", ENV, ONE, NULL},
    {"variables", RECORD, ONE, variables},
    {"setup_variables", TEXT, LIST, NULL},
    {"reserved_variables", TEXT, BY_NAME, NULL},
    {"switches", RECORD, ONE, switches},
    {"arch_patch", PATCH, ONE, NULL},
    {"kernels", RECORD, ONE, kernels},
    {"index", RECORD, ONE, pip_index},
    {"versions", RECORD, BY_VERSION, rules},
    {"commits", RECORD, BY_NAME, commit},
    {"patches", PATCH, BY_NAME, NULL},
    {.fields = rules},
};

static const field *find_field(const field *fields, const char *name, fw_place place,
                               const char *noun, fw_error *err)
{
    const char *names[MAX_FIELDS];
    size_t count = 0;
    for (const field *one = fields; one; one = one->name ? one + 1 : one->fields) {
        if (fw_equal(one->name, name))
            return one->type == ALIAS ? one->fields : one;
        if (one->name)
            names[count++] = one->name;
    }
    fw_fail_unknown(err, place, noun, name, names, count);
    return NULL;
}

static bool check_name(const char *text, fw_place place, fw_error *err)
{
    if (strspn(text, ALPHANUMERIC) && !text[strspn(text, ALPHANUMERIC "._-")] &&
        strlen(text) <= MAX_NAME)
        return true;
    fw_fail_at(err, place, "\"%.80s\" is not a name", text);
    return fw_error_hint(err, "use up to %d letters, digits, dots, dashes and underscores",
                         MAX_NAME);
}

static bool check_version(const char *text, fw_place place, fw_error *err)
{
    fw_version version = fw_version_parse(text);
    if (version.count && (!*version.rest || fw_equal(version.rest, "t")))
        return true;
    fw_fail_at(err, place, "\"%.80s\" is not a version", text);
    return fw_error_hint(err, "write numbers and dots, like 12.8");
}

static json_t *read_release(const fw_node *node, fw_error *err)
{
    FW_AUTO_FREE char *normal = fw_pep440_normalize(node->text);
    if (normal && !strpbrk(normal, "+!"))
        return json_string(normal);
    fw_fail_at(err, node->place, "\"%.80s\" is not a version", node->text);
    fw_error_hint(err, "write it like 3.0.0 or 3.0.0b1");
    return NULL;
}

static json_t *read_word(const field *shape, const fw_node *node, fw_error *err)
{
    int64_t number;
    if (!fw_node_expect(node, FW_NODE_TEXT, err) ||
        (shape->type == NAME && !check_name(node->text, node->place, err)) ||
        (shape->type == VARIABLE && !fw_variable_check(node->text, node->place, err)) ||
        (shape->type == VERSION && !check_version(node->text, node->place, err)) ||
        (shape->type == CHOICE && !find_field(shape->fields, node->text, node->place, "way", err)))
        return NULL;
    if (shape->type == RELEASE)
        return read_release(node, err);
    if (shape->type == RANGE && !fw_range_valid(node->text)) {
        fw_fail_at(err, node->place, "\"%.80s\" is not a range like \">=12.8\"", node->text);
        fw_error_hint(err, "write comparisons with commas between, as in \">=12.3,<13\"");
        return NULL;
    }
    if (shape->type != NUMBER)
        return json_string(node->text);
    /* Some tools write every number with a point. */
    FW_AUTO_FREE char *whole =
        fw_copy_n(node->text, strlen(node->text) - (fw_ends_with(node->text, ".0") ? 2 : 0));
    if (fw_parse_integer(whole, 0, MAX_NUMBER, &number))
        return json_integer(number);
    fw_fail_at(err, node->place, "\"%.80s\" is not a whole number up to %d", node->text,
               MAX_NUMBER);
    fw_error_hint(err, "write only digits");
    return NULL;
}

static json_t *read_field(const field *shape, const fw_node *node, fw_error *err);

static json_t *read_record(const field *fields, const fw_node *node, fw_error *err)
{
    if (!fw_node_expect(node, FW_NODE_OBJECT, err))
        return NULL;
    FW_AUTO_JSON json_t *record = json_object();
    FW_EACH (member, node->children) {
        const field *shape = find_field(fields, member->key, member->key_place, "key", err);
        if (!shape || json_object_set_new(record, shape->name, read_field(shape, member, err)))
            return NULL;
    }
    return FW_STEAL(record);
}

static json_t *read_one(const field *shape, const fw_node *node, fw_error *err)
{
    switch (shape->type) {
    case RECORD:
        return read_record(shape->fields, node, err);
    case CONDITION:
        return fw_condition_read(node, err);
    case ENV:
        return fw_env_read(node, err);
    case PATCH:
        return fw_patch_read(node, true, err);
    case FLAG:
        if (node->kind == FW_NODE_FALSE)
            return json_false();
        return fw_node_expect(node, FW_NODE_TRUE, err) ? json_true() : NULL;
    default:
        return read_word(shape, node, err);
    }
}

static json_t *read_entries(const field *shape, const fw_node *node, fw_error *err)
{
    if (!fw_node_expect(node, FW_NODE_OBJECT, err))
        return NULL;
    FW_AUTO_JSON json_t *entries = json_object();
    FW_EACH (member, node->children) {
        if (shape->plurality == BY_VERSION && !check_version(member->key, member->key_place, err))
            return NULL;
        bool removes = shape->plurality == REMOVABLE && member->kind == FW_NODE_NULL;
        if (json_object_set_new(entries, member->key,
                                removes ? json_null() : read_one(shape, member, err)))
            return NULL;
    }
    return FW_STEAL(entries);
}

static json_t *read_field(const field *shape, const fw_node *node, fw_error *err)
{
    if (shape->plurality != LIST)
        return shape->plurality == ONE ? read_one(shape, node, err)
                                       : read_entries(shape, node, err);
    FW_AUTO_JSON json_t *list = json_array();
    fw_nodes items = fw_node_items(node);
    FW_EACH (item, items)
        if (json_array_append_new(list, read_one(shape, item, err)))
            return NULL;
    return FW_STEAL(list);
}

/* It comes first, since a later format's new keys would be reported in its place. */
static bool check_format(const fw_node *root, const char *key, const char *kind, fw_error *err)
{
    FW_EACH (member, root->children) {
        if (fw_equal(member->key, key) && !fw_equal(member->text, "1") &&
            !fw_equal(member->text, "1.0")) {
            fw_fail_at(err, member->place, "this fawheel reads only %s of %s 1", kind, key);
            return fw_error_hint(err, "write \"%s\": 1, or upgrade fawheel for a later one", key);
        }
    }
    return true;
}

json_t *fw_format_read_project(const fw_node *root, fw_error *err)
{
    if (!check_format(root, "format", "project files", err))
        return NULL;
    json_t *file = read_record(project_file, root, err);
    json_t *common = json_object();
    for (const field *one = rules; one->name; one++) {
        json_object_set(common, one->name, json_object_get(file, one->name));
        json_object_del(file, one->name);
    }
    json_object_set_new(file, "rules", common);
    return file;
}

json_t *fw_format_read(fw_file_format format, const char *path, const fw_embedded_file *built_in,
                       fw_error *err)
{
    FW_AUTO_TEXT fw_text content = {0};
    FW_AUTO_NODE fw_node root = {0};
    if (built_in) {
        fw_text_add_n(&content, built_in->data, built_in->size);
    } else if (!fw_file_read(path, LARGEST_FILE, &content, err)) {
        err->kind = FW_ERROR_USAGE;
        return NULL;
    }
    if (!fw_document_parse(content.data, content.length, path, &root, err))
        return NULL;
    if (format == FW_PROJECT_FILE)
        return fw_format_read_project(&root, err);
    return check_format(&root, "schema", "facts", err) ? read_record(facts_file, &root, err) : NULL;
}
