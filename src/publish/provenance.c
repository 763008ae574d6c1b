#include "fawheel/publish/provenance.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fawheel/base/files.h"
#include "fawheel/protocol/record.h"
#include "manifests.h"

#define STATEMENT_TYPE "https://in-toto.io/Statement/v1"
#define PREDICATE_TYPE "https://slsa.dev/provenance/v1"
#define SHA256 "sha256:"

void fw_provenance_clear(fw_provenance *provenance)
{
    free(FW_STEAL(provenance->statement));
    free(FW_STEAL(provenance->signature));
}

fw_provenance fw_provenance_beside(const char *path)
{
    return (fw_provenance){
        fw_read_beside(path, fw_sidecar_suffixes[FW_SIDECAR_PROVENANCE]),
        fw_read_beside(path, fw_sidecar_suffixes[FW_SIDECAR_PROVENANCE_SIGNATURE])};
}

/* `identity` is a commit, or begins with SHA256. */
static void add_dependency(json_t *all, const char *name, const char *scheme, const char *address,
                           const char *identity)
{
    if (!name || !identity)
        return;
    bool is_commit = !fw_starts_with(identity, SHA256);
    json_array_append_new(all, json_pack("{ss so* s{ss}}", "name", name, "uri",
                                         address ? json_sprintf("%s%s", scheme, address) : NULL,
                                         "digest", is_commit ? "gitCommit" : "sha256",
                                         identity + (is_commit ? 0 : strlen(SHA256))));
}

static json_t *dependencies(const json_t *record)
{
    json_t *all = json_array();
    const json_t *source = json_object_get(record, "source");
    const char *location = fw_json_string(source, "location");
    add_dependency(all, "source", "git+", location && strstr(location, "://") ? location : NULL,
                   fw_json_string(source, "identity"));
    FW_EACH_ITEM (module, json_object_get(source, "submodules"))
        add_dependency(all, fw_json_string(module, "path"), "git+", fw_json_string(module, "url"),
                       fw_json_string(module, "commit"));
    const json_t *image = json_object_get(record, "image");
    const char *digest = fw_json_string(image, "digest");
    digest = digest ? digest : fw_json_string(image, "id");
    add_dependency(all, "image", "docker://", fw_json_string(image, "name"),
                   digest ? strstr(digest, SHA256) : NULL);
    FW_EACH_MEMBER (name, hash, json_object_get(record, "packs_offered"))
        json_array_append_new(all, json_pack("{ss s{sO}}", "name", name, "digest", "sha256", hash));
    return all;
}

static json_t *members_of(const json_t *record, const char *names)
{
    json_t *some = json_object();
    FW_AUTO_STRINGS fw_strings list = {0};
    fw_strings_split(&list, names, " ");
    FW_EACH (name, list)
        json_object_set(some, *name, json_object_get(record, *name));
    return some;
}

/* Without a record it says only that the signer stands for these bytes. */
static char *statement_of(const char *name, const char *sha256, const json_t *whole_record)
{
    FW_AUTO_JSON json_t *record = fw_manifests_public_record(whole_record);
    json_t *definition = json_pack(
        "{ss so so so}", "buildType", record ? "urn:fawheel:build:1" : FW_BARE_STATEMENT,
        "externalParameters",
        members_of(record,
                   "id source cell patches env pin_torch torch_index_sha256 project_sha256"),
        "internalParameters", members_of(record, "versions compiler_patches sampling"),
        "resolvedDependencies", dependencies(record));
    FW_AUTO_JSON json_t *statement =
        json_pack("{ss s[{so s{ss}}] ss s{so s{s{ss so}}}}", "_type", STATEMENT_TYPE, "subject",
                  "name", fw_json_text(name), "digest", "sha256", sha256, "predicateType",
                  PREDICATE_TYPE, "predicate", "buildDefinition", definition, "runDetails",
                  "builder", "id", "urn:fawheel:builder", "version", members_of(record, "fawheel"));
    FW_AUTO_FREE char *line = json_dumps(statement, JSON_COMPACT);
    return fw_format("%s\n", line);
}

