#include "fawheel/protocol/record.h"

#include <string.h>
#include <strings.h>

#include "fawheel/base/files.h"
#include "fawheel/base/redact.h"
#include "fawheel/base/sha256.h"
#include "fawheel/wheel/name.h"

#define RECORD_FORMAT 1

/* Records are published, and a path on the builder's machine is nobody else's business. */
static json_t *public_location(const fw_job *job)
{
    FW_AUTO_FREE char *shown =
        fw_redact(job->source[0] == '/' ? fw_base_name(job->source) : job->source);
    return fw_json_text(shown);
}

/* Neither a renewed login nor a checkout in another place changes it. */
static fw_digest hash_index(const fw_job *job)
{
    FW_AUTO_FREE char *address = fw_redact(job->index ? job->index : "pypi");
    if (fw_ends_with(address, "/"))
        address[strlen(address) - 1] = '\0';
    const char *name = job->index_kind == FW_INDEX_FOLDER ? fw_base_name(address) : address;
    return fw_sha256(name, strlen(name));
}

/* What a project file says of the build, which its author may change between two. */
static fw_digest hash_project(const fw_job *job)
{
    FW_AUTO_JSON json_t *for_driver = fw_project_for_driver(job->project, job->modules);
    FW_AUTO_JSON json_t *parts = json_pack("[o?O?so]", fw_redact_json(job->project->env),
                                           json_object_get(for_driver, "build_requires"),
                                           job->directory, fw_json_strings(&job->remove));
    FW_AUTO_FREE char *text = json_dumps(parts, JSON_SORT_KEYS);
    return fw_sha256(text, strlen(text));
}

/* What the wheel's name says of it, unless the cell has a label of its own. */
static json_t *describe_cell(const fw_job *job)
{
    const char *disable = job->project->switches.disable;
    FW_AUTO_STRINGS fw_strings switches = {0};
    FW_EACH (define, job->defines)
        fw_strings_add(&switches, *define);
    FW_EACH_MEMBER (name, value, job->env)
        if ((disable && fw_starts_with(name, disable)) ||
            fw_equal(name, job->project->variables.head_dims))
            fw_strings_take(&switches, fw_format("%s=%s", name, json_string_value(value)));
    return json_pack("{sssssssosososo}", "backend", fw_backend_name(job->backend), "torch",
                     job->torch, "toolkit", job->toolkit, "archs", fw_json_strings(&job->archs),
                     "head_dims", fw_json_strings(&job->head_dims), "dtypes",
                     fw_json_strings(&job->dtypes), "switches", fw_json_strings(&switches));
}

json_t *fw_record_begin(const fw_job *job, const fw_source *source)
{
    fw_digest project = hash_project(job);
    json_t *origin = json_pack("{sossss}", "location", public_location(job), "ref", job->ref,
                               "identity", source->identity);
    if (json_array_size(source->submodules))
        json_object_set_new(origin, "submodules", fw_redact_json(source->submodules));
    return json_pack("{sisssssososososs ss* so*}", "format", RECORD_FORMAT, "id", job->id,
                     "fawheel", FW_VERSION, "source", origin, "patches",
                     fw_redact_json(job->patches), "env", fw_redact_json(job->user_env), "cell",
                     describe_cell(job), "torch_index_sha256", hash_index(job).hex,
                     "project_sha256", job->project->is_ordinary ? project.hex : NULL, "pin_torch",
                     job->pins_torch ? json_true() : NULL);
}

void fw_record_set_image(json_t *record, const char *name, const char *id, const char *digest)
{
    json_object_set_new(record, "image",
                        json_pack("{ssssss?}", "name", name, "id", id, "digest", digest));
}

bool fw_record_wheel(const json_t *record, size_t index, fw_recorded_wheel *wheel)
{
    const json_t *entry = json_array_get(json_object_get(record, "wheels"), index);
    const char *name = fw_json_string(entry, "name");
    const char *sha256 = fw_json_string(entry, "sha256");
    *wheel =
        (fw_recorded_wheel){name ? name : "", sha256 ? sha256 : "", fw_json_integer(entry, "size")};
    return entry != NULL;
}

const char *fw_record_digest(const json_t *record, const char *name)
{
    fw_recorded_wheel wheel;
    for (size_t i = 0; fw_record_wheel(record, i, &wheel); i++)
        if (fw_equal(wheel.name, name))
            return wheel.sha256;
    return NULL;
}

fw_record_report fw_record_read_report(const json_t *record)
{
    const json_t *kernels = json_object_get(record, "kernels");
    const json_t *audit = json_object_get(record, "audit");
    return (fw_record_report){
        .has_kernels = kernels != NULL,
        .kernels = (int)fw_json_integer(kernels, "total"),
        .hits = (int)fw_json_integer(kernels, "hits"),
        .misses = json_object_get(kernels, "misses"),
        .uncached = json_object_get(kernels, "uncached"),
        .pace = fw_json_number(record, "pace"),
        .twin_error = fw_json_string(record, "twin_error"),
        .gpu_tested = json_object_get(record, "gpu_test") != NULL,
        .sampled = fw_json_flag(record, "sampling"),
        .audited = audit != NULL,
        .audit_cached = (int)fw_json_integer(audit, "cached"),
        .audit_checked = json_array_size(json_object_get(audit, "checked")),
        .audit_wrong = json_object_get(audit, "wrong"),
    };
}

