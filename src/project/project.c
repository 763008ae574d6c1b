#include "fawheel/project/project.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "fawheel/base/encoding.h"
#include "fawheel/base/files.h"
#include "fawheel/matrix/paths.h"
#include "fawheel/matrix/version.h"
#include "fawheel/wheel/name.h"
#include "format.h"
#include "inheritance.h"
#include "requirements.h"

#define BUILT_IN "matrix/projects/"
#define LARGEST_TEST 32768 /* It travels as an argument. */
#define LATEST "latest"

/* By name. They are read once, and never freed. */
static json_t *built_in_files;

static void read_built_in_files(void)
{
    FW_AUTO_ERROR fw_error err = {0};
    built_in_files = json_object();
    for (const fw_embedded_file *one = fw_embedded_files; one->path; one++) {
        if (!fw_starts_with(one->path, BUILT_IN))
            continue;
        json_t *file = fw_format_read(FW_PROJECT_FILE, one->path, one, &err);
        if (json_object_set_new(built_in_files, fw_json_string(file, "name"), file) != 0)
            abort(); /* It is part of the binary. */
    }
}

fw_strings fw_project_built_in_names(void)
{
    static pthread_once_t read = PTHREAD_ONCE_INIT;
    pthread_once(&read, read_built_in_files);
    fw_strings names = {0};
    FW_EACH_MEMBER (name, file, built_in_files)
        fw_strings_add(&names, name);
    return names;
}

static json_t *read_built_in(const char *name, fw_error *err)
{
    FW_AUTO_FREE char *wanted = fw_project_normalize(name);
    FW_AUTO_STRINGS fw_strings names = fw_project_built_in_names();
    if (fw_strings_contain(&names, wanted))
        return json_deep_copy(json_object_get(built_in_files, wanted));
    FW_AUTO_FREE char *list = fw_strings_join(&names, ", ");
    fw_fail(err, FW_ERROR_USAGE, "there is no built-in project \"%.80s\"", name);
    fw_error_hint(
        err, "give %s, or the path of a project file, which `fawheel init --project %.80s` writes",
        list, name);
    return NULL;
}

/* A backend that names no targets gets these by default, and the `more` if they are asked for. */
static void add_usual_backend(json_t *rules, const char *name, const char *archs, const char *more)
{
    FW_AUTO_STRINGS fw_strings usual = {0}, others = {0};
    fw_strings_split(&usual, archs, " ");
    fw_strings_split(&others, more, " ");
    FW_AUTO_JSON json_t *defaults = json_pack("{soso}", "archs", fw_json_strings(&usual),
                                              "more_archs", fw_json_strings(&others));
    json_t *backend = json_object_get(rules, name);
    if (!json_object_get(backend, "archs"))
        json_object_update_missing(backend, defaults);
    if (!json_object_get(backend, "archs_by"))
        json_object_set_new(backend, "archs_by", json_string("variable"));
}

/* The file over the defaults of an ordinary extension. */
static json_t *with_defaults(json_t *file)
{
    FW_AUTO_FREE char *name = fw_project_normalize(fw_json_string(file, "name"));
    FW_AUTO_FREE char *package = fw_replace(name, "-", "_");
    bool names_package = json_object_get(json_object_get(file, "rules"), "package");
    json_t *whole = json_pack("{ss ss ss+ ss ss sb s{ss} s{ss ss ss s[] s{}}}", "title", name,
                              "pypi_name", name, "id_prefix", name, "-", "source", "pypi",
                              "tag_prefix", "v", "imports_package", names_package, "variables",
                              "cuda_archs", FW_TORCH_ARCHS, "rules", "project", package, "package",
                              package, "directory", ".", "modules", "cuda");
    fw_table_extend(whole, file);
    json_object_set_new(whole, "name", json_string(name));
    bool is_ordinary =
        fw_equal(fw_json_string(json_object_get(whole, "variables"), "cuda_archs"), FW_TORCH_ARCHS);
    json_t *rules = json_object_get(whole, "rules");
    add_usual_backend(rules, "cuda", "80 90 100 120", is_ordinary ? "70 75 87 110" : "");
    add_usual_backend(rules, "ck", "gfx90a gfx942 gfx950",
                      "gfx908 gfx1030 gfx1100 gfx1101 gfx1102 gfx1150 gfx1151 gfx1200 gfx1201");
    return whole;
}

/* As in a matrix, a relative path starts from the file's folder. */
static void anchor_source(json_t *file, const char *folder)
{
    FW_AUTO_FREE char *source =
        fw_key_locate(FW_KEY_SOURCE, fw_json_string(file, "source"), folder);
    json_object_set_new(file, "source", fw_json_text(source));
}

/* Replaces a script's path with its text. A built-in project's, for which `folder` is NULL, lies
 * with the driver's code. */
