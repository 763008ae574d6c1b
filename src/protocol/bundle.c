#include "fawheel/protocol/bundle.h"

#include <string.h>
#include <unistd.h>

#include "fawheel/archive/tar.h"
#include "fawheel/base/embedded.h"
#include "fawheel/base/files.h"
#include "fawheel/protocol/record.h"
#include "network.h"
#include "wheel_folder.h"

#define JOB_FORMAT 1

static bool add_json(fw_tar_writer *tar, const char *name, mode_t mode, const json_t *document,
                     fw_error *err)
{
    FW_AUTO_FREE char *text = fw_json_pretty(document);
    return fw_tar_add_bytes(tar, name, mode, text, strlen(text), err);
}

static bool add_driver(fw_tar_writer *tar, fw_error *err)
{
    for (const fw_embedded_file *file = fw_embedded_files; file->path; file++) {
        if (!fw_starts_with(file->path, "docker/") || fw_ends_with(file->path, "Dockerfile"))
            continue;
        FW_AUTO_FREE char *name = fw_format("bundle/%s", file->path + strlen("docker/"));
        mode_t mode = fw_ends_with(name, ".sh") ? 0755 : 0644;
        if (!fw_tar_add_bytes(tar, name, mode, file->data, file->size, err))
            return false;
    }
    return true;
}

static bool add_wheels(fw_tar_writer *tar, const fw_job *job, fw_error *err)
{
    FW_AUTO_STRINGS fw_strings names = {0};
    if (!fw_wheel_folder_select(job, &names, err))
        return false;
    FW_EACH (name, names) {
        FW_AUTO_FREE char *path = fw_format("%s/%s", job->index, *name);
        FW_AUTO_FREE char *member = fw_format("bundle/wheels/%s", *name);
        if (!fw_tar_add_file(tar, member, 0644, path, err))
            return false;
    }
    return true;
}

static bool add_job(fw_tar_writer *tar, const fw_job *job, const fw_source *source, fw_error *err)
{
    FW_AUTO_JSON json_t *document = json_pack("{si}", "format", JOB_FORMAT);
    json_object_update_new(document, fw_job_document(job));
    json_object_set_new(document, "record", fw_record_begin(job, source));
    json_object_set_new(document, "kernel_group", json_string(job->kernel_group));
    json_object_set_new(document, "project", fw_project_for_driver(job->project, job->modules));
    json_object_set_new(document, "step_group",
                        json_string(job->step_group ? job->step_group : ""));
    json_object_set_new(document, "submodules", fw_json_strings(&job->submodules));
    json_object_set(document, "choices", job->choices);
    json_object_set(document, "costs", job->costs);
    if (job->index_kind == FW_INDEX_FOLDER) {
        json_object_set_new(json_object_get(document, "torch_index"), "location", json_null());
        if (!add_wheels(tar, job, err))
            return false;
    }
    return add_json(tar, "bundle/job.json", 0644, document, err) &&
           fw_tar_add_file(tar, "bundle/source.tar", 0644, source->tar_path, err);
}

static bool add_network(fw_tar_writer *tar, const fw_strings *proxies, fw_error *err)
{
    FW_AUTO_JSON json_t *variables = fw_network_variables(proxies);
    FW_AUTO_TEXT fw_text certificates = {0};
    return add_json(tar, "bundle/network.json", 0600, variables, err) &&
           fw_network_certificates(&certificates, err) &&
           (!certificates.length || fw_tar_add_bytes(tar, "bundle/ca.pem", 0644, certificates.data,
                                                     certificates.length, err));
}

static bool add_packs(fw_tar_writer *tar, const fw_strings *packs, fw_error *err)
{
    for (size_t i = 0; i < packs->count; i++) {
        FW_AUTO_FREE char *name = fw_format("bundle/packs/%06zu", i);
        if (!fw_tar_add_file(tar, name, 0644, packs->items[i], err))
            return false;
    }
    return true;
}

static bool fill(int fd, const fw_bundle *bundle, fw_error *err)
{
    FW_AUTO(fw_tar_writer_free) fw_tar_writer *tar = fw_tar_writer_new(fd, err);
    return tar && add_driver(tar, err) &&
           (!bundle->job || add_job(tar, bundle->job, bundle->source, err)) &&
           (!bundle->packs || add_packs(tar, bundle->packs, err)) &&
           (!bundle->proxies || add_network(tar, bundle->proxies, err)) &&
           (!bundle->known || add_json(tar, "bundle/known.json", 0644, bundle->known, err)) &&
           (!bundle->interpreter ||
            add_json(tar, "bundle/interpreter.json", 0644, bundle->interpreter, err)) &&
           fw_tar_finish(tar, err);
}

int fw_bundle_write_tar(const fw_bundle *bundle, fw_error *err)
{
    int fd = fw_scratch_file(err);
    if (fd < 0 || fill(fd, bundle, err))
        return fd;
    close(fd);
    return -1;
}

/* Removes what an earlier bundle put there, and keeps what its runs made. */
static bool make_room(const char *folder, fw_error *err)
{
    static const char *const parts[] = {"driver", "wheels", "source.tar", "run.sh", "run.ps1"};
    FW_AUTO_STRINGS fw_strings names = {0};
    if (!fw_folder_make(folder, err) || !fw_folder_list(folder, &names, err))
        return false;
    if (names.count &&
        !(fw_strings_contain(&names, "job.json") && fw_strings_contain(&names, "driver"))) {
        fw_fail(err, FW_ERROR_USAGE, "%s holds other files than a bundle", folder);
        return fw_error_hint(err, "give --out a new or empty folder");
    }
    for (size_t i = 0; i < FW_COUNT(parts); i++) {
        FW_AUTO_FREE char *path = fw_format("%s/%s", folder, parts[i]);
        fw_tree_remove(path);
    }
    return true;
}

bool fw_bundle_write(const fw_job *job, const fw_source *source, const char *folder, fw_error *err)
{
    FW_AUTO(fw_close_fd)
    int fd = fw_bundle_write_tar(&(fw_bundle){.job = job, .source = source}, err);
    if (fd < 0 || !make_room(folder, err))
        return false;
    if (lseek(fd, 0, SEEK_SET) != 0)
        return fw_fail_errno(err, "cannot read the bundle back");
    return fw_tar_unpack(fw_read_fd, &fd, 1, folder, err);
}
