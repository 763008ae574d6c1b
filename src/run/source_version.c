#include "fawheel/run/source_version.h"

#include <string.h>

#include "fawheel/archive/reader.h"
#include "fawheel/run/job_source.h"
#include "fawheel/source/survey.h"
#include "fawheel/wheel/name.h"

#define VERSION_LINE "\n__version__"

enum {
    LARGEST_FILE = 65536,
    LONGEST_VERSION = 24 /* The planned name has room for this. */
};

static bool read_member(const char *tar_path, const char *name, fw_text *content, fw_error *err)
{
    FW_AUTO(fw_archive_close) fw_archive *tar = fw_archive_open(tar_path, err);
    fw_member member;
    int status = -1;
    while (tar && (status = fw_archive_next(tar, &member, err)) > 0 && !fw_equal(member.name, name))
        continue;
    if (status <= 0)
        return status == 0 && fw_fail(err, FW_ERROR_FAILED, "it has no %s", name);
    char block[4096];
    ssize_t length = 0;
    while (content->length < LARGEST_FILE &&
           (length = fw_archive_read(tar, block, sizeof block, err)) > 0)
        fw_text_add_n(content, block, (size_t)length);
    return length >= 0;
}

static char *usable(const char *written)
{
    FW_AUTO_FREE char *version = written ? fw_pep440_normalize(written) : NULL;
    return version && strlen(version) <= LONGEST_VERSION && !strpbrk(version, "+!")
               ? FW_STEAL(version)
               : NULL;
}

/* Reads what setup.py reads: a line such as `__version__ = "3.0.0.b1"`. */
static char *version_in(const fw_source *source, const char *name, fw_error *err)
{
    FW_AUTO_TEXT fw_text content = {0};
    fw_text_add(&content, "\n");
    if (!source || !read_member(source->tar_path, name, &content, err))
        return NULL;
    const char *line = strstr(content.data, VERSION_LINE);
    const char *start = line ? line + strlen(VERSION_LINE) : "";
    start += strspn(start, " \t=\"'");
    FW_AUTO_FREE char *written = fw_copy_n(start, strcspn(start, "\"'\n"));
    char *version = usable(written);
    if (!version)
        fw_fail(err, FW_ERROR_FAILED, "%s has no __version__ that a wheel can take", name);
    return version;
}

static char *read_version(const fw_job *job, fw_progress *progress, const fw_cancel *cancel,
                          fw_error *err)
{
    char *bulk[] = {(char[]){"csrc"}};
    fw_job without_kernels = *job;
    without_kernels.submodules = (fw_strings){0};
    without_kernels.unneeded_submodules = (fw_strings){.items = bulk, .count = FW_COUNT(bulk)};
    FW_AUTO(fw_source_free)
    fw_source *source = fw_job_source(&without_kernels, progress, cancel, err);
    FW_AUTO_FREE char *name = fw_format("%s/__init__.py", job->directory);
    return version_in(source, name, err);
}

char *fw_version_at_commit(const fw_project *project, const fw_source_request *request,
                           fw_error *err)
{
    FW_AUTO(fw_source_free) fw_source *source = fw_source_get(request, err);
    if (!source || project->version_file)
        return version_in(source, project->version_file, err);
    FW_AUTO_SURVEY fw_survey survey = {0};
    const char *directory = fw_json_string(fw_project_rules(project, "0").entry, "directory");
    if (!fw_source_survey(source, directory, &survey, err))
        return NULL;
    char *version = usable(survey.version);
    if (!version) {
        fw_fail(err, FW_ERROR_FAILED, "its files do not tell its version");
        fw_error_hint(err, "set version_file in the project file, or write VERSION@%s",
                      request->ref);
    }
    return version;
}

bool fw_name_from_sources(fw_plan *plan, fw_progress *progress, const fw_cancel *cancel,
                          fw_error *err)
{
    FW_AUTO_JSON json_t *versions = json_object(); /* By source; null if it cannot tell. */
    FW_EACH (job, plan->jobs) {
        if (!job->version_is_guess)
            continue;
        FW_AUTO_FREE char *key = fw_format("%s %s", job->ref, job->source);
        if (!json_object_get(versions, key)) {
            FW_AUTO_ERROR fw_error problem = {0};
            FW_AUTO_FREE char *version = read_version(job, progress, cancel, &problem);
            if (!fw_cancel_check(cancel, err))
                return false;
            if (!version)
                fw_strings_take(&plan->warnings,
                                fw_format("cannot read the version of the source at %.7s, so it "
                                          "is taken to be %s: %s",
                                          job->ref, job->version, problem.message));
            json_object_set_new_nocheck(versions, key, fw_json_text(version));
        }
        if (fw_json_string(versions, key))
            fw_job_set_version(job, fw_json_string(versions, key));
    }
    return true;
}
