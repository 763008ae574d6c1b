/* Which source a cell builds, and whether that tag can be built this way at all. */
#include <string.h>

#include "draft.h"
#include "fawheel/matrix/version.h"

static void identify(fw_draft *draft)
{
    fw_job *job = &draft->job;
    const char *wanted = fw_cell_text(draft->cell, FW_KEY_FLASH_ATTN);
    const char *mark = strpbrk(wanted, ":@");
    bool fa3 = mark && *mark == ':';
    draft->tag = fw_facts_tag(draft->facts, wanted);
    draft->by_commit = mark;
    job->ref = mark ? fw_copy(mark + 1) : fw_format("v%s", wanted);
    job->version = fa3 ? fw_copy(fw_json_string(draft->tag.entry, "version"))
                       : fw_copy_n(wanted, strcspn(wanted, "@"));
    draft->subject = fa3 ? fw_format("FlashAttention-3 at %.7s", job->ref)
                         : fw_format("flash-attn %s", job->version);

    if (fw_json_flag(draft->tag.entry, "unreleased") || (!fa3 && mark))
        draft->tag.exact = false;
    if (draft->tag.exact)
        return;
    job->version_is_guess = fa3;
    if (fa3)
        fw_warn(draft,
                "%s is not in the facts; planned by the latest known rules, as a %s-abi3 "
                "wheel that takes its version from the source",
                draft->subject, fw_json_string(draft->tag.entry, "abi3"));
    else
        fw_warn(draft, "flash-attn %s is not a release in the facts; planned by the rules of %s",
                wanted, draft->tag.name);
}

static bool check_backend(fw_draft *draft)
{
    const fw_job *job = &draft->job;
    if (fw_draft_is_rocm(draft) && !fw_equal(job->platform, "linux_x86_64"))
        return fw_refuse(draft, "ROCm wheels are built only for linux_x86_64, not for %s",
                         job->platform);
    draft->rules = json_object_get(draft->tag.entry, fw_backend_name(job->backend));
    if (draft->rules)
        return true;
    const char *other = job->backend == FW_BACKEND_CK ? "triton" : "ck";
    if (fw_draft_is_rocm(draft) && json_object_get(draft->tag.entry, other))
        return fw_refuse(draft, "%s has no %s backend; set rocm-backend to %s", draft->subject,
                         fw_backend_name(job->backend), other);
    return fw_refuse(draft, "%s does not support %s; use a later version", draft->subject,
                     fw_draft_toolkit_name(draft));
}

static bool check_toolkit(fw_draft *draft)
{
    const fw_job *job = &draft->job;
    const char *toolkits = fw_json_string(draft->rules, "toolkit");
    if (!toolkits || fw_range_holds(toolkits, job->toolkit))
        return true;
    FW_AUTO_FREE char *cause = fw_format("%s needs %s %s, not %s", draft->subject,
                                         fw_draft_toolkit_name(draft), toolkits, job->toolkit);
    const char *later =
        fw_facts_later_tag(draft->facts, job->version, fw_backend_name(job->backend), job->toolkit);
    if (!later)
        return fw_refuse(draft, "%s", cause);
    /* What a later tag mended, a patch can mend too. */
    if (!json_array_size(draft->cell->values[FW_KEY_PATCHES]))
        return fw_refuse(draft, "%s; use flash-attn %s or later, or add patches that mend it",
                         cause, later);
    fw_warn(draft, "%s; planned, as the cell's patches may mend what %s did", cause, later);
    return true;
}

static bool check_versions(fw_draft *draft)
{
    const fw_job *job = &draft->job;
    const char *pythons = fw_json_string(draft->tag.entry, "python");
    if (pythons && !fw_range_holds(pythons, job->python))
        return fw_refuse(draft, "%s needs Python %s, not %s", draft->subject, pythons, job->python);
    if (!check_toolkit(draft))
        return false;
    if (json_object_get(draft->tag.entry, "abi3") && job->backend != FW_BACKEND_TRITON &&
        fw_ends_with(job->python, "t"))
        return fw_refuse(draft,
                         "%s is an abi3 wheel, which free-threaded Python %s cannot load; "
                         "use an ordinary Python",
                         draft->subject, job->python);
    return true;
}

static void list_submodules(fw_draft *draft)
{
    fw_job *job = &draft->job;
    fw_list_append_to(json_object_get(draft->rules, "submodules"), &job->submodules);
    for (fw_backend backend = FW_BACKEND_CUDA; backend <= FW_BACKEND_TRITON; backend++) {
        const json_t *rules = json_object_get(draft->tag.entry, fw_backend_name(backend));
        const json_t *paths = json_object_get(rules, "submodules");
        for (size_t i = 0; i < json_array_size(paths); i++)
            if (!fw_strings_contain(&job->submodules, fw_list_item(paths, i)))
                fw_strings_add(&job->unneeded_submodules, fw_list_item(paths, i));
    }
    fw_list_append_to(json_object_get(draft->tag.entry, "unused_submodules"),
                      &job->unneeded_submodules);
}

bool fw_choose_source(fw_draft *draft)
{
    identify(draft);
    if (!check_backend(draft) || !check_versions(draft))
        return false;

    fw_job *job = &draft->job;
    const json_t *tag = draft->tag.entry;
    const char *source = fw_cell_text(draft->cell, FW_KEY_SOURCE);
    job->source = fw_copy(source ? source : fw_facts_default(draft->facts, "source"));
    if (draft->by_commit && fw_equal(job->source, "pypi"))
        return fw_refuse(draft,
                         "PyPI has releases only, not the commit %.7s; set source to a git "
                         "repository",
                         job->ref);
    job->directory = fw_copy(fw_json_string(tag, "directory"));
    job->package = fw_copy(fw_json_string(tag, "package"));
    if (job->backend != FW_BACKEND_TRITON)
        job->module = fw_copy(fw_json_string(tag, "module"));
    fw_list_append_to(json_object_get(tag, "remove"), &job->remove);
    list_submodules(draft);
    return true;
}
