/* Which source a cell builds, and whether that tag can be built this way at all. */
#include <string.h>

#include "fawheel/matrix/version.h"
#include "steps.h"

static void identify(fw_partial_job *partial)
{
    fw_job *job = &partial->job;
    const char *wanted = fw_cell_text(partial->cell, FW_KEY_FLASH_ATTN);
    const char *mark = strpbrk(wanted, ":@");
    bool fa3 = mark && *mark == ':';
    partial->tag = fw_facts_tag(partial->facts, wanted);
    partial->by_commit = mark;
    job->ref = mark ? fw_copy(mark + 1) : fw_format("v%s", wanted);
    job->version = fa3 ? fw_copy(fw_json_string(partial->tag.entry, "version"))
                       : fw_copy_n(wanted, strcspn(wanted, "@"));
    partial->subject = fa3 ? fw_format("FlashAttention-3 at %.7s", job->ref)
                           : fw_format("flash-attn %s", job->version);

    if (fw_json_flag(partial->tag.entry, "unreleased") || (!fa3 && mark))
        partial->tag.exact = false;
    if (partial->tag.exact)
        return;
    job->version_is_guess = fa3;
    if (fa3)
        fw_warn(partial,
                "%s is not in the facts; planned by the latest known rules, as a %s-abi3 "
                "wheel that takes its version from the source",
                partial->subject, fw_json_string(partial->tag.entry, "abi3"));
    else
        fw_warn(partial, "flash-attn %s is not a release in the facts; planned by the rules of %s",
                wanted, partial->tag.name);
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
    return fw_refuse(partial, "%s does not support %s; use a later version", partial->subject,
                     fw_partial_toolkit_name(partial));
}

static bool check_toolkit(fw_partial_job *partial)
{
    const fw_job *job = &partial->job;
    const char *toolkits = fw_json_string(partial->rules, "toolkit");
    if (!toolkits || fw_range_holds(toolkits, job->toolkit))
        return true;
    FW_AUTO_FREE char *cause = fw_format("%s needs %s %s, not %s", partial->subject,
                                         fw_partial_toolkit_name(partial), toolkits, job->toolkit);
    const char *later = fw_facts_later_tag(partial->facts, job->version,
                                           fw_backend_name(job->backend), job->toolkit);
    if (!later)
        return fw_refuse(partial, "%s", cause);
    /* What a later tag mended, a patch can mend too. */
    if (!json_array_size(partial->cell->values[FW_KEY_PATCHES]))
        return fw_refuse(partial, "%s; use flash-attn %s or later, or add patches that mend it",
                         cause, later);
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
    identify(partial);
    if (!check_backend(partial) || !check_versions(partial))
        return false;

    fw_job *job = &partial->job;
    const json_t *tag = partial->tag.entry;
    const char *source = fw_cell_text(partial->cell, FW_KEY_SOURCE);
    job->source = fw_copy(source ? source : fw_facts_default(partial->facts, "source"));
    if (partial->by_commit && fw_equal(job->source, "pypi"))
        return fw_refuse(partial,
                         "PyPI has releases only, not the commit %.7s; set source to a git "
                         "repository",
                         job->ref);
    job->directory = fw_copy(fw_json_string(tag, "directory"));
    job->package = fw_copy(fw_json_string(tag, "package"));
    if (job->backend != FW_BACKEND_TRITON)
        job->module = fw_copy(fw_json_string(tag, "module"));
    fw_list_append_to(json_object_get(tag, "remove"), &job->remove);
    list_submodules(partial);
    return true;
}
