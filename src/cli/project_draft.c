#include "project_draft.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"
#include "fawheel/base/files.h"
#include "fawheel/http/url.h"
#include "fawheel/source/survey.h"
#include "fawheel/wheel/name.h"

void fw_project_draft_clear(fw_project_draft *draft)
{
    json_decref(draft->file);
    free(draft->version);
}

static void set_list(json_t *object, const char *key, const fw_strings *list)
{
    if (list->count)
        json_object_set_new(object, key, fw_json_strings(list));
}

/* With only the keys that differ from their defaults. */
static json_t *describe(const fw_survey *survey, const char *name, const char *source)
{
    json_t *file = json_pack("{siso}", "format", 1, "name", fw_json_text(name));
    if (source)
        json_object_set_new(file, "source", fw_json_text(source));
    if (!fw_equal(survey->directory, "."))
        json_object_set_new(file, "directory", fw_json_text(survey->directory));
    FW_AUTO_JSON json_t *env = json_object();
    FW_EACH (variable, survey->force_variables)
        json_object_set_new(env, *variable, json_string("TRUE"));
    if (json_object_size(env))
        json_object_set(file, "env", env);
    set_list(file, "build_requires", &survey->build_requires);
    set_list(file, "toolkit_libraries", &survey->toolkit_libraries);
    FW_AUTO_JSON json_t *backend = json_object();
    set_list(backend, "submodules", source ? &survey->submodules : &(fw_strings){0});
    if (json_object_size(backend))
        json_object_set(file, "cuda", backend);
    if (survey->knows_rocm)
        json_object_set(file, "rocm", backend);
    return file;
}

/* Tags are named in one of two ways, and `prefix` gets the one that this repository has. */
static fw_source *fetch(fw_source_request request, const char **prefix, fw_error *err)
{
    FW_AUTO_FREE char *tag = fw_format("v%s", request.version ? request.version : "");
    FW_AUTO_ERROR fw_error ignored = {0};
    request.ref = request.version ? tag : FW_GIT_HEAD;
    fw_source *source = fw_source_get(&request, err);
    if (source || !request.version || !strchr(request.location, ':'))
        return source;
    request.ref = request.version;
    *prefix = "";
    source = fw_source_get(&request, &ignored);
    if (source)
        fw_error_clear(err);
    return source;
}

bool fw_project_draft_make(const fw_call *call, const char *where, const char *version,
                           fw_project_draft *draft, fw_error *err)
{
    bool on_pypi = !strpbrk(where, ":/") && access(where, F_OK) != 0;
    FW_AUTO_FREE char *name = fw_project_normalize(on_pypi ? where : "project");
    fw_source_request request = {.project = name,
                                 .location = on_pypi ? "pypi" : where,
                                 .takes_working_tree = true,
                                 .cancel = call->cancel};
    FW_AUTO_FREE char *newest =
        on_pypi && !version ? fw_source_newest_release(&request, err) : NULL;
    request.version = version ? version : newest;
    if (on_pypi && !request.version)
        return false;
    const char *prefix = NULL;
    FW_AUTO(fw_source_free) fw_source *source = fetch(request, &prefix, err);
    FW_AUTO_SURVEY fw_survey survey = {0};
    if (!source)
        return false;
    FW_AUTO_FREE char *shown = on_pypi ? fw_copy(where) : fw_url_without_credentials(where);
    if (!fw_source_survey(source, NULL, &survey, err))
        return fw_error_wrap(err, "%s cannot be built", shown);

    FW_AUTO_FREE char *found = survey.version ? fw_pep440_normalize(survey.version) : NULL;
    const char *release = request.version ? request.version : found;
    if (!release)
        return fw_fail(err, FW_ERROR_FAILED, "%s does not tell its version", shown) ||
               fw_error_hint(err, "give it with --project-version");
    FW_AUTO_FREE char *real = realpath(where, NULL);
    FW_AUTO_FREE char *last = fw_replace(fw_base_name(real ? real : shown), ".git", "");
    if (!on_pypi && !survey.name)
        fw_cli_warn(call, "its files do not tell its name, which is taken to be %s", last);
    draft->file = describe(&survey,
                           on_pypi       ? name
                           : survey.name ? survey.name
                                         : last,
                           on_pypi ? NULL : shown);
    if (prefix)
        json_object_set_new(draft->file, "tag_prefix", json_string(prefix));
    bool is_of_commit = !request.version && !fw_starts_with(source->identity, "sha256:");
    draft->version =
        fw_format("%s%s%s", release, is_of_commit ? "@" : "", is_of_commit ? source->identity : "");
    json_object_set_new(draft->file, "usual_version", fw_json_text(release));
    return true;
}
