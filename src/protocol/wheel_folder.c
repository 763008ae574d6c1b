/* A folder may serve a whole matrix, and each torch is most of a gigabyte. */
#include "wheel_folder.h"

#include <stdlib.h>
#include <string.h>

#include "fawheel/base/files.h"
#include "fawheel/matrix/version.h"
#include "fawheel/wheel/name.h"

enum {
    /* How far a torch is from the cell's toolkit, beyond any difference of minor versions. */
    NAMES_NO_TOOLKIT = 1000000,
    OTHER_TOOLKIT,
    OTHER_VERSION
};

static bool fits_platform(const char *tags, const char *platform)
{
    if (fw_equal(tags, "any"))
        return true;
    if (fw_starts_with(platform, "windows"))
        return fw_equal(tags, "win_amd64");
    return (fw_starts_with(tags, "linux") || fw_starts_with(tags, "manylinux")) &&
           fw_ends_with(tags, strchr(platform, '_'));
}

static bool fits_python(const fw_wheel_name *name, const char *python)
{
    fw_version wanted = fw_version_parse(python);
    FW_AUTO_FREE char *own = fw_format("cp%d%d", wanted.parts[0], wanted.parts[1]);
    FW_AUTO_FREE char *abi = fw_format("%s%s", own, wanted.parts[1] < 8 ? "m" : wanted.rest);
    bool stable = fw_equal(name->abi, "abi3") && !*wanted.rest;
    if (!stable && !fw_equal(name->abi, "none") && !fw_equal(name->abi, abi))
        return false;
    FW_AUTO_STRINGS fw_strings tags = {0};
    fw_strings_split(&tags, name->python, ".");
    FW_EACH (tag, tags) {
        bool is_floor = fw_starts_with(*tag, stable ? "cp3" : "py3");
        if (fw_equal(*tag, own) || (is_floor && strtol(*tag + 3, NULL, 10) <= wanted.parts[1]))
            return true;
    }
    return false;
}

/* As with an index, the nearest CUDA of one major version serves, and only that very ROCm. */
static int toolkit_distance(const char *local, const fw_job *job)
{
    bool rocm = job->backend != FW_BACKEND_CUDA;
    fw_version wanted = fw_version_parse(job->toolkit);
    if (fw_starts_with(local, "rocm")) {
        fw_version found = fw_version_parse(local + strlen("rocm"));
        bool fits = rocm && fw_version_compare(found, wanted, 2) == 0;
        return fits ? abs(found.parts[2] - wanted.parts[2]) : OTHER_TOOLKIT;
    }
    int number = fw_starts_with(local, "cu") ? fw_version_parse(local + 2).parts[0] : 0;
    if (!number)
        return fw_starts_with(local, "cpu") ? OTHER_TOOLKIT : NAMES_NO_TOOLKIT;
    int above = number % 10 - wanted.parts[1];
    return rocm || number / 10 != wanted.parts[0] ? OTHER_TOOLKIT : 2 * abs(above) + (above > 0);
}

static int torch_distance(const fw_wheel_name *name, const fw_job *job)
{
    FW_AUTO_FREE char *wanted = fw_pep440_normalize(job->torch);
    if (strchr(wanted, '+'))
        return fw_equal(name->version, wanted) ? 0 : OTHER_TOOLKIT;
    FW_AUTO_FREE char *version = fw_copy_n(name->version, strcspn(name->version, "+"));
    return fw_equal(version, wanted) ? toolkit_distance(name->label ? name->label : "", job)
                                     : OTHER_VERSION;
}

bool fw_wheel_folder_select(const fw_job *job, fw_strings *selected, fw_error *err)
{
    FW_AUTO_STRINGS fw_strings files = {0};
    if (!fw_folder_list(job->index, &files, err))
        return fw_error_hint(err, "torch-index must be a URL, a folder of wheels, or pypi");
    const char *torch = NULL;
    int nearest = OTHER_VERSION;
    FW_EACH (file, files) {
        FW_AUTO_ERROR fw_error not_a_wheel = {0};
        FW_AUTO_WHEEL_NAME fw_wheel_name name = {0};
        if (!fw_wheel_name_parse(*file, &name, &not_a_wheel) ||
            !fits_platform(name.platform, job->platform) || !fits_python(&name, job->python))
            continue;
        if (!fw_equal(name.project, "torch")) {
            fw_strings_add(selected, *file);
            continue;
        }
        int distance = torch_distance(&name, job);
        if (distance < nearest) {
            nearest = distance;
            torch = *file;
        }
    }
    if (nearest < OTHER_TOOLKIT) {
        fw_strings_add(selected, torch);
        return true;
    }
    /* The folder may be for other cells' builds of this torch, while the image has this one. */
    bool may_be_in_image = job->names_image || job->backend != FW_BACKEND_CUDA;
    if (may_be_in_image && (torch || strchr(job->torch, '+')))
        return true;
    fw_fail(err, FW_ERROR_FAILED, "%s has no wheel of torch %s for Python %s, %s %s and %s",
            job->index, job->torch, job->python, job->backend == FW_BACKEND_CUDA ? "CUDA" : "ROCm",
            job->toolkit, job->platform);
    return fw_error_hint(err, "put one there with `pip download`, or choose another torch-index");
}
