#include "requirements.h"

typedef struct {
    json_t *file;
    const char *origin;
    fw_error *err;
} check;

bool fw_project_check_name(const json_t *file, const char *origin, fw_error *err)
{
    if (json_object_get(file, "name"))
        return true;
    fw_fail(err, FW_ERROR_USAGE, "%s: the project has no \"name\"", origin);
    return fw_error_hint(err,
                         "add the name that pip installs it by, as in \"name\": \"my-kernels\"");
}

/* `place` is the path of keys to `rules`. */
static bool check_backend(const check *c, const char *place, const json_t *rules)
{
    const char *archs_by = fw_json_string(rules, "archs_by");
    const char *kernels_by = fw_json_string(rules, "kernels_by");
    bool by_switches = fw_equal(kernels_by, "switches");
    bool by_files = fw_equal(kernels_by, "files");
    bool trims = json_array_size(json_object_get(rules, "head_dims")) ||
                 json_array_size(json_object_get(rules, "dtypes"));
    const struct {
        bool applies;
        const char *cause;
        const char *within; /* NULL for the top of the file. */
        const char *key;
    } needs[] = {
        {fw_equal(archs_by, "patch"), "takes targets out by a patch", NULL, "arch_patch"},
        {fw_equal(archs_by, "switches") || by_switches, "builds less by switches", "switches",
         "disable"},
        {by_files, "leaves out kernels by their files", "kernels", "patterns"},
        {trims && !by_files && !by_switches, "leaves out kernels by a variable", "variables",
         "head_dims"},
        {json_array_size(json_object_get(rules, "features")) && !by_switches,
         "leaves out features by macros", "switches", "macro"},
        {rules && fw_ends_with(place, "triton"), "is chosen by a variable", "variables", "triton"},
    };
    for (size_t i = 0; i < FW_COUNT(needs); i++) {
        const char *within = needs[i].within;
        if (!needs[i].applies ||
            json_object_get(within ? json_object_get(c->file, within) : c->file, needs[i].key))
            continue;
        fw_fail(c->err, FW_ERROR_USAGE, "%s: %s %s, and the project has no \"%s\"", c->origin,
                place, needs[i].cause, needs[i].key);
        return within ? fw_error_hint(c->err, "add it under \"%s\"", within)
                      : fw_error_hint(c->err, "add it at the top");
    }
    return true;
}

/* `place` is "", or ends in a dot. */
static bool check_entry(const check *c, const char *place, const json_t *rules)
{
    static const char *const backends[] = {"cuda", "ck", "triton"};
    static const char *const of_commits[] = {"title", "version", "abi3"};
    for (size_t i = 0; fw_starts_with(place, "commits") && i < FW_COUNT(of_commits); i++) {
        if (!json_object_get(rules, of_commits[i])) {
            fw_fail(c->err, FW_ERROR_USAGE, "%s: %s%s is missing", c->origin, place, of_commits[i]);
            return fw_error_hint(c->err,
                                 "add it under \"latest\", from which every commit inherits");
        }
    }
    for (size_t i = 0; i < FW_COUNT(backends); i++) {
        FW_AUTO_FREE char *backend = fw_format("%s%s", place, backends[i]);
        if (!check_backend(c, backend, json_object_get(rules, backends[i])))
            return false;
    }
    return true;
}

bool fw_project_check_rules(json_t *file, const char *origin, fw_error *err)
{
    static const char *const tables[] = {"versions", "commits"};
    const check c = {file, origin, err};
    if (!check_entry(&c, "", json_object_get(file, "rules")))
        return false;
    for (size_t i = 0; i < FW_COUNT(tables); i++) {
        const char *name;
        json_t *rules;
        json_object_foreach (json_object_get(file, tables[i]), name, rules) {
            FW_AUTO_FREE char *place = fw_format("%s.\"%.80s\".", tables[i], name);
            if (!check_entry(&c, place, rules))
                return false;
        }
    }
    return true;
}
