#include "out_folder.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fawheel/base/files.h"
#include "fawheel/base/sha256.h"
#include "fawheel/base/staging.h"
#include "fawheel/protocol/record.h"
#include "fawheel/wheel/name.h"
#include "fawheel/wheel/verify.h"

json_t *fw_out_folder_describe(const char *folder, const fw_job *job, fw_error *err)
{
    FW_AUTO_STRINGS fw_strings names = {0};
    if (fw_is_folder(folder) && !fw_folder_list(folder, &names, err))
        return NULL;
    FW_AUTO_JSON json_t *wheels = json_array();
    FW_EACH (name, names) {
        /* The cheap test spares parsing every name for every job. */
        if (!strstr(*name, job->label) || !fw_wheel_same_build(*name, job->wheel))
            continue;
        FW_AUTO_FREE char *path = fw_format("%s/%s", folder, *name);
        fw_digest digest;
        struct stat status;
        if (!fw_sha256_file(path, &digest, err))
            return NULL;
        json_int_t size = stat(path, &status) == 0 ? status.st_size : 0;
        json_array_append_new(
            wheels, json_pack("{sssIss}", "name", *name, "size", size, "sha256", digest.hex));
    }
    return json_array_size(wheels) ? json_pack("{sO}", "wheels", wheels) : NULL;
}

bool fw_out_folder_verify(json_t *record, const fw_job *job, const char *folder,
                          const fw_cancel *cancel, fw_error *err)
{
    fw_recorded_wheel wheel;
    for (size_t i = 0; fw_record_wheel(record, i, &wheel); i++) {
        const char *name = wheel.name;
        FW_AUTO_FREE char *path = fw_format("%s/%s", folder, name);
        if (fw_wheel_verify(
                path,
                (fw_expectations){.archs = &job->archs, .projects = job->project->wheel_checks},
                cancel, err))
            continue;
        if (i == 0 || err->kind == FW_ERROR_CANCELLED)
            return false;
        fw_record_drop_twin(record, i--, err->message);
        fw_error_clear(err);
    }
    return true;
}

static bool remove_stale_twins(const json_t *record, const fw_job *job, const char *folder,
                               fw_error *err)
{
    FW_AUTO_STRINGS fw_strings names = {0};
    if (!fw_folder_list(folder, &names, err))
        return false;
    FW_EACH (name, names) {
        FW_AUTO_FREE char *path = fw_format("%s/%s", folder, *name);
        const char *ending = strstr(*name, ".whl.intoto.");
        FW_AUTO_FREE char *wheel =
            ending ? fw_format("%.*s.whl", (int)(ending - *name), *name) : fw_copy(*name);
        if (fw_wheel_is_twin(wheel, job->wheel) && !fw_record_digest(record, wheel) &&
            unlink(path) != 0)
            return fw_fail_errno(err, "cannot remove %s", path);
    }
    return true;
}

bool fw_out_folder_deliver(const json_t *record, const fw_job *job, const char *staging,
                           const char *folder, fw_error *err)
{
    if (!fw_record_digest(record, job->wheel))
        return fw_fail(err, FW_ERROR_FAILED, "the job ended without %s", job->wheel);
    /* Another run may deliver the same cell, and its files must not mix with these. */
    FW_AUTO(fw_close_fd) int lock = fw_open_locked(folder, O_RDONLY | O_DIRECTORY, LOCK_EX);
    (void)lock;
    /* The record goes first: one whose wheels are missing or older only leads to a new build. */
    FW_AUTO_FREE char *text = fw_json_pretty(record);
    FW_AUTO_FREE char *path = fw_format("%s/%s.json", staging, job->wheel);
    if (!fw_file_write(path, text, strlen(text), err) ||
        !fw_staging_deliver(staging, fw_base_name(path), folder, err) ||
        !remove_stale_twins(record, job, folder, err))
        return false;

    fw_recorded_wheel wheel;
    for (size_t index = 0; fw_record_wheel(record, index, &wheel); index++) {
        const char *name = wheel.name;
        if (!fw_wheel_same_build(name, job->wheel))
            return fw_fail(err, FW_ERROR_FAILED, "the job made a wheel of another cell: %s", name);
        if (!fw_staging_deliver(staging, name, folder, err))
            return false;
    }
    return true;
}
