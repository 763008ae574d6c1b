/* Fewer kernels and features: `head-dims`, `dtypes` and `disable`, by each backend's means. */
#include "fawheel/matrix/version.h"
#include "fawheel/plan/step_costs.h"
#include "steps.h"

static bool chosen_by(const fw_partial_job *partial, const char *way)
{
    return fw_equal(fw_json_string(partial->rules, "kernels_by"), way);
}

/* A head uses the smallest kernel that it fits in. */
static const char *serving_head_dim(const json_t *sizes, const char *wanted)
{
    const char *best = NULL;
    for (size_t i = 0; i < json_array_size(sizes); i++) {
        const char *size = fw_list_item(sizes, i);
        if (fw_version_order(size, wanted) >= 0 && (!best || fw_version_order(size, best) < 0))
            best = size;
    }
    return best;
}

static const fw_strings *of_model(const fw_partial_job *partial, fw_key key)
{
    const fw_model_needs *model = &partial->options->model;
    return key == FW_KEY_HEAD_DIMS ? &model->head_dims
           : key == FW_KEY_DTYPES  ? &model->dtypes
                                   : &model->unused;
}

/* The cell's own words, and the model's where this backend can choose by them. */
static json_t *wanted_words(fw_partial_job *partial, fw_key key, const json_t *offered)
{
    json_t *wanted = json_array();
    json_array_extend(wanted, partial->cell->values[key]);
    bool can_choose = json_array_size(offered) &&
                      !(fw_partial_is_windows(partial) && chosen_by(partial, "files"));
    FW_EACH (word, *of_model(partial, key))
        if (key == FW_KEY_HEAD_DIMS && can_choose && !serving_head_dim(offered, *word))
            fw_notice(partial, "%s has no kernel for the model's head dimension %s",
                      partial->subject, *word);
        else if (key == FW_KEY_DISABLE ? fw_list_has(offered, *word) : can_choose)
            json_array_append_new(wanted, json_string(*word));
        else if (key == FW_KEY_HEAD_DIMS && partial->job.module)
            fw_notice(partial, "%s cannot be trimmed to a model's head dimensions here",
                      partial->subject);
    return wanted;
}

/* Whether the model's heads fill their kernels, and no kernel serves a further multiple of the
 * smallest size. Such a call would pass upstream's check, and read past its heads. */
static bool model_fills_kernels(fw_partial_job *partial)
{
    const json_t *sizes = json_object_get(partial->rules, "head_dims");
    FW_AUTO_JSON json_t *wanted = wanted_words(partial, FW_KEY_HEAD_DIMS, sizes);
    bool fills = partial->options->model.head_dims.count && json_array_size(wanted);
    FW_EACH_ITEM (word, wanted) {
        int size = fw_version_parse(json_string_value(word)).parts[0];
        int step = fw_version_parse(fw_list_item(sizes, 0) ? fw_list_item(sizes, 0) : "").parts[0];
        FW_AUTO_FREE char *below = fw_format("%d", size - step);
        fills &= fw_list_has(sizes, json_string_value(word)) &&
                 (size == step || fw_list_has(sizes, below));
    }
    return fills;
}

static bool resolve(fw_partial_job *partial, fw_key key, const json_t *offered,
                    fw_strings *resolved)
{
    FW_AUTO_JSON json_t *wanted = wanted_words(partial, key, offered);
    const char *uneven = partial->job.project->switches.uneven_feature;
    if (key == FW_KEY_DISABLE && fw_list_has(offered, uneven) && model_fills_kernels(partial))
        json_array_append_new(wanted, json_string(uneven));
    const char *backend = fw_backend_name(partial->job.backend);
    if (json_array_size(wanted) && !json_array_size(offered))
        return fw_refuse(partial,
                         "%s cannot work with the %s backend of %s; remove it from this "
                         "section",
                         fw_keys[key].name, backend, partial->subject);
    for (size_t i = 0; i < json_array_size(wanted); i++) {
        const char *word = fw_list_item(wanted, i);
        const char *own = key == FW_KEY_HEAD_DIMS      ? serving_head_dim(offered, word)
                          : fw_list_has(offered, word) ? word
                                                       : NULL;
        if (!own) {
            FW_AUTO_FREE char *list = fw_list_phrase(offered);
            return fw_refuse(partial, "%s has %s, but the %s backend of %s offers only %s",
                             fw_keys[key].name, word, backend, partial->subject, list);
        }
        if (!fw_equal(own, word))
            fw_notice(partial, "head dimension %s is served by the kernels for %s", word, own);
        fw_strings_add(resolved, own);
    }
    return true;
}

/* What is offered, divided by whether the cell names it; each in the tag's order. */
typedef struct {
    fw_strings named;
    fw_strings others;
} division;

static void clear_division(division *parts)
{
    fw_strings_clear(&parts->named);
    fw_strings_clear(&parts->others);
}

static bool divide(fw_partial_job *partial, fw_key key, const char *field, division *parts)
{
    /* The variable lists head dimensions only. */
    bool out_of_reach = key == FW_KEY_DTYPES && chosen_by(partial, "variable");
    const json_t *offered = out_of_reach ? NULL : json_object_get(partial->rules, field);
    FW_AUTO_STRINGS fw_strings named = {0};
    if (!resolve(partial, key, offered, &named))
        return false;
    const char *fixed = partial->job.project->switches.fixed_dtype;
    if (key == FW_KEY_DTYPES && named.count && fixed && chosen_by(partial, "switches") &&
        !fw_strings_contain(&named, fixed)) {
        fw_notice(partial, "%s always holds %s", partial->subject, fixed);
        fw_strings_add(&named, fixed);
    }
    bool means_all = !named.count && key != FW_KEY_DISABLE;
    for (size_t i = 0; i < json_array_size(offered); i++) {
        const char *word = fw_list_item(offered, i);
        bool is_named = means_all || fw_strings_contain(&named, word);
        fw_strings_add(is_named ? &parts->named : &parts->others, word);
    }
    return true;
}

