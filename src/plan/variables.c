/* The variables and patches that a job's setup.py runs with. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fawheel/matrix/patch.h"
#include "fawheel/plan/step_costs.h"
#include "fingerprint.h"
#include "steps.h"

static bool begins(const char *name, const char *prefix)
{
    return prefix && fw_starts_with(name, prefix);
}

/* If the variable decides what a wheel holds, the way to change that; else NULL. */
static const char *advice_on(const fw_project *project, const char *name)
{
    const struct {
        const char *prefix;
        const char *advice;
    } guarded[] = {
        {project->variables.label, "set label instead"},
        {project->variables.cuda_archs, "set archs instead"},
        {project->variables.rocm_archs, "set archs instead"},
        {"PYTORCH_ROCM_ARCH", "set archs instead"},
        {project->variables.head_dims, "set head-dims instead"},
        {project->switches.disable, "set disable, head-dims, dtypes or archs instead"},
        {project->variables.triton, "set rocm-backend instead"},
        {project->variables.toolkit, "set cuda-version or rocm-version instead"},
    };
    for (size_t i = 0; i < FW_COUNT(guarded); i++)
        if (begins(name, guarded[i].prefix))
            return guarded[i].advice;
    const char *prefix;
    json_t *advice;
    json_object_foreach (project->reserved, prefix, advice)
        if (begins(name, prefix))
            return json_string_value(advice);
    return NULL;
}

static bool check_variable(fw_partial_job *partial, const char *name, const char *value)
{
    const fw_project *project = partial->job.project;
    if (project->switches.macro && strstr(value, project->switches.macro))
        return fw_refuse(partial,
                         "env's %s leaves out a feature that the wheel's name promises; set "
                         "disable instead",
                         name);
    const char *planned = fw_json_string(partial->job.env, name);
    bool idle = !planned && begins(name, project->switches.prefix) && !fw_equal(value, "TRUE");
    const char *advice = idle || fw_equal(planned, value) ? NULL : advice_on(project, name);
    return !advice || fw_refuse(partial, "env sets %s=%s, which the name %s does not describe; %s",
                                name, value, partial->job.wheel, advice);
}

static int forced_count(const json_t *env, const char *name, int otherwise)
{
    const char *text = fw_json_string(env, name);
    return text ? (int)strtol(text, NULL, 10) : otherwise;
}

static void set_parallelism(fw_partial_job *partial)
{
    const fw_plan_options *options = partial->options;
    const json_t *env = partial->job.user_env;
    fw_parallelism forced = {forced_count(env, "MAX_JOBS", options->forced.max_jobs),
                             forced_count(env, "NVCC_THREADS", options->forced.nvcc_threads)};
    int64_t peak = fw_step_costs_peak(partial->job.costs);
    fw_parallelism chosen = fw_budget_parallelism(options->budget, peak, forced);
    FW_AUTO_FREE char *jobs = fw_format("%d", chosen.max_jobs);
    FW_AUTO_FREE char *threads = fw_format("%d", chosen.nvcc_threads);
    fw_partial_set_env(partial, "MAX_JOBS", jobs);
    fw_partial_set_env(partial, "NVCC_THREADS", threads);

    int64_t total = (int64_t)chosen.max_jobs * chosen.nvcc_threads;
    if (options->budget.memory && partial->job.module && total * peak > options->budget.memory)
        fw_warn(partial,
                "MAX_JOBS=%s with NVCC_THREADS=%s may run out of memory: a thread takes up "
                "to %.1f GB, and the budget is %.1f GB",
                jobs, threads, (double)peak / 1e9, (double)options->budget.memory / 1e9);
}

/* Without the label, which the job has anyway, most jobs have the same variables. */
static void share_variables(fw_partial_job *partial)
{
    fw_job *job = &partial->job;
    if (job->project->variables.label)
        json_object_del(job->env, job->project->variables.label);
    FW_AUTO_FREE char *key = fw_format("env %" PRIx64, fw_fingerprint_json(0, job->env));
    json_t *same = json_object_get(partial->shared, key);
    if (json_equal(same, job->env)) {
        json_decref(job->env);
        job->env = json_incref(same);
    } else {
        json_object_set(partial->shared, key, job->env);
    }
}

static bool set_variables(fw_partial_job *partial, const fw_circumstances *circumstances)
{
    fw_job *job = &partial->job;
    const fw_project_variables *variables = &job->project->variables;
    json_object_update(job->env, job->project->env);
    fw_partial_set_env(partial, variables->label, job->label);
    fw_partial_set_env(partial, variables->toolkit, fw_partial_is_rocm(partial) ? "rocm" : "cuda");
    if (fw_partial_is_rocm(partial))
        fw_partial_set_env(partial, variables->triton,
                           job->backend == FW_BACKEND_TRITON ? "TRUE" : "FALSE");

    const char *name;
    json_t *value;
    json_object_foreach (fw_facts_table(partial->facts, "env"), name, value)
        if (fw_condition_holds(json_object_get(value, "when"), circumstances))
            json_object_update(job->env, json_object_get(value, "set"));

    json_t *given = partial->cell->values[FW_KEY_ENV];
    job->user_env = given ? json_incref(given) : json_object();
    json_object_foreach (job->user_env, name, value)
        if (!check_variable(partial, name, json_string_value(value)))
            return false;
    json_object_update(job->env, job->user_env);
    set_parallelism(partial);
    share_variables(partial);
    return true;
}

/* A patch as jobs hold it. A plan makes each once, as thousands of jobs may have hundreds. */
static json_t *shared_patch(fw_partial_job *partial, const char *name, const json_t *patch)
{
    char key[32];
    snprintf(key, sizeof key, "patch %p", (const void *)patch);
    json_t *made = json_object_get(partial->shared, key);
    if (made)
        return made;
    made = json_pack("{sssO*sOsOsO}", "name", name, "compiler", json_object_get(patch, "compiler"),
                     "file", json_object_get(patch, "file"), "find", json_object_get(patch, "find"),
                     "replace", json_object_get(patch, "replace"));
    json_object_set_new(partial->shared, key, made);
    return made;
}

static void add_patch(fw_partial_job *partial, const char *name, json_t *patch,
                      const fw_circumstances *circumstances)
{
    fw_job *job = &partial->job;
    if (fw_condition_holds(json_object_get(patch, "when"), circumstances))
        json_array_append(json_object_get(patch, "compiler") ? job->compiler_patches : job->patches,
                          shared_patch(partial, name, patch));
}

bool fw_choose_variables(fw_partial_job *partial)
{
    fw_job *job = &partial->job;
    bool rocm = fw_partial_is_rocm(partial);
    fw_circumstances circumstances = {.version = job->version,
                                      .python = job->python,
                                      .torch = job->torch,
                                      .cuda = rocm ? NULL : job->toolkit,
                                      .rocm = rocm ? job->toolkit : NULL,
                                      .platform = job->platform,
                                      .backend = fw_backend_name(job->backend)};
    const char *name;
    size_t index;
    json_t *patch;
    json_object_foreach (job->project->patches, name, patch)
        add_patch(partial, name, patch, &circumstances);
    json_array_foreach (partial->cell->values[FW_KEY_PATCHES], index, patch)
        add_patch(partial, fw_json_string(patch, "name"), patch, &circumstances);

    const char *excludes = rocm ? "rocm_repair_excludes" : "cuda_repair_excludes";
    fw_list_append_to(json_object_get(fw_facts_table(partial->facts, "defaults"), excludes),
                      &job->repair_excludes);
    return set_variables(partial, &circumstances);
}