/* Its text is empty unless the statement is provenance of a file of this name, and no other. */
static fw_digest subject_digest(const char *text, const char *name)
{
    fw_digest digest = {0};
    FW_AUTO_JSON json_t *statement = text ? json_loads(text, JSON_REJECT_DUPLICATES, NULL) : NULL;
    const json_t *subjects = json_object_get(statement, "subject");
    const json_t *subject = json_array_size(subjects) == 1 ? json_array_get(subjects, 0) : NULL;
    const char *hex = fw_json_string(json_object_get(subject, "digest"), "sha256");
    if (fw_equal(fw_json_string(statement, "predicateType"), PREDICATE_TYPE) &&
        fw_equal(fw_json_string(subject, "name"), name) && hex &&
        strlen(hex) == sizeof digest.hex - 1)
        memcpy(digest.hex, hex, sizeof digest.hex);
    return digest;
}

bool fw_provenance_make(const char *path, const char *sha256, const json_t *record,
                        const fw_signing *signing, fw_provenance *provenance, fw_error *err)
{
    const char *name = fw_base_name(path);
    bool signs = fw_signing_signs(signing);
    record = json_object_get(record, "format") ? record : NULL;
    *provenance = fw_provenance_beside(path);
    if (!fw_equal(subject_digest(provenance->statement, name).hex, sha256) ||
        (record && (signs || !provenance->signature)))
        fw_provenance_clear(provenance);
    if (!provenance->statement && (record || signs))
        provenance->statement = statement_of(name, sha256, record);
    if (!signs || !provenance->statement)
        return true;
    FW_AUTO_MEMORY_FILE fw_memory_file file = fw_memory_file_of(provenance->statement);
    free(provenance->signature);
    provenance->signature = fw_sign(signing, file.path, err);
    return provenance->signature;
}

static bool write_beside(const char *path, fw_sidecar sidecar, const char *text, fw_error *err)
{
    FW_AUTO_FREE char *beside = fw_sidecar_name(path, sidecar);
    if (!text)
        unlink(beside);
    return !text || fw_file_refresh(beside, text, &(bool){false}, err);
}

bool fw_provenance_write(const json_t *record, const char *folder, const fw_signing *signing,
                         fw_error *err)
{
    fw_recorded_wheel wheel;
    for (size_t index = 0; fw_record_wheel(record, index, &wheel); index++) {
        FW_AUTO_FREE char *path = fw_format("%s/%s", folder, wheel.name);
        FW_AUTO_PROVENANCE fw_provenance made = {0};
        if (!fw_provenance_make(path, wheel.sha256, record, signing, &made, err) ||
            !write_beside(path, FW_SIDECAR_PROVENANCE, made.statement, err) ||
            !write_beside(path, FW_SIDECAR_PROVENANCE_SIGNATURE, made.signature, err))
            return false;
    }
    return true;
}

char *fw_provenance_signer(const fw_provenance *provenance, const char *name,
                           const fw_signing *signing, fw_digest *digest, fw_error *err)
{
    if (!provenance->statement) {
        fw_fail(err, FW_ERROR_FAILED, "it has no signed provenance");
        return NULL;
    }
    FW_AUTO_MEMORY_FILE fw_memory_file file = fw_memory_file_of(provenance->statement);
    FW_AUTO_FREE char *signer = fw_signer(signing, file.path, provenance->signature, err);
    *digest = subject_digest(provenance->statement, name);
    if (signer && *digest->hex)
        return FW_STEAL(signer);
    if (signer)
        fw_fail(err, FW_ERROR_FAILED, "its signed provenance is of another file");
    else
        fw_error_wrap(err, "its provenance");
    return NULL;
}
