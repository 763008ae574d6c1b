#include "fawheel/project/facts.h"

#include <limits.h>
#include <stdlib.h>

#include "fawheel/base/embedded.h"
#include "fawheel/matrix/version.h"
#include "format.h"
#include "inheritance.h"

#define BUILT_IN "matrix/facts.json"

typedef struct {
    char *which; /* As cells name it. */
    fw_project *project;
} named_project;

struct fw_facts {
    json_t *file;
    json_t *tables;
    json_t *changes; /* To the default project. */
    json_t *wheel_checks;
    fw_strings torches; /* The minor versions in "torch", oldest first. */
    fw_version newest_python;
    FW_ARRAY(named_project) projects;
};

static void resolve_torch(fw_facts *facts)
{
    json_t *table = fw_facts_table(facts, "torch");
    FW_AUTO_STRINGS fw_strings names = {0};
    fw_table_list_names(table, &names);
    FW_EACH (name, names) {
        FW_AUTO_FREE char *minor = fw_minor_version(*name);
        if (fw_equal(minor, *name))
            fw_strings_add(&facts->torches, minor);
        else
            fw_table_inherit(table, *name, json_object_get(table, minor), NULL);
        const json_t *pythons = json_object_get(json_object_get(table, *name), "python");
        for (size_t i = 0; i < json_array_size(pythons); i++) {
            fw_version python = fw_version_parse(fw_list_item(pythons, i));
            if (fw_version_compare(python, facts->newest_python, 2) > 0)
                facts->newest_python = python;
        }
    }
}

static const char *project_of(const fw_cell *cell)
{
    return cell->values[FW_KEY_PROJECT] ? fw_cell_text(cell, FW_KEY_PROJECT) : FW_DEFAULT_PROJECT;
}

fw_project *fw_facts_project(const fw_facts *facts, const fw_cell *cell)
{
    FW_EACH (named, facts->projects)
        if (fw_equal(named->which, project_of(cell)))
            return named->project;
    return NULL;
}

const json_t *fw_facts_wheel_rules(const fw_facts *facts, const char *name, const char *version)
{
    const fw_project *last = NULL; /* A user's file comes after the built-in ones. */
    FW_EACH (named, facts->projects)
        last = json_object_get(named->project->wheel_checks, name) ? named->project : last;
    bool is_second = last && !fw_equal(name, fw_project_wheel_name(last, false));
    return last ? fw_project_rules(last, is_second ? FW_COMMIT_PREFIX : version).entry : NULL;
}

static fw_project *add_project(fw_facts *facts, const char *which, const fw_matrix *matrix,
                               fw_error *err)
{
    fw_project *project = fw_project_load(which, matrix, facts->changes, err);
    if (project) {
        *FW_APPEND(facts->projects) = (named_project){fw_copy(which), project};
        json_object_update(facts->wheel_checks, (json_t *)project->wheel_checks);
    }
    return project;
}

const fw_project *fw_facts_add_project(fw_facts *facts, const char *which, fw_error *err)
{
    return which ? add_project(facts, which, NULL, err) : facts->projects.items[0].project;
}

fw_project *fw_facts_add_project_of(fw_facts *facts, const fw_matrix *matrix, const fw_cell *cell,
                                    fw_error *err)
{
    fw_project *project = fw_facts_project(facts, cell);
    return project ? project : add_project(facts, project_of(cell), matrix, err);
}

bool fw_facts_add_matrix(fw_facts *facts, const fw_matrix *matrix, fw_error *err)
{
    FW_EACH (cell, matrix->cells)
        if (!fw_facts_add_project_of(facts, matrix, cell, err))
            return false;
    return true;
}

const json_t *fw_facts_wheel_checks(const fw_facts *facts)
{
    return facts->wheel_checks;
}

/* What a facts file says of the default project, in the form of a project file. */
static json_t *project_changes(const json_t *file)
{
    return json_pack("{sO* sO* sO* sO*}", "source",
                     json_object_get(json_object_get(file, "defaults"), "source"), "versions",
                     json_object_get(file, FW_DEFAULT_PROJECT), "commits",
                     json_object_get(file, "fa3"), "patches", json_object_get(file, "patches"));
}

