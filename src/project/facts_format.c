#include "facts_format.h"

#include <string.h>

#include "fawheel/base/units.h"
#include "fawheel/matrix/patch.h"
#include "fawheel/matrix/version.h"
#include "fawheel/wheel/name.h"

typedef enum {
    TEXT,
    VERSION,
    RELEASE, /* A wheel's public version, such as 3.0.0b1. */
    RANGE,
    CHOICE, /* The name of one of `fields`. */
    NUMBER,
    FLAG,
    CONDITION,
    PATCH,
    RECORD, /* An object with some of `fields`. */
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
    const struct field *fields; /* Ends with a NULL name. */
} field;

enum {
    MAX_FIELDS = 16,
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
    {"releases", VERSION, LIST, NULL},       {"class", TEXT, ONE, NULL},
    {"python", VERSION, LIST, NULL},         {"windows_python", VERSION, LIST, NULL},
    {"linux_x86_64", VERSION, LIST, NULL},   {"linux_aarch64", VERSION, LIST, NULL},
    {"windows_x86_64", VERSION, LIST, NULL}, {"rocm", VERSION, LIST, NULL},
    {"old_abi", VERSION, LIST, NULL},        {0},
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
    {"archs_by", CHOICE, ONE, archs_by},
    {"head_dims", VERSION, LIST, NULL},
    {"dtypes", TEXT, LIST, NULL},
    {"features", TEXT, LIST, NULL},
    {"kernels_by", CHOICE, ONE, kernels_by},
    {0},
};

static const field tag[] = {
    {"project", TEXT, ONE, NULL},
    {"version", RELEASE, ONE, NULL},
    {"directory", TEXT, ONE, NULL},
    {"package", TEXT, ONE, NULL},
    {"module", TEXT, ONE, NULL},
    {"python", RANGE, ONE, NULL},
    {"abi3", TEXT, ONE, NULL},
    {"remove", TEXT, LIST, NULL},
    {"class", TEXT, ONE, NULL},
    {"unreleased", FLAG, ONE, NULL},
    {"cuda", RECORD, ONE, backend},
    {"ck", RECORD, ONE, backend},
    {"triton", RECORD, ONE, backend},
    {"unused_submodules", TEXT, LIST, NULL},
    {0},
};

static const field variables[] = {
    {"when", CONDITION, ONE, NULL}, {"set", TEXT, BY_NAME, NULL}, {0}};

static const field file[] = {
    {"schema", NUMBER, ONE, NULL},        {"defaults", RECORD, ONE, defaults},
    {"torch", RECORD, BY_VERSION, torch}, {"cuda", RECORD, BY_VERSION, cuda},
    {"rocm", RECORD, BY_VERSION, rocm},   {"images", TEXT, REMOVABLE, NULL},
    {"targets", RANGE, REMOVABLE, NULL},  {"flash-attn", RECORD, BY_VERSION, tag},
    {"fa3", RECORD, BY_NAME, tag},        {"env", RECORD, REMOVABLE, variables},
    {"patches", PATCH, REMOVABLE, NULL},  {0},
};

static const field *find_field(const field *fields, const char *name, fw_place place,
                               const char *noun, fw_error *err)
{
    const char *names[MAX_FIELDS];
    size_t count = 0;
    for (; fields[count].name; count++) {
        if (fw_equal(fields[count].name, name))
            return &fields[count];
        names[count] = fields[count].name;
    }
    fw_fail_unknown(err, place, noun, name, names, count);
    return NULL;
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
        (shape->type == VERSION && !check_version(node->text, node->place, err)) ||
        (shape->type == CHOICE && !find_field(shape->fields, node->text, node->place, "way", err)))
        return NULL;
    if (shape->type == RELEASE)
        return read_release(node, err);
    if (shape->type == RANGE && !fw_range_valid(node->text)) {
        fw_fail_at(err, node->place, "\"%.80s\" is not a range like \">=12.8\"", node->text);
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
        if (!shape || json_object_set_new(record, member->key, read_field(shape, member, err)))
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
    case PATCH:
        return fw_facts_patch_read(node, err);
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

json_t *fw_facts_shape_read(const fw_node *root, fw_error *err)
{
    FW_EACH (member, root->children) {
        if (fw_equal(member->key, "schema") && !fw_equal(member->text, "1") &&
            !fw_equal(member->text, "1.0")) {
            fw_fail_at(err, member->place, "this fawheel reads only facts of schema 1");
            fw_error_hint(err, "write \"schema\": 1, or upgrade fawheel for a later one");
            return NULL;
        }
    }
    return read_record(file, root, err);
}
