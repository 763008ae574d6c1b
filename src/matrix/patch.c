#include "fawheel/matrix/patch.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "fawheel/base/units.h"
#include "fawheel/matrix/version.h"
#include "names.h"

enum {
    PLATFORM = 5,
    BACKEND,
    SUBJECT_COUNT
}; /* The subjects before these take ranges. */

static const char *const subjects[SUBJECT_COUNT] = {"flash-attn", "python",   "torch",  "cuda",
                                                    "rocm",       "platform", "backend"};

static bool names_one_of(const char *pattern, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (fnmatch(pattern, names[i], 0) == 0)
            return true;
    return false;
}

static bool check_test(size_t subject, const fw_node *test, fw_error *err)
{
    static const char *const backends[] = {"cuda", "ck", "triton"};
    if (!fw_node_expect(test, FW_NODE_TEXT, err))
        return false;
    if (subject == PLATFORM)
        return names_one_of(test->text, fw_platforms, FW_COUNT(fw_platforms)) ||
               fw_fail_unknown(err, test->place, "platform", test->text, fw_platforms,
                               FW_COUNT(fw_platforms));
    if (subject == BACKEND)
        return names_one_of(test->text, backends, FW_COUNT(backends)) ||
               fw_fail_unknown(err, test->place, "backend", test->text, backends,
                               FW_COUNT(backends));
    if (fw_range_valid(test->text))
        return true;
    fw_fail_at(err, test->place, "\"%.80s\" is not a range of versions", test->text);
    return fw_error_hint(err, "write it like \"2.8\", \">=2.14\" or \">=12.3,<13\"");
}

static bool read_tests(const fw_node *member, json_t *condition, fw_error *err)
{
    fw_key key = fw_key_find(member->key);
    const char *name = key < FW_AXIS_COUNT ? fw_keys[key].flag : member->key;
    size_t subject = 0;
    while (subject < SUBJECT_COUNT && !fw_equal(name, subjects[subject]))
        subject++;
    if (subject == SUBJECT_COUNT)
        return fw_fail_unknown(err, member->key_place, "condition", member->key, subjects,
                               SUBJECT_COUNT);
    if (json_object_get(condition, name))
        return fw_fail_respelt(err, member, name);
    json_t *tests = json_array();
    json_object_set_new(condition, name, tests);
    fw_nodes alternatives = fw_node_items(member);
    FW_EACH (test, alternatives) {
        if (!check_test(subject, test, err))
            return false;
        json_array_append_new(tests, json_string(test->text));
    }
    return true;
}

json_t *fw_condition_read(const fw_node *node, fw_error *err)
{
    if (!fw_node_expect(node, FW_NODE_OBJECT, err))
        return NULL;
    FW_AUTO_JSON json_t *condition = json_object();
    FW_EACH (member, node->children)
        if (!read_tests(member, condition, err))
            return NULL;
    return FW_STEAL(condition);
}

bool fw_condition_holds(const json_t *condition, const fw_circumstances *circumstances)
{
    const fw_circumstances *c = circumstances;
    const char *values[SUBJECT_COUNT] = {c->version, c->python,   c->torch,  c->cuda,
                                         c->rocm,    c->platform, c->backend};
    for (size_t subject = 0; subject < SUBJECT_COUNT; subject++) {
        const json_t *tests = json_object_get(condition, subjects[subject]);
        bool holds = !tests;
        for (size_t i = 0; !holds && values[subject] && i < json_array_size(tests); i++) {
            const char *test = json_string_value(json_array_get(tests, i));
            holds = subject < PLATFORM ? fw_range_holds(test, values[subject])
                                       : fnmatch(test, values[subject], 0) == 0;
        }
        if (!holds)
            return false;
    }
    return true;
}

static bool is_variable_name(const char *name)
{
    for (const char *letter = name; *letter; letter++)
        if (!isalnum((unsigned char)*letter) && *letter != '_')
            return false;
    return *name && !isdigit((unsigned char)*name);
}

