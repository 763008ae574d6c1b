#include "fawheel/plan/job.h"

#include <stdlib.h>
#include <string.h>

const char *fw_backend_name(fw_backend backend)
{
    static const char *const names[] = {"cuda", "ck", "triton"};
    return names[backend];
}

static const char *index_kind_name(fw_index_kind kind)
{
    static const char *const names[] = {"index", "flat", "folder", "pypi"};
    return names[kind];
}

const char *fw_job_image_platform(const fw_job *job)
{
    return fw_equal(job->platform, "windows_x86_64") ? "win_amd64" : job->platform;
}

char *fw_job_pace_name(const fw_job *job)
{
    return fw_format("%s %s", job->project->name, fw_backend_name(job->backend));
}

json_t *fw_job_document(const fw_job *job)
{
    const struct {
        const char *key;
        json_t *value;
    } members[] = {
        {"id", json_string(job->id)},
        {"wheel", json_string(job->wheel)},
        {"label", json_string(job->label)},
        {"backend", json_string(fw_backend_name(job->backend))},
        {"platform", json_string(job->platform)},
        {"python", json_string(job->python)},
        {"torch", json_string(job->torch)},
        {"toolkit", json_string(job->toolkit)},
        {"torch_index",
         json_pack("{ssss?}", "kind", index_kind_name(job->index_kind), "location", job->index)},
        {"max_gcc", job->max_gcc ? json_integer(job->max_gcc) : json_null()},
        {"directory", json_string(job->directory)},
        {"package", json_string(job->package)},
        {"module", fw_json_text(job->module)},
        {"remove", fw_json_strings(&job->remove)},
        {"archs", fw_json_strings(&job->archs)},
        {"env", json_copy(job->env)},
        {"defines", fw_json_strings(&job->defines)},
        {"head_dims", json_array()},
        {"dtypes", fw_json_strings(&job->dtypes)},
        {"patches", json_incref(job->patches)},
        {"compiler_patches", json_incref(job->compiler_patches)},
        {"repair_excludes", fw_json_strings(&job->repair_excludes)},
    };
    json_t *document = json_object();
    for (size_t i = 0; i < FW_COUNT(members); i++)
        json_object_set_new(document, members[i].key, members[i].value);
    if (job->pins_torch)
        json_object_set_new(document, "pin_torch", json_true());
    if (job->project->variables.label)
        json_object_set_new(json_object_get(document, "env"), job->project->variables.label,
                            json_string(job->label));
    FW_EACH (size, job->head_dims)
        json_array_append_new(json_object_get(document, "head_dims"),
                              json_integer(strtol(*size, NULL, 10)));
    return document;
}

void fw_job_set_version(fw_job *job, const char *version)
{
    FW_AUTO_FREE char *old = job->wheel;
    job->wheel = fw_format("%.*s-%s%s", (int)strcspn(old, "-"), old, version, strchr(old, '+'));
    free(job->version);
    job->version = fw_copy(version);
    job->version_is_guess = false;
}

void fw_job_clear(fw_job *job)
{
    char *strings[] = {job->id,         job->wheel,        job->label,     job->section,
                       job->platform,   job->python,       job->torch,     job->toolkit,
                       job->source,     job->ref,          job->version,   job->image,
                       job->base_image, job->index,        job->package,   job->directory,
                       job->module,     job->kernel_group, job->step_group};
    fw_strings *lists[] = {
        &job->submodules, &job->unneeded_submodules, &job->remove, &job->archs,
        &job->defines,    &job->head_dims,           &job->dtypes, &job->repair_excludes};
    for (size_t i = 0; i < FW_COUNT(strings); i++)
        free(strings[i]);
    for (size_t i = 0; i < FW_COUNT(lists); i++)
        fw_strings_clear(lists[i]);
    fw_project_release(&job->project);
    json_decref(job->modules);
    json_decref(job->choices);
    json_decref(job->runner);
    json_decref(job->env);
    json_decref(job->user_env);
    json_decref(job->patches);
    json_decref(job->group_basis);
    json_decref(job->costs);
    json_decref(job->compiler_patches);
    *job = (fw_job){0};
}