fw_facts *fw_facts_load(const char *path, const fw_matrix *matrix, fw_error *err)
{
    FW_AUTO_FACTS fw_facts *facts = fw_alloc(sizeof *facts);
    facts->tables = fw_format_read(FW_FACTS_FILE, BUILT_IN, fw_embedded_find(BUILT_IN), err);
    FW_AUTO_JSON json_t *file =
        path ? fw_format_read(FW_FACTS_FILE, path, NULL, err) : json_object();
    if (!facts->tables || !file)
        return NULL;
    fw_table_extend(facts->tables, file);
    resolve_torch(facts);
    facts->file = json_incref(file);

    facts->changes = project_changes(file);
    facts->wheel_checks = json_object();
    if (!add_project(facts, FW_DEFAULT_PROJECT, NULL, err))
        return NULL;
    FW_AUTO_STRINGS fw_strings others = fw_project_built_in_names();
    FW_EACH (name, others)
        if (!fw_equal(*name, FW_DEFAULT_PROJECT) && !add_project(facts, *name, NULL, err))
            return NULL;
    return !matrix || fw_facts_add_matrix(facts, matrix, err) ? FW_STEAL(facts) : NULL;
}

void fw_facts_free(fw_facts *facts)
{
    if (!facts)
        return;
    json_decref(facts->file);
    json_decref(facts->tables);
    json_decref(facts->changes);
    json_decref(facts->wheel_checks);
    FW_EACH (named, facts->projects) {
        free(named->which);
        fw_project_release(&named->project);
    }
    free(facts->projects.items);
    fw_strings_clear(&facts->torches);
    free(facts);
}

void fw_facts_release(fw_facts **facts)
{
    fw_facts_free(FW_STEAL(*facts));
}

const json_t *fw_facts_file(const fw_facts *facts)
{
    return facts->file;
}

json_t *fw_facts_table(const fw_facts *facts, const char *name)
{
    return json_object_get(facts->tables, name);
}

const char *fw_facts_default(const fw_facts *facts, const char *name)
{
    return fw_json_string(fw_facts_table(facts, "defaults"), name);
}

fw_table_entry fw_facts_torch(const fw_facts *facts, const char *version)
{
    const json_t *table = fw_facts_table(facts, "torch");
    FW_AUTO_FREE char *minor = fw_minor_version(version);
    if (json_object_get(table, version))
        return (fw_table_entry){json_object_get(table, version), version, true};
    return fw_table_find_latest(table, &facts->torches, minor);
}

const json_t *fw_facts_toolkit(const fw_facts *facts, const char *table, const char *version)
{
    FW_AUTO_FREE char *minor = fw_minor_version(version);
    return json_object_get(fw_facts_table(facts, table), minor);
}

const char *fw_nearest_build(const json_t *builds, const char *toolkit, int reach)
{
    fw_version wanted = fw_version_parse(toolkit);
    const char *nearest = NULL;
    for (size_t i = 0; i < json_array_size(builds); i++) {
        const char *build = fw_list_item(builds, i);
        fw_version version = fw_version_parse(build);
        int distance = abs(version.parts[1] - wanted.parts[1]);
        if (version.parts[0] != wanted.parts[0] || distance > reach ||
            (distance == reach && nearest && fw_version_order(build, nearest) > 0))
            continue;
        nearest = build;
        reach = distance;
    }
    return nearest;
}

fw_cxx_abi fw_facts_published_abi(const fw_facts *facts, const char *torch, const char *cuda)
{
    FW_AUTO_FREE char *minor = fw_minor_version(torch);
    const json_t *entry = fw_facts_torch(facts, minor).entry;
    const json_t *old = json_object_get(entry, "old_abi");
    const char *build =
        cuda ? fw_nearest_build(json_object_get(entry, "linux_x86_64"), cuda, INT_MAX) : NULL;
    if (old && !build)
        return FW_ABI_UNKNOWN;
    return fw_list_has(old, build) ? FW_ABI_OLD : FW_ABI_CXX11;
}

bool fw_facts_python_is_new(const fw_facts *facts, const char *python)
{
    return fw_version_compare(fw_version_parse(python), facts->newest_python, 2) > 0;
}
