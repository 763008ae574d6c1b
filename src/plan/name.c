/* The wheel's label and file name. A name never promises more than the file holds. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "fawheel/matrix/version.h"
#include "fawheel/wheel/label.h"
#include "steps.h"

/* The rest of the 255 bytes of a file name are for the manylinux twin's tags, or for the
 * record's suffix. */
enum {
    MAX_NAME = 200
};

static char *usual_label(const fw_partial_job *partial)
{
    const fw_job *job = &partial->job;
    fw_version toolkit = fw_version_parse(job->toolkit);
    fw_version torch = fw_version_parse(job->torch);
    FW_AUTO_FREE char *mark = fw_label_torch_mark(job->torch);
    bool triton = job->backend == FW_BACKEND_TRITON;
    fw_text label = {0};
    fw_text_printf(&label, "%s%d%dtorch%d.%d%s%s%s", fw_partial_is_rocm(partial) ? "rocm" : "cu",
                   toolkit.parts[0], toolkit.parts[1], torch.parts[0], torch.parts[1], mark,
                   *mark && (triton || partial->job.is_of_commit) ? "." : "",
                   triton ? "triton" : "");
    if (partial->job.is_of_commit)
        fw_text_printf(&label, "git%.7s", job->ref);
    fw_text_add_n(&label, partial->nightly, strcspn(partial->nightly, "+"));
    FW_EACH (segment, partial->segments)
        fw_text_printf(&label, ".%s", *segment);
    return fw_text_take(&label);
}

/* As PEP 440 has it, and so setuptools: a segment of digits loses its leading zeros. */
static char *normalise(const char *label)
{
    FW_AUTO_STRINGS fw_strings segments = {0};
    fw_strings_split(&segments, label, ".");
    FW_EACH (segment, segments) {
        char *text = *segment;
        while (text[0] == '0' && text[1] && !text[strspn(text, "0123456789")])
            memmove(text, text + 1, strlen(text));
    }
    return fw_strings_join(&segments, ".");
}

static bool choose_label(fw_partial_job *partial)
{
    const char *template = fw_cell_text(partial->cell, FW_KEY_LABEL);
    FW_AUTO_FREE char *usual = usual_label(partial);
    FW_AUTO_FREE char *filled = fw_partial_fill(partial, template ? template : "{label}");
    if (!filled)
        return false;
    FW_AUTO_FREE char *whole = fw_replace(filled, "{label}", usual);
    char *label = partial->job.label = normalise(whole);
    if (strpbrk(label, "{}"))
        return fw_refuse(partial, "the label %s has a stray brace; remove it", label);
    if (!fw_equal(label, usual) &&
        fnmatch("@(cu|rocm)+([0-9])torch+([0-9]).+([0-9])", label, FNM_EXTMATCH) == 0)
        return fw_refuse(partial,
                         "the label %s promises another wheel than this cell's %s; remove "
                         "label, or choose a word of your own",
                         label, usual);
    return true;
}

static char *compatibility_tags(const fw_partial_job *partial)
{
    const fw_job *job = &partial->job;
    if (job->backend == FW_BACKEND_TRITON)
        return fw_copy("py3-none-any");
    const char *platform = fw_partial_is_windows(partial) ? "win_amd64" : job->platform;
    const char *abi3 = fw_json_string(partial->tag.entry, "abi3");
    if (abi3)
        return fw_format("%s-abi3-%s", abi3, platform);
    fw_version python = fw_version_parse(job->python);
    /* Up to Python 3.7, the ABI's tag also names the allocator. */
    const char *flags = fw_range_holds("<3.8", job->python) ? "m" : python.rest;
    return fw_format("cp%d%d-cp%d%d%s-%s", python.parts[0], python.parts[1], python.parts[0],
                     python.parts[1], flags, platform);
}

static char *file_name(const fw_partial_job *partial)
{
    FW_AUTO_FREE char *tags = compatibility_tags(partial);
    return fw_format("%s-%s+%s-%s.whl", fw_json_string(partial->tag.entry, "project"),
                     partial->job.version, partial->job.label, tags);
}

static void shorten(fw_partial_job *partial)
{
    fw_job *job = &partial->job;
    FW_AUTO_FREE char *label = job->label;
    job->label = fw_label_shorten(label);
    free(job->wheel);
    job->wheel = file_name(partial);
    fw_notice(partial, "a label that is too long for a file's name has a letter for each disabled "
                       "feature, as in no2bl for nobackward.nolocal");
}

bool fw_choose_name(fw_partial_job *partial)
{
    fw_job *job = &partial->job;
    if (!choose_label(partial))
        return false;
    job->wheel = file_name(partial);
    if (strlen(job->wheel) > MAX_NAME)
        shorten(partial);
    if (strlen(job->wheel) > MAX_NAME)
        return fw_refuse(partial,
                         "the wheel's name would be longer than %d characters; set a "
                         "shorter label",
                         MAX_NAME);
    if (job->backend == FW_BACKEND_TRITON)
        fw_notice(partial, "a Triton wheel works only with %s=TRUE at run time",
                  job->project->variables.triton);
    return true;
}