static bool read_script(json_t *file, const char *key, const char *path, const char *folder,
                        fw_error *err)
{
    const char *name = fw_json_string(file, key);
    if (!name)
        return true;
    FW_AUTO_FREE char *script =
        *name == '/' ? fw_copy(name) : fw_format("%s/%s", folder ? folder : "", name);
    FW_AUTO_TEXT fw_text content = {0};
    /* A copy of a built-in file may go on naming the built-in scripts. */
    FW_AUTO_FREE char *inside = fw_format("docker/driver/projects/%s", name);
    if (!folder || (!fw_is_file(script) && fw_embedded_find(inside)))
        fw_text_add(&content, fw_embedded_find(inside)->data);
    else if (!fw_file_read(script, LARGEST_TEST, &content, err)) {
        err->kind = FW_ERROR_USAGE;
        fw_error_hint(err, "name a Python file, by its path from the project file's folder");
        return fw_error_wrap(err, "%s: %s", path, key);
    }
    FW_AUTO_FREE char *text = fw_decode_text(content.data, content.length);
    json_object_set_new(file, key, fw_json_text(text));
    return text || fw_fail(err, FW_ERROR_USAGE, "%s: %s is not a text file", path, name);
}

static void resolve_versions(fw_project *project)
{
    static const char *const own[] = {"class", "unreleased", NULL};
    const json_t *common = json_object_get(project->file, "rules");
    json_t *versions = json_object_get(project->file, "versions");
    const json_t *parent = common;
    fw_table_list_names(versions, &project->versions);
    FW_EACH (version, project->versions) {
        fw_table_inherit(versions, *version, parent, own);
        parent = json_object_get(versions, *version);
    }

    json_t *commits = json_object_get(project->file, "commits");
    FW_AUTO_STRINGS fw_strings names = {0};
    fw_table_list_names(commits, &names);
    fw_table_inherit(commits, LATEST, commits ? common : NULL, own);
    FW_EACH (name, names)
        fw_table_inherit(commits, *name, json_object_get(commits, LATEST), own);
}

static void add_wheel_check(json_t *checks, const json_t *rules, bool uniform)
{
    FW_AUTO_FREE char *name = rules ? fw_project_normalize(fw_json_string(rules, "project")) : NULL;
    if (name)
        json_object_set_new(checks, name, json_boolean(uniform));
}

static void fill_fields(fw_project *project)
{
    json_t *file = project->file;
    const json_t *variables = json_object_get(file, "variables");
    const json_t *switches = json_object_get(file, "switches");
    project->name = fw_json_string(file, "name");
    project->title = fw_json_string(file, "title");
    project->id_prefix = fw_json_string(file, "id_prefix");
    project->source = fw_json_string(file, "source");
    project->pypi_name = fw_json_string(file, "pypi_name");
    project->tag_prefix = fw_json_string(file, "tag_prefix");
    project->tags_in_clones = fw_json_flag(file, "tags_in_clones");
    project->imports_package = fw_json_flag(file, "imports_package");
    project->is_ordinary = fw_equal(fw_json_string(variables, "cuda_archs"), FW_TORCH_ARCHS);
    project->usual_version = fw_json_string(file, "usual_version");
    project->version_file = fw_json_string(file, "version_file");
    project->test = fw_json_string(file, "test");
    project->before_import = fw_json_string(file, "before_import");
    project->variables = (fw_project_variables){
        .label = fw_json_string(variables, "label"),
        .cuda_archs = fw_json_string(variables, "cuda_archs"),
        .rocm_archs = fw_json_string(variables, "rocm_archs"),
        .head_dims = fw_json_string(variables, "head_dims"),
        .toolkit = fw_json_string(variables, "toolkit"),
        .triton = fw_json_string(variables, "triton"),
    };
    project->switches = (fw_project_switches){
        .prefix = fw_json_string(switches, "prefix"),
        .disable = fw_json_string(switches, "disable"),
        .macro = fw_json_string(switches, "macro"),
        .archs = json_object_get(switches, "archs"),
        .fixed_dtype = fw_json_string(switches, "fixed_dtype"),
        .head_dim_feature = fw_json_string(switches, "head_dim_feature"),
        .uneven_feature = fw_json_string(switches, "uneven_feature"),
    };
    project->env = json_object_get(file, "env");
    project->reserved = json_object_get(file, "reserved_variables");
    project->patches = json_object_get(file, "patches");
    project->arch_patch = json_object_get(file, "arch_patch");
    project->kernels = json_object_get(file, "kernels");
    project->index = json_object_get(file, "index");

    json_t *checks = json_object();
    add_wheel_check(checks, json_object_get(file, "rules"), fw_json_flag(file, "uniform_targets"));
    add_wheel_check(checks, fw_project_rules(project, FW_COMMIT_PREFIX).entry, false);
    json_object_set_new(file, "wheel_checks", checks);
    project->wheel_checks = checks;
}

