/* The GPU targets: which the tag and the toolkit allow, and how to tell setup.py. */
#include <stdlib.h>

#include "fawheel/matrix/targets.h"
#include "fawheel/matrix/version.h"
#include "steps.h"

#define NATIVE "native"

static const json_t *tag_targets(const fw_partial_job *partial)
{
    return json_object_get(partial->rules, "archs");
}

static bool chosen_by(const fw_partial_job *partial, const char *way)
{
    return fw_equal(fw_json_string(partial->rules, "archs_by"), way);
}

/* The toolkits that `target` needs if this one will not do; else NULL. */
static const char *unmet_range(const fw_partial_job *partial, const char *target)
{
    const char *range = fw_json_string(fw_facts_table(partial->facts, "targets"), target);
    return range && !fw_range_holds(range, partial->job.toolkit) ? range : NULL;
}

static void list_allowed(const fw_partial_job *partial, const json_t *targets, fw_strings *allowed)
{
    FW_EACH_ITEM (target, targets)
        if (!unmet_range(partial, json_string_value(target)))
            fw_strings_add(allowed, json_string_value(target));
}

static bool add_native(fw_partial_job *partial, fw_strings *wanted)
{
    bool rocm = fw_partial_is_rocm(partial);
    const fw_strings *found =
        rocm ? &partial->options->native_rocm : &partial->options->native_cuda;
    if (!found->count)
        return fw_refuse(partial,
                         "archs is native, but this machine has no %s GPU; name a target, "
                         "such as %s",
                         rocm ? "AMD" : "NVIDIA", rocm ? "gfx942" : "90");
    FW_EACH (target, *found)
        fw_strings_add(wanted, *target);
    FW_AUTO_FREE char *list = fw_strings_join(found, ", ");
    fw_notice(partial, "native stands for %s on this machine", list);
    return true;
}

static void list_asked(fw_partial_job *partial, fw_strings *asked)
{
    fw_list_append_to(partial->cell->values[FW_KEY_ARCHS], asked);
    if (asked->count || !fw_partial_is_rocm(partial) || !partial->options->rocm_archs.count)
        return;
    FW_EACH (target, partial->options->rocm_archs)
        fw_strings_add(asked, *target);
    FW_AUTO_FREE char *list = fw_strings_join(asked, ", ");
    fw_notice(partial, "ROCm's targets come from GPU_ARCHS or PYTORCH_ROCM_ARCH: %s", list);
}

/* One list may serve CUDA and ROCm sections alike; each takes its own vendor's targets. */
static bool list_wanted(fw_partial_job *partial, fw_strings *wanted)
{
    FW_AUTO_STRINGS fw_strings asked = {0};
    FW_AUTO_STRINGS fw_strings foreign = {0};
    list_asked(partial, &asked);
    FW_EACH (target, asked) {
        if (fw_equal(*target, NATIVE)) {
            if (!add_native(partial, wanted))
                return false;
        } else {
            bool own = fw_starts_with(*target, "gfx") == fw_partial_is_rocm(partial);
            char *plain = fw_target_without_suffix(*target);
            if (own && fw_target_suffix_meaning(*target))
                fw_notice(partial, "target %s is taken as %s: %s", *target, plain,
                          fw_target_suffix_meaning(*target));
            fw_strings_take(own ? wanted : &foreign, plain);
        }
    }
    FW_AUTO_FREE char *list = fw_strings_join(&foreign, ", ");
    if (foreign.count && !wanted->count)
        return fw_refuse(partial,
                         "archs has no %s target, only %s; give this section its own archs",
                         fw_partial_toolkit_name(partial), list);
    if (foreign.count)
        fw_notice(partial, "%s cells leave out the other vendor's targets: %s",
                  fw_partial_toolkit_name(partial), list);
    return true;
}

static const char *serving_target(const json_t *targets, const char *wanted)
{
    const char *best = NULL;
    for (size_t i = 0; i < json_array_size(targets); i++) {
        const char *target = fw_list_item(targets, i);
        if (fw_equal(target, wanted))
            return target;
        if (fw_target_runs_on(target, wanted))
            best = target;
    }
    return best;
}

static bool choose_one(fw_partial_job *partial, const char *wanted, const fw_strings *allowed,
                       fw_strings *chosen)
{
    const char *target = serving_target(tag_targets(partial), wanted);
    target =
        target ? target : serving_target(json_object_get(partial->rules, "more_archs"), wanted);
    const char *toolkit = fw_partial_toolkit_name(partial);
    FW_AUTO_FREE char *list = fw_strings_join(allowed, ", ");
    if (!target && fw_partial_is_rocm(partial) && partial->job.project->variables.triton)
        return fw_refuse(partial,
                         "the CK backend of %s cannot build %s, only %s; for other GPUs use "
                         "the Triton backend (rocm-backend triton%s)",
                         partial->subject, wanted, list,
                         json_object_get(partial->tag.entry, "triton") ? ""
                                                                       : ", in a later version");
    if (!target)
        return fw_refuse(
            partial, "%s has no kernels for target %s%s; with %s %s it builds %s", partial->subject,
            wanted,
            fw_target_is_jetson(wanted) ? ", a Jetson, which runs no other target's code" : "",
            toolkit, partial->job.toolkit, list);
    if (unmet_range(partial, target))
        return fw_refuse(partial, "target %s needs %s %s; %s %s builds %s", wanted, toolkit,
                         unmet_range(partial, target), toolkit, partial->job.toolkit, list);
    if (!fw_equal(target, wanted))
        fw_notice(partial, "target %s is built as %s, whose code runs on it", wanted, target);
    fw_strings_add(chosen, target);
    return true;
}

