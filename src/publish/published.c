#include "fawheel/publish/published.h"

#include <string.h>

#include "fawheel/base/files.h"
#include "fawheel/protocol/record.h"
#include "fawheel/wheel/name.h"
#include "manifests.h"

/* The index of each job, as an object by build key. */
static json_t *index_jobs(const fw_plan *plan)
{
    json_t *indexes = json_object();
    for (size_t i = 0; i < plan->jobs.count; i++) {
        FW_AUTO_FREE char *key = fw_wheel_build_key(plan->jobs.items[i].wheel);
        if (key)
            json_object_set_new(indexes, key, json_integer((json_int_t)i));
    }
    return indexes;
}

typedef struct {
    fw_store *store;
    const fw_plan *plan;
    const char *own_tag;
    const json_t *indexes;
    json_t *found;
    json_t *unfinished; /* By job id, the warning about a release that lacks the job's twin. */
    json_t *archives;   /* By path, the identity of each source archive that has been read. */
    fw_strings *warnings;
} search;

/* Records only add a remark, so a release whose file is damaged counts as having none. */
static json_t *read_records(const search *self, const fw_release *release, fw_asset_choice wanted,
                            fw_error *err)
{
    json_t *records = fw_manifests_records(self->store, release, wanted, err);
    if (records || err->kind == FW_ERROR_CANCELLED)
        return records;
    fw_strings_take(self->warnings, fw_format("cannot tell how the wheels in %s were built: %s",
                                              release->tag, err->message));
    fw_error_clear(err);
    return json_object();
}

/* NULL unless the source is an archive on this machine, whose bytes can change under its name. */
static const char *archive_identity(const search *self, const fw_job *job)
{
    FW_AUTO_ERROR fw_error told_by_the_build = {0};
    fw_digest digest;
    if (job->source[0] == '/' && !json_object_get(self->archives, job->source) &&
        fw_is_file(job->source) && fw_sha256_file(job->source, &digest, &told_by_the_build))
        json_object_set_new(self->archives, job->source, json_sprintf("sha256:%s", digest.hex));
    return fw_json_string(self->archives, job->source);
}

/* The twin that a run was to publish with `plain` and did not, for the caller to free; or NULL.
 * A run that was killed left no record, but its twin waits under another name. */
static char *missing_twin(const fw_release *release, const char *plain, const json_t *record)
{
    FW_AUTO_STRINGS fw_strings names = {0};
    fw_recorded_wheel wheel;
    for (size_t index = 0; fw_record_wheel(record, index, &wheel); index++)
        fw_strings_add(&names, wheel.name);
    FW_AUTO_FREE char *successor = fw_format("%s" FW_STAGED_SUFFIX, plain);
    FW_EACH (asset, release->assets)
        if (fw_ends_with(asset->name, FW_STAGED_SUFFIX) && !fw_release_has(release, successor))
            fw_strings_take(&names,
                            fw_copy_n(asset->name, strlen(asset->name) - strlen(FW_STAGED_SUFFIX)));
    FW_EACH (name, names)
        if (fw_wheel_is_twin(*name, plain) && !fw_release_has(release, *name))
            return fw_copy(*name);
    return NULL;
}

static void note_wheel(const search *self, const fw_job *job, const fw_release *release,
                       const fw_asset *asset, const json_t *record)
{
    const char *difference =
        record ? fw_record_difference(record, job, archive_identity(self, job)) : NULL;
    FW_AUTO_FREE char *twin = missing_twin(release, asset->name, record);
    bool to_make_up = twin && self->own_tag && !difference;
    if (twin)
        json_object_set_new(self->unfinished, job->id,
                            json_sprintf("%s: %s lacks the twin %s; %s", job->id, release->tag,
                                         twin,
                                         to_make_up ? "the cell is published again"
                                                    : "upload it, or build with --tag"));
    else
        json_object_del(self->unfinished, job->id);
    if (to_make_up)
        return;
    json_object_set_new(self->found, job->id,
                        json_pack("{sssssososs?}", "id", job->id, "wheel", job->wheel, "release",
                                  fw_json_text(release->tag), "url",
                                  fw_json_text(asset->download_url), "difference", difference));
    if (difference)
        fw_strings_take(self->warnings,
                        fw_format("%s: the wheel in %s was built differently (other %s); --force "
                                  "builds it again, and --clobber replaces it",
                                  job->id, release->tag, difference));
}

/* The job of this asset, if no wheel has been found for it yet. */
static const fw_job *open_job(const search *self, const fw_asset *asset)
{
    FW_AUTO_FREE char *key = asset->incomplete ? NULL : fw_wheel_build_key(asset->name);
    const json_t *index = key ? json_object_get(self->indexes, key) : NULL;
    const fw_job *job = index ? &self->plan->jobs.items[json_integer_value(index)] : NULL;
    return job && !json_object_get(self->found, job->id) ? job : NULL;
}

static bool search_release(const search *self, const fw_release *release, fw_error *err)
{
    FW_AUTO_ARRAY fw_asset_choice wanted = {0};
    FW_EACH (asset, release->assets)
        if (open_job(self, asset))
            *FW_APPEND(wanted) = asset;
    FW_AUTO_JSON json_t *records = wanted.count ? read_records(self, release, wanted, err) : NULL;
    for (size_t i = 0; records && i < wanted.count; i++) {
        const fw_asset *asset = wanted.items[i];
        const fw_job *job = open_job(self, asset);
        if (job)
            note_wheel(self, job, release, asset, json_object_get(records, asset->name));
    }
    return records || !wanted.count;
}

json_t *fw_published_find(fw_store *store, const fw_plan *plan, const char *own_tag,
                          fw_strings *warnings, fw_error *err)
{
    FW_AUTO_RELEASES fw_releases releases = {0};
    if (!fw_store_list(store, &releases, err))
        return NULL;
    FW_AUTO_JSON json_t *indexes = index_jobs(plan);
    FW_AUTO_JSON json_t *found = json_object();
    FW_AUTO_JSON json_t *unfinished = json_object();
    FW_AUTO_JSON json_t *archives = json_object();
    const search self = {store, plan, own_tag, indexes, found, unfinished, archives, warnings};
    /* Nobody can install from a draft, unless it is the one that this run fills. */
    FW_EACH (release, releases)
        if ((!release->draft || fw_equal(release->tag, own_tag)) &&
            !search_release(&self, release, err))
            return NULL;
    FW_EACH (job, plan->jobs)
        if (json_object_get(unfinished, job->id))
            fw_strings_add(warnings, fw_json_string(unfinished, job->id));
    return FW_STEAL(found);
}