static bool keep_files(fw_partial_job *partial, division *dims, division *dtypes)
{
    fw_job *job = &partial->job;
    if (fw_partial_is_windows(partial))
        return fw_refuse(partial,
                         "head-dims and dtypes work only on Linux for %s; remove them from "
                         "this section",
                         partial->subject);
    size_t kept = dims->named.count * dtypes->named.count;
    size_t all =
        (dims->named.count + dims->others.count) * (dtypes->named.count + dtypes->others.count);
    job->units = all ? (int)((size_t)job->units * kept / all) : 0;
    FW_EACH (size, dims->named)
        fw_strings_add(&job->head_dims, *size);
    FW_EACH (dtype, dtypes->named)
        fw_strings_add(&job->dtypes, *dtype);
    return true;
}

static void switch_off_kernels(fw_partial_job *partial, const division *dims,
                               const division *dtypes)
{
    const char *further = partial->job.project->switches.head_dim_feature;
    FW_EACH (size, dims->others) {
        FW_AUTO_FREE char *same = fw_format("hdim%s", *size);
        fw_partial_switch_off(partial, same);
        /* Some sizes have further kernels, under a switch of their own. */
        FW_AUTO_FREE char *different = further ? fw_format("%s%s", further, *size) : NULL;
        if (fw_list_has(json_object_get(partial->rules, "features"), different))
            fw_partial_switch_off(partial, different);
    }
    FW_EACH (dtype, dtypes->others)
        fw_partial_switch_off(partial, *dtype);
}

static bool trim(fw_partial_job *partial, division *dims, division *dtypes)
{
    if (dims->others.count)
        FW_EACH (size, dims->named)
            fw_strings_take(&partial->segments, fw_format("hdim%s", *size));
    if (dtypes->others.count)
        FW_EACH (dtype, dtypes->named)
            fw_strings_add(&partial->segments, *dtype);
    if (dims->others.count)
        fw_partial_note_choice(partial, FW_KEY_HEAD_DIMS, &dims->named);
    if (dtypes->others.count)
        fw_partial_note_choice(partial, FW_KEY_DTYPES, &dtypes->named);
    if (chosen_by(partial, "files"))
        return keep_files(partial, dims, dtypes);

    partial->job.units = 0;
    if (chosen_by(partial, "switches")) {
        switch_off_kernels(partial, dims, dtypes);
    } else {
        FW_AUTO_FREE char *list = fw_strings_join(&dims->named, ",");
        const char *variable = partial->job.project->variables.head_dims;
        fw_partial_set_env(partial, variable, list);
        fw_warn(partial,
                "the facts trim %s through %s, so a head dimension that is left out may give "
                "wrong output and no error; set kernels_by to \"files\"",
                partial->subject, variable);
    }
    return true;
}

static void disable(fw_partial_job *partial, const char *feature)
{
    FW_AUTO_FREE char *letters = fw_replace(feature, "_", "");
    fw_strings_take(&partial->segments, fw_format("no%s", letters));
    if (chosen_by(partial, "switches")) {
        fw_partial_switch_off(partial, feature);
        partial->job.units = 0;
    } else {
        fw_strings_take(&partial->job.defines,
                        fw_macro_name(partial->job.project->switches.macro, feature));
    }
}

static void choose_costs(fw_partial_job *partial, const fw_strings *disabled)
{
    fw_job *job = &partial->job;
    /* Where switches choose the targets, each unit is for one of them. */
    bool apart = fw_equal(fw_json_string(partial->rules, "archs_by"), "switches");
    const fw_strings none = {0};
    fw_cost_basis basis = {job->project, job->backend, apart ? &none : &job->archs, disabled,
                           fw_partial_is_windows(partial)};
    FW_AUTO_FREE char *targets = fw_strings_join(basis.targets, ",");
    FW_AUTO_FREE char *features = fw_strings_join(disabled, ",");
    FW_AUTO_FREE char *key = fw_format("costs %p %d %d %s %s", (void *)job->project, job->backend,
                                       basis.whole, targets, features);
    if (!json_object_get(partial->shared, key))
        json_object_set_new(partial->shared, key, fw_step_costs(basis));
    job->costs = json_incref(json_object_get(partial->shared, key));
}

bool fw_choose_kernels(fw_partial_job *partial)
{
    FW_AUTO(clear_division) division dims = {0};
    FW_AUTO(clear_division) division dtypes = {0};
    FW_AUTO(clear_division) division features = {0};
    if (!divide(partial, FW_KEY_HEAD_DIMS, "head_dims", &dims) ||
        !divide(partial, FW_KEY_DTYPES, "dtypes", &dtypes) ||
        !divide(partial, FW_KEY_DISABLE, "features", &features))
        return false;
    /* Where switches choose the targets, each target has files of its own. */
    bool fewer_files = chosen_by(partial, "switches") && partial->segments.count;
    partial->job.units = fewer_files ? 0 : (int)fw_json_integer(partial->rules, "units");
    if ((dims.others.count || dtypes.others.count) && !trim(partial, &dims, &dtypes))
        return false;
    FW_EACH (feature, features.named)
        disable(partial, *feature);
    fw_partial_note_choice(partial, FW_KEY_DISABLE, &features.named);
    choose_costs(partial, &features.named);
    return true;
}