/* For a setup.py with a fixed list. */
static void patch_out(fw_partial_job *partial, const char *target)
{
    static const char *const keys[] = {"file", "find", "replace"};
    json_t *patch = json_pack("{ss+}", "name", "without-sm", target);
    for (size_t i = 0; i < FW_COUNT(keys); i++) {
        FW_AUTO_FREE char *text =
            fw_replace(fw_json_string(partial->job.project->arch_patch, keys[i]), "{arch}", target);
        json_object_set_new(patch, keys[i], json_string(text));
    }
    json_array_append_new(partial->job.patches, patch);
}

/* Returns false for a target that setup.py builds whether or not it is wanted. */
static bool leave_out(fw_partial_job *partial, const char *target)
{
    if (chosen_by(partial, "patch")) {
        patch_out(partial, target);
    } else if (chosen_by(partial, "switches") &&
               fw_list_has(partial->job.project->switches.archs, target)) {
        FW_AUTO_FREE char *feature = fw_format("sm%s", target);
        fw_partial_switch_off(partial, feature);
    } else if (!chosen_by(partial, "variable")) {
        fw_notice(partial, "%s always holds target %s", partial->subject, target);
        return false;
    }
    return true;
}

/* "8.0;9.0" */
static char *as_torch_spells(const fw_strings *targets)
{
    fw_text list = {0};
    FW_EACH (target, *targets) {
        long number = strtol(*target, NULL, 10);
        fw_text_printf(&list, "%s%ld.%ld", list.length ? ";" : "", number / 10, number % 10);
    }
    return fw_text_take(&list);
}

static void pass_to_setup(fw_partial_job *partial)
{
    const fw_project_variables *variables = &partial->job.project->variables;
    FW_AUTO_FREE char *list = fw_strings_join(&partial->job.archs, ";");
    if (fw_partial_is_rocm(partial)) {
        fw_partial_set_env(partial, variables->rocm_archs, list); /* setup.py reads this one, */
        fw_partial_set_env(partial, "PYTORCH_ROCM_ARCH", list);   /* and torch this one. */
    } else if (chosen_by(partial, "variable")) {
        FW_AUTO_FREE char *dotted = as_torch_spells(&partial->job.archs);
        bool by_torch = fw_equal(variables->cuda_archs, FW_TORCH_ARCHS);
        fw_partial_set_env(partial, variables->cuda_archs, by_torch ? dotted : list);
    }
}

/* People set these for a plain build, and expect them to count here too. */
static void note_idle_variables(fw_partial_job *partial)
{
    const char *own = partial->job.project->variables.cuda_archs;
    const char *const names[] = {own, FW_TORCH_ARCHS};
    for (size_t i = 0; i < FW_COUNT(names) && !fw_partial_is_rocm(partial); i++)
        if (fw_strings_contain(&partial->options->variables, names[i]) ||
            (!fw_equal(names[i], own) &&
             json_object_get(partial->cell->values[FW_KEY_ENV], names[i])))
            fw_notice(partial, "%s does not choose the GPU targets; archs does", names[i]);
}

bool fw_choose_targets(fw_partial_job *partial)
{
    fw_job *job = &partial->job;
    if (job->backend == FW_BACKEND_TRITON)
        return true; /* It compiles at run time, for whatever GPU is there. */
    FW_AUTO_STRINGS fw_strings allowed = {0};
    FW_AUTO_STRINGS fw_strings wanted = {0};
    FW_AUTO_STRINGS fw_strings chosen = {0};
    list_allowed(partial, tag_targets(partial), &allowed);
    if (!allowed.count)
        return fw_refuse(partial, "%s has no target that %s %s can build; use another toolkit",
                         partial->subject, fw_partial_toolkit_name(partial), job->toolkit);
    if (!list_wanted(partial, &wanted))
        return false;
    FW_EACH (target, wanted)
        if (!choose_one(partial, *target, &allowed, &chosen))
            return false;

    FW_EACH (target, allowed)
        if (!wanted.count || fw_strings_contain(&chosen, *target) || !leave_out(partial, *target))
            fw_strings_add(&job->archs, *target);
    size_t usual = job->archs.count;
    FW_EACH_ITEM (target, json_object_get(partial->rules, "more_archs"))
        if (fw_strings_contain(&chosen, json_string_value(target)) &&
            !fw_strings_contain(&job->archs, json_string_value(target)))
            fw_strings_add(&job->archs, json_string_value(target));
    if (usual < job->archs.count)
        fw_strings_sort_naturally(&job->archs);
    if (usual < allowed.count || usual < job->archs.count) {
        FW_EACH (target, job->archs)
            fw_strings_take(&partial->segments,
                            fw_format("%s%s", fw_partial_is_rocm(partial) ? "" : "sm", *target));
        fw_partial_note_choice(partial, FW_KEY_ARCHS, &job->archs);
    }
    note_idle_variables(partial);
    pass_to_setup(partial);
    return true;
}
