#include "following.h"

#include "cli.h"
#include "fawheel/base/redact.h"
#include "fawheel/project/known_versions.h"
#include "fawheel/run/source_version.h"
#include "fawheel/source/lookup.h"

void fw_following_clear(fw_following *following)
{
    json_decref(following->projects);
}

static json_t *refs_in(const json_t *projects, const fw_project *project)
{
    return json_object_get(json_object_get(projects, project->name), "refs");
}

static char *look_up(const fw_following *self, const fw_project *project, const char *location,
                     const char *selector, fw_error *err)
{
    fw_source_request request = {project->pypi_name, location, fw_git_ref_of(selector),
                                 .cancel = self->call->cancel};
    FW_AUTO_FREE char *commit = fw_source_commit(&request, err);
    if (!commit || fw_starts_with(selector, FW_COMMIT_PREFIX))
        return commit ? fw_format(FW_COMMIT_PREFIX "%s", commit) : NULL;
    request.ref = commit;
    FW_AUTO_FREE char *version = fw_version_at_commit(project, &request, err);
    return version ? fw_format("%s@%s", version, commit) : NULL;
}

static bool select_ref(fw_following *self, const fw_project *project, const fw_cell *cell,
                       fw_strings *versions, fw_error *err)
{
    const char *selector = fw_cell_text(cell, FW_KEY_VERSION);
    const char *location =
        cell->values[FW_KEY_SOURCE] ? fw_cell_text(cell, FW_KEY_SOURCE) : project->source;
    FW_AUTO_FREE char *shown = fw_redact(location);
    FW_AUTO_FREE char *key = fw_format("%s %s", shown, selector);
    const char *pinned =
        fw_json_string(refs_in(fw_facts_table(self->facts, "projects"), project), key);
    if (pinned && !self->is_for_refresh) {
        FW_AUTO_FREE char *plain = fw_any_project_version(pinned);
        fw_strings_add(versions, plain ? plain : "");
        return plain ||
               fw_fail(err, FW_ERROR_USAGE, "the facts have \"%.100s\" for %s, which is no version",
                       pinned, key) ||
               fw_error_hint(err, "write them again with `fawheel facts`");
    }
    if (!self->projects)
        self->projects = json_object();
    if (!json_object_get(self->projects, project->name))
        json_object_set_new(self->projects, project->name, json_pack("{s{}}", "refs"));
    json_t *refs = refs_in(self->projects, project);
    if (!json_object_get(refs, key)) {
        FW_AUTO_FREE char *version = look_up(self, project, location, selector, err);
        if (!version)
            return fw_error_wrap(err, "%s", selector);
        fw_cli_note(self->call, "%s is %s", selector, version);
        json_object_set_new(refs, key, json_string(version));
    }
    fw_strings_add(versions, fw_json_string(refs, key));
    return true;
}

static bool select_versions(void *context, const fw_matrix *matrix, const fw_cell *cell, fw_key key,
                            fw_strings *versions, fw_error *err)
{
    fw_following *self = context;
    const fw_project *project = fw_facts_add_project_of(self->facts, matrix, cell, err);
    if (!project)
        return false;
    if (fw_git_ref_of(fw_cell_text(cell, key)))
        return select_ref(self, project, cell, versions, err);
    if (self->is_for_refresh)
        fw_strings_add(versions, fw_cell_text(cell, key));
    else
        fw_known_select(self->facts, project, cell, key, versions);
    return true;
}

fw_selecting fw_following_selecting(fw_following *following)
{
    return (fw_selecting){select_versions, following};
}
