/* Which source a cell builds, and whether that tag can be built this way at all. */
#include <string.h>

#include "fawheel/matrix/version.h"
#include "steps.h"

static bool identify(fw_partial_job *partial)
{
    fw_job *job = &partial->job;
    const char *name = job->project->name;
    const char *wanted = fw_cell_text(partial->cell, FW_KEY_VERSION);
    const char *mark = strpbrk(wanted, ":@");
    bool second_package = fw_starts_with(wanted, FW_COMMIT_PREFIX);
    partial->tag = fw_project_rules(job->project, wanted);
    const json_t *tag = partial->tag.entry;
    if (!tag)
        return fw_refuse(partial, "%s has no version %.11s; give a release, or RELEASE@COMMIT",
                         name, wanted);
    job->is_of_commit = mark;
    job->ref = mark ? fw_copy(mark + 1) : fw_format("%s%s", job->project->tag_prefix, wanted);
    job->version = second_package ? fw_copy(fw_json_string(tag, "version"))
                                  : fw_copy_n(wanted, strcspn(wanted, "@"));
    partial->subject = second_package
                           ? fw_format("%s at %.7s", fw_json_string(tag, "title"), job->ref)
                           : fw_format("%s %s", name, job->version);

    if (fw_json_flag(tag, "unreleased") || (!second_package && mark))
        partial->tag.exact = false;
    const json_t *followed = json_object_get(fw_facts_table(partial->facts, "projects"), name);
    bool is_known = fw_list_has(json_object_get(followed, "releases"), wanted) ||
                    partial->cell->selectors[FW_KEY_VERSION];
    job->version_is_guess = second_package && !partial->tag.exact;
    if (job->version_is_guess)
        fw_warn(partial,
                "%s is not in the facts; planned by the latest known rules, as a %s-abi3 "
                "wheel that takes its version from the source",
                partial->subject, fw_json_string(tag, "abi3"));
    else if (!partial->tag.exact && partial->tag.name && is_known)
        fw_notice(partial, "%s %s is planned by the rules of %s", name, wanted, partial->tag.name);
    else if (!partial->tag.exact && partial->tag.name)
        fw_warn(partial, "%s %s is not a release in the facts; planned by the rules of %s", name,
                wanted, partial->tag.name);
    return true;
}

static bool check_backend(fw_partial_job *partial)
{
    const fw_job *job = &partial->job;
    if (fw_partial_is_rocm(partial) && !fw_equal(job->platform, "linux_x86_64"))
        return fw_refuse(partial, "ROCm wheels are built only for linux_x86_64, not for %s",
                         job->platform);
    partial->rules = json_object_get(partial->tag.entry, fw_backend_name(job->backend));
    if (partial->rules)
        return true;
    const char *other = job->backend == FW_BACKEND_CK ? "triton" : "ck";
    if (fw_partial_is_rocm(partial) && json_object_get(partial->tag.entry, other))
        return fw_refuse(partial, "%s has no %s backend; set rocm-backend to %s", partial->subject,
                         fw_backend_name(job->backend), other);
    return fw_refuse(partial, "%s does not support %s; %s", partial->subject,
                     fw_partial_toolkit_name(partial),
                     partial->tag.name ? "use a later version"
                                       : "if it does, add \"rocm\": {} to its project file");
}

static bool check_toolkit(fw_partial_job *partial)
{
    const fw_job *job = &partial->job;
    const char *toolkits = fw_json_string(partial->rules, "toolkit");
    if (!toolkits || fw_range_holds(toolkits, job->toolkit))
        return true;
    FW_AUTO_FREE char *cause = fw_format("%s needs %s %s, not %s", partial->subject,
                                         fw_partial_toolkit_name(partial), toolkits, job->toolkit);
    const char *later = fw_project_later_version(job->project, job->version,
                                                 fw_backend_name(job->backend), job->toolkit);
    if (!later)
        return fw_refuse(partial, "%s", cause);
    /* What a later tag mended, a patch can mend too. */
    if (!json_array_size(partial->cell->values[FW_KEY_PATCHES]))
        return fw_refuse(partial, "%s; use %s %s or later, or add patches that mend it", cause,
                         job->project->name, later);
    fw_warn(partial, "%s; planned, as the cell's patches may mend what %s did", cause, later);
    return true;
}

static bool check_versions(fw_partial_job *partial)
{
    const fw_job *job = &partial->job;
    const char *pythons = fw_json_string(partial->tag.entry, "python");
    if (pythons && !fw_range_holds(pythons, job->python))
        return fw_refuse(partial, "%s needs Python %s, not %s", partial->subject, pythons,
                         job->python);
    if (!check_toolkit(partial))
        return false;
    if (json_object_get(partial->tag.entry, "abi3") && job->backend != FW_BACKEND_TRITON &&
        fw_ends_with(job->python, "t"))
        return fw_refuse(partial,
                         "%s is an abi3 wheel, which free-threaded Python %s cannot load; "
                         "use an ordinary Python",
                         partial->subject, job->python);
    return true;
}

static void list_submodules(fw_partial_job *partial)
{
    fw_job *job = &partial->job;
    fw_list_append_to(json_object_get(partial->rules, "submodules"), &job->submodules);
    for (fw_backend backend = FW_BACKEND_CUDA; backend <= FW_BACKEND_TRITON; backend++) {
        const json_t *rules = json_object_get(partial->tag.entry, fw_backend_name(backend));
        const json_t *paths = json_object_get(rules, "submodules");
        for (size_t i = 0; i < json_array_size(paths); i++)
            if (!fw_strings_contain(&job->submodules, fw_list_item(paths, i)))
                fw_strings_add(&job->unneeded_submodules, fw_list_item(paths, i));
    }
    fw_list_append_to(json_object_get(partial->tag.entry, "unused_submodules"),
                      &job->unneeded_submodules);
}

bool fw_choose_source(fw_partial_job *partial)
{
    if (!identify(partial) || !check_backend(partial) || !check_versions(partial))
        return false;

    fw_job *job = &partial->job;
    const json_t *tag = partial->tag.entry;
    const char *source = fw_cell_text(partial->cell, FW_KEY_SOURCE);
    job->source = fw_copy(source ? source : job->project->source);
    if (job->is_of_commit && fw_equal(job->source, "pypi"))
        return fw_refuse(partial,
                         "PyPI has releases only, not the commit %.7s; set source to a git "
                         "repository",
                         job->ref);
    job->directory = fw_copy(fw_json_string(tag, "directory"));
    job->package = fw_copy(fw_json_string(tag, "package"));
    if (job->backend != FW_BACKEND_TRITON)
        job->modules = json_incref(json_object_get(tag, "modules"));
    if (job->modules)
        job->module =
            fw_copy(json_array_size(job->modules) ? fw_list_item(job->modules, 0) : job->package);
    fw_list_append_to(json_object_get(tag, "remove"), &job->remove);
    list_submodules(partial);
    return true;
}
