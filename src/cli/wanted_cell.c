/* The cell that builds the wanted wheel. Each one offered has been planned. */
#include <string.h>

#include "fawheel/matrix/version.h"
#include "fawheel/plan/plan.h"
#include "wanted.h"

#define WHOLE_COMMIT 40

void fw_wanted_add_flag(fw_wanted *wanted, const char *name, const char *text)
{
    fw_strings_add(&wanted->texts, text);
    *FW_APPEND(wanted->cell) = (fw_key_flag){name, wanted->texts.items[wanted->texts.count - 1]};
}

static bool plans(fw_wanted *wanted, const char *version, const char *backend, fw_error *err)
{
    const fw_environment *environment = &wanted->environment;
    const char *platform = fw_starts_with(wanted->needs.platform, "Windows") ? "windows_x86_64"
                           : fw_ends_with(wanted->needs.platform, "arm64")   ? "linux_aarch64"
                                                                             : "linux_x86_64";
    FW_AUTO_FREE char *gpus = fw_strings_join(&wanted->needs.gpus, ",");
    wanted->cell.count = 0;
    if (wanted->which)
        fw_wanted_add_flag(wanted, "project", wanted->which);
    fw_wanted_add_flag(wanted, wanted->which ? FW_PROJECT_VERSION : "flash-attn", version);
    fw_wanted_add_flag(wanted, "python", environment->python);
    fw_wanted_add_flag(wanted, "torch", fw_environment_torch(environment));
    fw_wanted_add_flag(wanted, environment->rocm ? "rocm" : "cuda",
                       wanted->own_toolkit ? wanted->own_toolkit : environment->toolkit);
    fw_wanted_add_flag(wanted, "platform", platform);
    if (backend)
        fw_wanted_add_flag(wanted, "rocm-backend", backend);
    if (*gpus && !fw_equal(backend, "triton"))
        fw_wanted_add_flag(wanted, "archs", gpus);

    const fw_plan_options options = {.has_torch = wanted->is_installed};
    FW_AUTO_MATRIX fw_matrix *matrix =
        fw_matrix_load(NULL, (fw_key_flags){wanted->cell.items, wanted->cell.count}, NULL, err);
    FW_AUTO_FACTS fw_facts *facts = matrix ? fw_facts_load(wanted->facts_path, matrix, err) : NULL;
    FW_AUTO_PLAN fw_plan *plan = facts ? fw_plan_make(matrix, facts, &options, err) : NULL;
    return plan && (!plan->refused.count ||
                    fw_fail(err, FW_ERROR_FAILED, "%s", plan->refused.items[0].reason));
}

/* Triton serves the GPUs that CK lacks. */
static bool plans_somehow(fw_wanted *wanted, const char *version, fw_error *err)
{
    FW_AUTO_ERROR fw_error ignored = {0};
    return plans(wanted, version, wanted->needs.backend, err) ||
           (wanted->environment.rocm && !wanted->needs.backend &&
            plans(wanted, version, "triton", &ignored));
}

static bool is_released(const fw_project *project, const char *version)
{
    fw_table_entry rules = fw_project_rules(project, version);
    return rules.exact && !fw_json_flag(rules.entry, "unreleased");
}

/* A wheel's name has only the start of a commit, and a build needs all of it. */
static bool choose_commit(fw_wanted *wanted, fw_error *err)
{
    const char *start = wanted->needs.commit ? wanted->needs.commit : "";
    const char *commit =
        strlen(start) == WHOLE_COMMIT ? start : fw_project_known_commit(wanted->project, start);
    FW_AUTO_FREE char *version = commit ? fw_format(FW_COMMIT_PREFIX "%s", commit) : NULL;
    return version ? plans_somehow(wanted, version, err)
                   : fw_fail(err, FW_ERROR_FAILED, "a build needs all 40 digits of the commit %s",
                             start);
}

static bool choose(fw_wanted *wanted, const fw_catalog *catalog, fw_error *err)
{
    const fw_project *project = wanted->project;
    const char *asked = wanted->needs.version;
    if (!fw_equal(wanted->needs.project, fw_project_wheel_name(project, false)))
        return choose_commit(wanted, err);
    if (asked && !is_released(project, asked) && !wanted->is_installed)
        return fw_fail(err, FW_ERROR_FAILED,
                       "%s is not known to have the tag v%s; `fawheel build` takes it as %s@COMMIT",
                       project->title, asked, asked);
    const char *newest = NULL;
    for (size_t i = 0; catalog && i < catalog->wheels.count; i++) {
        const fw_traits *traits = &catalog->wheels.items[i].traits;
        if (fw_equal(traits->project, wanted->needs.project) &&
            fw_natural_order(traits->version, newest) > 0 && is_released(project, traits->version))
            newest = traits->version;
    }
    if (!asked && !newest && !project->usual_version)
        return fw_fail(err, FW_ERROR_FAILED, "no version of %s is known; give --project-version",
                       project->title);
    return asked
               ? plans_somehow(wanted, asked, err)
               : (newest && plans_somehow(wanted, newest, err)) ||
                     (project->usual_version && plans_somehow(wanted, project->usual_version, err));
}

bool fw_wanted_choose_cell(fw_wanted *wanted, const fw_catalog *catalog, fw_error *err)
{
    FW_AUTO_ERROR fw_error last = {0};
    return choose(wanted, catalog, &last) || fw_error_copy(err, &last);
}