bool fw_variable_check(const char *name, fw_place place, fw_error *err)
{
    if (is_variable_name(name))
        return true;
    fw_fail_at(err, place, "\"%.80s\" is not a variable's name", name);
    return fw_error_hint(err, "use letters, digits and underscores");
}

static bool read_variable(const fw_node *member, json_t *env, fw_error *err)
{
    if (!fw_variable_check(member->key, member->key_place, err))
        return false;
    /* Upstream's switches know only this spelling. */
    const char *text = member->kind == FW_NODE_TRUE    ? "TRUE"
                       : member->kind == FW_NODE_FALSE ? "FALSE"
                                                       : member->text;
    if (!text)
        return fw_node_expect(member, FW_NODE_TEXT, err);
    int64_t count;
    if ((fw_equal(member->key, "MAX_JOBS") || fw_equal(member->key, "NVCC_THREADS")) &&
        !fw_parse_integer(text, 1, FW_MOST_THREADS, &count)) {
        fw_fail_at(err, member->place, "%s is \"%.80s\"", member->key, text);
        return fw_error_hint(err, "give a whole number from 1 to %d", FW_MOST_THREADS);
    }
    json_object_set_new(env, member->key, fw_json_text(text));
    return true;
}

json_t *fw_env_read(const fw_node *node, fw_error *err)
{
    if (!fw_node_expect(node, FW_NODE_OBJECT, err))
        return NULL;
    FW_AUTO_JSON json_t *env = json_object();
    FW_EACH (member, node->children)
        if (!read_variable(member, env, err))
            return NULL;
    return FW_STEAL(env);
}

static bool stays_inside(const char *path)
{
    FW_AUTO_STRINGS fw_strings steps = {0};
    fw_strings_split(&steps, path, "/\\");
    return !strchr("/\\", *path) && !strchr(path, ':') && !fw_strings_contain(&steps, "..");
}

static bool read_member(const fw_node *member, bool by_compiler, json_t *patch, fw_error *err)
{
    static const char *const keys[] = {"name", "file", "find", "replace", "when", "compiler"};
    size_t count = FW_COUNT(keys) - !by_compiler;
    if (fw_equal(member->key, "when"))
        return json_object_set_new(patch, "when", fw_condition_read(member, err)) == 0;
    size_t i = 0;
    while (i < count && !fw_equal(member->key, keys[i]))
        i++;
    if (i == count)
        return fw_fail_unknown(err, member->key_place, "key", member->key, keys, count);
    if (!fw_node_expect(member, FW_NODE_TEXT, err))
        return false;
    if (!*member->text && !fw_equal(member->key, "replace")) {
        fw_fail_at(err, member->place, "a patch's \"%s\" is empty", member->key);
        return fw_error_hint(err, "only \"replace\" may be empty");
    }
    if (fw_equal(member->key, "file") && !stays_inside(member->text)) {
        fw_fail_at(err, member->place, "\"%.80s\" is outside the source tree", member->text);
        return fw_error_hint(err, "give a path from its root, or one that begins $CUDA_HOME/");
    }
    json_object_set_new(patch, member->key, json_string(member->text));
    return true;
}

json_t *fw_patch_read(const fw_node *node, bool by_compiler, fw_error *err)
{
    static const char *const required[] = {"file", "find", "replace"};
    if (!fw_node_expect(node, FW_NODE_OBJECT, err))
        return NULL;
    FW_AUTO_JSON json_t *patch = json_object();
    FW_EACH (member, node->children)
        if (!read_member(member, by_compiler, patch, err))
            return NULL;
    for (size_t i = 0; i < FW_COUNT(required); i++) {
        if (!json_object_get(patch, required[i])) {
            fw_fail_at(err, node->place, "this patch has no \"%s\"", required[i]);
            fw_error_hint(err, "a patch needs \"file\", \"find\" and \"replace\"");
            return NULL;
        }
    }
    if (!json_object_get(patch, "name"))
        json_object_set(patch, "name", json_object_get(patch, "file"));
    return FW_STEAL(patch);
}