void fw_record_drop_twin(json_t *record, size_t index, const char *reason)
{
    json_object_set_new(record, "twin_error", fw_json_text(reason));
    json_array_remove(json_object_get(record, "wheels"), index);
}

static char *path_beside(const char *wheel_path)
{
    const char *platform = strrchr(wheel_path, '-');
    if (!platform || !fw_starts_with(platform, "-manylinux"))
        return fw_format("%s.json", wheel_path);
    return fw_format("%.*s-linux_%s.whl.json", (int)(platform - wheel_path), wheel_path,
                     strstr(platform, "aarch64") ? "aarch64" : "x86_64");
}

bool fw_record_exists(const char *wheel_path)
{
    FW_AUTO_FREE char *path = path_beside(wheel_path);
    return fw_is_file(path);
}

json_t *fw_record_load(const char *wheel_path)
{
    FW_AUTO_ERROR fw_error ignored = {0};
    FW_AUTO_FREE char *path = path_beside(wheel_path);
    FW_AUTO_JSON json_t *record = fw_json_read_file(path, &ignored);
    const char *plain =
        fw_json_string(json_array_get(json_object_get(record, "wheels"), 0), "name");
    bool sound = fw_json_integer(record, "format") == RECORD_FORMAT && plain &&
                 fw_wheel_same_build(plain, fw_base_name(wheel_path));
    return sound ? FW_STEAL(record) : NULL;
}

static bool same_source(const json_t *origin, const fw_job *job, const char *identity)
{
    if (identity)
        return fw_equal(fw_json_string(origin, "identity"), identity);
    FW_AUTO_JSON json_t *recorded = fw_redact_json(json_object_get(origin, "location"));
    FW_AUTO_JSON json_t *wanted = public_location(job);
    return json_equal(recorded, wanted) && fw_equal(fw_json_string(origin, "ref"), job->ref);
}

/* Without the variables that only say how fast to build, or by which way to download. */
static json_t *effective_env(const json_t *env)
{
    static const char *const neutral[] = {"max_jobs",    "nvcc_threads", "http_proxy",
                                          "https_proxy", "all_proxy",    "no_proxy"};
    json_t *effective = json_copy((json_t *)env);
    FW_EACH_MEMBER (name, value, env)
        for (size_t i = 0; i < FW_COUNT(neutral); i++)
            if (strcasecmp(name, neutral[i]) == 0)
                json_object_del(effective, name);
    return effective;
}

/* Earlier releases recorded some logins, so both sides are redacted. */
static bool same_redacted(const json_t *recorded, const json_t *wanted)
{
    FW_AUTO_JSON json_t *left = fw_redact_json(recorded);
    FW_AUTO_JSON json_t *right = fw_redact_json(wanted);
    return !recorded || json_equal(left, right);
}

static bool same_cell(const json_t *recorded, const fw_job *job)
{
    FW_AUTO_JSON json_t *cell = describe_cell(job);
    FW_EACH_MEMBER (name, value, cell)
        if (json_object_get(recorded, name) && !json_equal(json_object_get(recorded, name), value))
            return false;
    return true;
}

const char *fw_record_difference(const json_t *record, const fw_job *job, const char *identity)
{
    FW_AUTO_JSON json_t *recorded_env = effective_env(json_object_get(record, "env"));
    FW_AUTO_JSON json_t *wanted_env = effective_env(job->user_env);
    const json_t *origin = json_object_get(record, "source");
    const char *index = fw_json_string(record, "torch_index_sha256");
    const char *project = fw_json_string(record, "project_sha256");
    if (project && !fw_equal(project, hash_project(job).hex))
        return "project file";
    if (origin && !same_source(origin, job, identity))
        return "source";
    if (!same_redacted(json_object_get(record, "patches"), job->patches))
        return "patches";
    if (!same_redacted(recorded_env, wanted_env))
        return "env";
    if (!same_cell(json_object_get(record, "cell"), job))
        return "versions or kernels";
    if (origin && fw_json_flag(record, "pin_torch") != job->pins_torch)
        return "pin-torch";
    if (index && !fw_equal(index, hash_index(job).hex))
        return "torch-index";
    /* For a record from before that hash, a cell that names no `image` takes any. */
    const char *image = fw_json_string(json_object_get(record, "image"), "name");
    bool comparable = image && job->image && (index || job->names_image);
    return comparable && !fw_equal(image, job->image) ? "image" : NULL;
}

bool fw_record_check_files(const json_t *record, const char *files, const char *folder,
                           fw_error *err)
{
    FW_EACH_ITEM (file, json_object_get(record, files)) {
        const char *name = fw_json_string(file, "name");
        if (!name || strchr(name, '/'))
            return fw_fail(err, FW_ERROR_FAILED, "the record names a file outside %s", folder);
        FW_AUTO_FREE char *path = fw_format("%s/%s", folder, name);
        fw_digest digest;
        if (!fw_sha256_file(path, &digest, err))
            return false;
        if (!fw_equal(digest.hex, fw_json_string(file, "sha256")))
            return fw_fail(err, FW_ERROR_FAILED, "%s has other bytes than were recorded", name);
    }
    return true;
}