/* `file` may be NULL, for a failure. `folder` is NULL for a built-in one. */
static fw_project *make(json_t *file, const char *origin, const char *folder, json_t *changes,
                        fw_error *err)
{
    if (!file || !fw_project_check_name(file, origin, err))
        return NULL;
    FW_AUTO_PROJECT fw_project *project = fw_project_hold(fw_alloc(sizeof *project));
    project->file = with_defaults(file);
    if (folder)
        anchor_source(project->file, folder);
    if (fw_equal(fw_json_string(project->file, "name"), FW_DEFAULT_PROJECT))
        fw_table_extend(project->file, changes);
    if (!read_script(project->file, "test", origin, folder, err) ||
        !read_script(project->file, "before_import", origin, folder, err))
        return NULL;
    resolve_versions(project);
    fill_fields(project);
    return fw_project_check_rules(project->file, origin, err) ? FW_STEAL(project) : NULL;
}

fw_project *fw_project_load(const char *which, const fw_matrix *matrix, json_t *changes,
                            fw_error *err)
{
    const fw_node *object = matrix ? fw_matrix_object(matrix, which) : NULL;
    bool is_file = fw_names_project_file(which);
    FW_AUTO_FREE char *folder = is_file ? fw_folder_of(which) : NULL;
    FW_AUTO_JSON json_t *file = object    ? fw_format_read_project(object, err)
                                : is_file ? fw_format_read(FW_PROJECT_FILE, which, NULL, err)
                                          : read_built_in(which, err);
    return make(file, object ? object->place.origin : which, object ? matrix->folder : folder,
                changes, err);
}

static fw_project *default_project;

static void load_default(void)
{
    FW_AUTO_ERROR fw_error err = {0};
    default_project = fw_project_load(FW_DEFAULT_PROJECT, NULL, NULL, &err);
    if (!default_project)
        abort(); /* It is part of the binary. */
}

const fw_project *fw_project_default(void)
{
    static pthread_once_t loaded = PTHREAD_ONCE_INIT;
    pthread_once(&loaded, load_default);
    return default_project;
}

fw_project *fw_project_hold(fw_project *project)
{
    project->holders++;
    return project;
}

void fw_project_release(fw_project **project)
{
    fw_project *held = FW_STEAL(*project);
    if (!held || --held->holders)
        return;
    json_decref(held->file);
    fw_strings_clear(&held->versions);
    free(held);
}

fw_table_entry fw_project_rules(const fw_project *project, const char *version)
{
    if (fw_starts_with(version, FW_COMMIT_PREFIX)) {
        const json_t *table = json_object_get(project->file, "commits");
        const char *commit = version + strlen(FW_COMMIT_PREFIX);
        const char *name = json_object_get(table, commit) ? commit : LATEST;
        return (fw_table_entry){json_object_get(table, name), name, name == commit};
    }
    if (!project->versions.count)
        return (fw_table_entry){json_object_get(project->file, "rules"), NULL, true};
    return fw_table_find_latest(json_object_get(project->file, "versions"), &project->versions,
                                version);
}

const char *fw_project_known_commit(const fw_project *project, const char *start)
{
    const char *last = NULL;
    FW_EACH_MEMBER (commit, rules, json_object_get(project->file, "commits"))
        last = !fw_equal(commit, LATEST) && fw_starts_with(commit, start) ? commit : last;
    return last;
}

const char *fw_project_wheel_name(const fw_project *project, bool second)
{
    json_t *checks = (json_t *)project->wheel_checks;
    void *first = json_object_iter(checks);
    return json_object_iter_key(second ? json_object_iter_next(checks, first) : first);
}

const char *fw_project_later_version(const fw_project *project, const char *version,
                                     const char *backend, const char *toolkit)
{
    FW_EACH (name, project->versions) {
        const json_t *rules = json_object_get(json_object_get(project->file, "versions"), *name);
        const char *range = fw_json_string(json_object_get(rules, backend), "toolkit");
        if (fw_version_order(*name, version) > 0 && range && fw_range_holds(range, toolkit))
            return *name;
    }
    return NULL;
}

json_t *fw_project_for_driver(const fw_project *project, json_t *modules)
{
    static const char *const keys[] = {
        "name",           "pypi_name",        "title", "variables", "setup_variables",
        "kernels",        "before_import",    "test",  "renumber",  "imports_package",
        "build_requires", "toolkit_libraries"};
    json_t *part = json_object();
    for (size_t i = 0; i < FW_COUNT(keys); i++)
        json_object_set_new(part, keys[i], json_deep_copy(json_object_get(project->file, keys[i])));
    json_object_set_new(part, "modules", json_deep_copy(modules));
    return part;
}
