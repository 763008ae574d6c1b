#include "partial_job.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "fawheel/base/units.h"

void fw_partial_start(fw_partial_job *partial)
{
    const fw_cell *cell = partial->cell;
    fw_job *job = &partial->job;
    const char *backend = fw_cell_text(cell, FW_KEY_ROCM_BACKEND);
    job->backend = !backend                  ? FW_BACKEND_CUDA
                   : fw_equal(backend, "ck") ? FW_BACKEND_CK
                                             : FW_BACKEND_TRITON;
    job->project = fw_project_hold(fw_facts_project(partial->facts, cell));
    job->section = fw_copy(cell->section);
    job->cells = 1;
    job->pins_torch = fw_equal(fw_cell_text(cell, FW_KEY_PIN_TORCH), "true");
    job->names_image = cell->values[FW_KEY_IMAGE] != NULL;
    job->platform = fw_copy(fw_cell_text(cell, FW_KEY_PLATFORM));
    job->python = fw_copy(fw_cell_text(cell, FW_KEY_PYTHON));
    job->toolkit = fw_copy(fw_cell_text(cell, backend ? FW_KEY_ROCM : FW_KEY_CUDA));
    job->runner = json_incref(cell->values[FW_KEY_RUNNER]);
    if (cell->values[FW_KEY_TIMEOUT])
        fw_parse_duration(fw_cell_text(cell, FW_KEY_TIMEOUT), &job->timeout);
    job->env = json_object();
    job->patches = json_array();
    job->compiler_patches = json_array();
}

void fw_partial_clear(fw_partial_job *partial)
{
    fw_job_clear(&partial->job);
    free(partial->refusal);
    free(partial->subject);
    free(partial->torch_class);
    fw_strings_clear(&partial->warnings);
    fw_strings_clear(&partial->notices);
    fw_strings_clear(&partial->segments);
}

bool fw_refuse(fw_partial_job *partial, const char *format, ...)
{
    FW_FORMAT_ARGUMENTS(partial->refusal, format);
    return false;
}

void fw_warn(fw_partial_job *partial, const char *format, ...)
{
    FW_FORMAT_ARGUMENTS(*FW_APPEND(partial->warnings), format);
}

void fw_notice(fw_partial_job *partial, const char *format, ...)
{
    FW_FORMAT_ARGUMENTS(*FW_APPEND(partial->notices), format);
}

bool fw_partial_follows(const fw_partial_job *partial)
{
    for (fw_key key = 0; key < FW_AXIS_COUNT; key++)
        if (fw_cell_follows(partial->cell, key))
            return true;
    return false;
}

bool fw_partial_is_rocm(const fw_partial_job *partial)
{
    return partial->job.backend != FW_BACKEND_CUDA;
}

bool fw_partial_is_windows(const fw_partial_job *partial)
{
    return fw_starts_with(partial->job.platform, "windows");
}

const char *fw_partial_toolkit_name(const fw_partial_job *partial)
{
    return fw_partial_is_rocm(partial) ? "ROCm" : "CUDA";
}

void fw_partial_set_env(fw_partial_job *partial, const char *name, const char *value)
{
    if (name)
        json_object_set_new(partial->job.env, name, json_string(value));
}

char *fw_macro_name(const char *prefix, const char *word)
{
    char *name = fw_format("%s%s", prefix, word);
    for (char *letter = name; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    return name;
}

void fw_partial_note_choice(fw_partial_job *partial, fw_key key, const fw_strings *words)
{
    fw_job *job = &partial->job;
    if (!words->count)
        return;
    if (!job->choices)
        job->choices =
            json_pack("{s[O]}", FW_PROJECT_VERSION, partial->cell->values[FW_KEY_VERSION]);
    json_object_set_new(job->choices, fw_keys[key].name, fw_json_strings(words));
}

void fw_partial_switch_off(fw_partial_job *partial, const char *feature)
{
    FW_AUTO_FREE char *name = fw_macro_name(partial->job.project->switches.disable, feature);
    fw_partial_set_env(partial, name, "TRUE");
}

char *fw_partial_fill(fw_partial_job *partial, const char *template)
{
    const fw_job *job = &partial->job;
    bool rocm = fw_partial_is_rocm(partial);
    const char *foreign = rocm ? "{cuda}" : "{rocm}";
    if (strstr(template, foreign)) {
        fw_refuse(partial,
                  "a %s cell has no value for %s; give its section its own image, "
                  "torch-index or label",
                  fw_partial_toolkit_name(partial), foreign);
        return NULL;
    }
    FW_AUTO_FREE char *first = fw_replace(template, rocm ? "{rocm}" : "{cuda}", job->toolkit);
    FW_AUTO_FREE char *second = fw_replace(first, "{python}", job->python);
    /* Neither an image's tag nor a label can hold a "+". */
    FW_AUTO_FREE char *torch = fw_copy_n(job->torch, strcspn(job->torch, "+"));
    return fw_replace(second, "{torch}", torch);
}
