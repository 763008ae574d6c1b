#include "draft.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "fawheel/base/units.h"

static void copy_cell(fw_draft *draft)
{
    const fw_cell *cell = draft->cell;
    fw_job *job = &draft->job;
    const char *backend = fw_cell_text(cell, FW_KEY_ROCM_BACKEND);
    job->backend = !backend                  ? FW_BACKEND_CUDA
                   : fw_equal(backend, "ck") ? FW_BACKEND_CK
                                             : FW_BACKEND_TRITON;
    job->section = fw_copy(cell->section);
    job->cells = 1;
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

static void note_image_needs(fw_draft *draft)
{
    const char *image = draft->job.module ? draft->job.image : NULL;
    const char *needs =
        image ? fw_json_string(fw_facts_table(draft->facts, "images"), image) : NULL;
    if (needs && *needs)
        fw_notice(draft,
                  "a wheel built in %s needs %s; for older systems, set image to PyTorch's builder",
                  image, needs);
}

bool fw_draft_complete(fw_draft *draft)
{
    copy_cell(draft);
    if (!fw_choose_source(draft) || !fw_choose_torch(draft) || !fw_choose_image(draft))
        return false;
    note_image_needs(draft);
    return fw_choose_targets(draft) && fw_choose_kernels(draft) && fw_choose_name(draft) &&
           fw_choose_recipe(draft) && fw_choose_group(draft);
}

void fw_draft_clear(fw_draft *draft)
{
    fw_job_clear(&draft->job);
    free(draft->refusal);
    free(draft->subject);
    free(draft->torch_class);
    fw_strings_clear(&draft->warnings);
    fw_strings_clear(&draft->notices);
    fw_strings_clear(&draft->segments);
}

bool fw_refuse(fw_draft *draft, const char *format, ...)
{
    FW_FORMAT_ARGUMENTS(draft->refusal, format);
    return false;
}

void fw_warn(fw_draft *draft, const char *format, ...)
{
    FW_FORMAT_ARGUMENTS(*FW_APPEND(draft->warnings), format);
}

void fw_notice(fw_draft *draft, const char *format, ...)
{
    FW_FORMAT_ARGUMENTS(*FW_APPEND(draft->notices), format);
}

bool fw_draft_is_rocm(const fw_draft *draft)
{
    return draft->job.backend != FW_BACKEND_CUDA;
}

bool fw_draft_is_windows(const fw_draft *draft)
{
    return fw_starts_with(draft->job.platform, "windows");
}

const char *fw_draft_toolkit_name(const fw_draft *draft)
{
    return fw_draft_is_rocm(draft) ? "ROCm" : "CUDA";
}

void fw_draft_set_env(fw_draft *draft, const char *name, const char *value)
{
    json_object_set_new(draft->job.env, name, json_string(value));
}

char *fw_macro_name(const char *prefix, const char *word)
{
    char *name = fw_format("%s%s", prefix, word);
    for (char *letter = name; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    return name;
}

void fw_draft_switch_off(fw_draft *draft, const char *feature)
{
    FW_AUTO_FREE char *name = fw_macro_name("FLASH_ATTENTION_DISABLE_", feature);
    fw_draft_set_env(draft, name, "TRUE");
}

char *fw_draft_fill(fw_draft *draft, const char *template)
{
    const fw_job *job = &draft->job;
    bool rocm = fw_draft_is_rocm(draft);
    const char *foreign = rocm ? "{cuda}" : "{rocm}";
    if (strstr(template, foreign)) {
        fw_refuse(draft,
                  "a %s cell has no value for %s; give its section its own image, "
                  "torch-index or label",
                  fw_draft_toolkit_name(draft), foreign);
        return NULL;
    }
    FW_AUTO_FREE char *first = fw_replace(template, rocm ? "{rocm}" : "{cuda}", job->toolkit);
    FW_AUTO_FREE char *second = fw_replace(first, "{python}", job->python);
    /* Neither an image's tag nor a label can hold a "+". */
    FW_AUTO_FREE char *torch = fw_copy_n(job->torch, strcspn(job->torch, "+"));
    return fw_replace(second, "{torch}", torch);
}
