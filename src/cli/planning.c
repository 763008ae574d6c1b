#include "planning.h"

#include <stdlib.h>
#include <unistd.h>

#include "cli.h"
#include "fawheel/base/units.h"
#include "fawheel/host/host.h"
#include "fawheel/run/source_version.h"
#include "following.h"
#include "host_options.h"
#include "paces.h"

#define MOST_CPUS 65536
#define LEAST_MEMORY (64 * FW_MIB) /* Anything less is a number that lost its unit. */

void fw_planning_clear(fw_planning *planning)
{
    fw_matrix_free(planning->matrix);
    fw_facts_free(planning->facts);
    fw_plan_options_clear(&planning->options);
    *planning = (fw_planning){0};
}

static bool read_cap(const fw_args *args, fw_resources *cap, fw_error *err)
{
    int64_t cpus = 0;
    if (!fw_args_integer(args, "cpus", 1, MOST_CPUS, &cpus, err) ||
        !fw_args_size(args, "memory", &cap->memory, err))
        return false;
    cap->cpus = (int)cpus;
    if (!fw_args_flag(args, "memory") || cap->memory >= LEAST_MEMORY)
        return true;
    fw_fail(err, FW_ERROR_USAGE, "--memory %s is only %s", fw_args_string(args, "memory"),
            fw_size_label(cap->memory).text);
    return fw_error_hint(err, "give a size with its unit, such as 16G");
}

static bool has_flag(fw_key_flags flags, const char *name)
{
    bool found = false;
    FW_EACH (flag, flags)
        found |= fw_equal(flag->key, name);
    return found;
}

static fw_matrix *read_matrix(const fw_args *args, fw_key_flags cell, const fw_selecting *selecting,
                              fw_error *err)
{
    FW_ARRAY(fw_key_flag) flags = {0};
    FW_EACH (flag, cell)
        *FW_APPEND(flags) = *flag;
    FW_EACH (value, *fw_args_list(args, FW_PROJECT_VERSION))
        if (!cell.count)
            *FW_APPEND(flags) = (fw_key_flag){FW_PROJECT_VERSION, *value};
    for (size_t key = 0; key < FW_KEY_COUNT; key++)
        FW_EACH (value, *fw_args_list(args, fw_keys[key].flag))
            if (!has_flag(cell, fw_keys[key].flag) && !(cell.count && key == FW_KEY_VERSION))
                *FW_APPEND(flags) = (fw_key_flag){fw_keys[key].flag, *value};
    if (fw_args_flag(args, "pin-torch"))
        *FW_APPEND(flags) = (fw_key_flag){"pin-torch", "true"};

    const char *path = fw_args_string(args, "matrix");
    if (!path && flags.count == 0) {
        fw_fail(err, FW_ERROR_USAGE, "'%s' needs a matrix file or a cell", args->command->name);
        fw_error_hint(err, "add --matrix FILE, or --flash-attn 2.8.3 --python 3.12 "
                           "--torch 2.9.1 --cuda 12.8");
        return NULL;
    }
    fw_matrix *matrix =
        fw_matrix_load(path, (fw_key_flags){flags.items, flags.count}, selecting, err);
    free(flags.items);
    return matrix;
}

static void copy_list(const fw_args *args, const char *name, fw_strings *list)
{
    FW_EACH (value, *fw_args_list(args, name))
        fw_strings_add(list, *value);
}

bool fw_planning_read_models(const fw_call *call, fw_model_needs *needs, fw_error *err)
{
    if (!fw_model_needs_read(fw_args_list(call->args, "model"),
                             fw_args_flag(call->args, "inference"), needs, err))
        return false;
    FW_EACH (doubt, needs->doubts)
        fw_cli_warn(call, "%s", *doubt);
    return true;
}

bool fw_planning_read(fw_planning *planning, const fw_call *call, fw_error *err)
{
    const fw_args *args = call->args;
    copy_list(args, "only", &planning->options.only);
    copy_list(args, "skip", &planning->options.skip);
    copy_list(args, "section", &planning->options.sections);
    planning->options.paces = fw_paces_load();
    if (!read_cap(args, &planning->cap, err) ||
        !fw_planning_read_models(call, &planning->options.model, err))
        return false;
    planning->facts = fw_facts_load(fw_args_string(args, "facts"), NULL, err);
    FW_AUTO_FOLLOWING fw_following following = {call, .facts = planning->facts};
    const fw_selecting selecting = fw_following_selecting(&following);
    planning->matrix = planning->facts ? read_matrix(args, planning->cell, &selecting, err) : NULL;
    return planning->matrix && fw_facts_add_matrix(planning->facts, planning->matrix, err) &&
           fw_host_fill_options(planning->matrix, &planning->options, err);
}

static fw_resources stand_in(fw_resources cap)
{
    fw_resources host = fw_host_resources();
    return (fw_resources){cap.cpus ? cap.cpus : host.cpus, cap.memory ? cap.memory : host.memory};
}

bool fw_name_plan(fw_plan *plan, const fw_call *call, fw_error *err)
{
    size_t before = plan->warnings.count;
    fw_progress *progress = fw_progress_new(STDERR_FILENO, call->progress, call->color);
    bool named = fw_name_from_sources(plan, progress, call->cancel, err);
    fw_progress_free(&progress);
    for (size_t i = before; i < plan->warnings.count; i++)
        fw_cli_warn(call, "%s", plan->warnings.items[i]);
    return named;
}

fw_plan *fw_planning_names(const fw_planning *planning, const fw_call *call, fw_error *err)
{
    FW_AUTO_PLAN fw_plan *plan =
        fw_plan_make(planning->matrix, planning->facts, &planning->options, err);
    return plan && fw_name_plan(plan, call, err) ? FW_STEAL(plan) : NULL;
}

fw_plan *fw_planning_plan(fw_planning *planning, const fw_resources *engine, const fw_call *call,
                          fw_error *err)
{
    planning->options.budget = fw_budget(engine ? *engine : stand_in(planning->cap), planning->cap);
    FW_AUTO_PLAN fw_plan *plan =
        fw_plan_make(planning->matrix, planning->facts, &planning->options, err);
    if (!plan)
        return NULL;
    FW_EACH (warning, plan->warnings)
        fw_cli_warn(call, "%s", *warning);
    FW_EACH (notice, plan->notices)
        fw_cli_note(call, "%s", *notice);
    if ((engine || planning->reads_sources) && !fw_name_plan(plan, call, err))
        return NULL;
    return FW_STEAL(plan);
}
