#include "fawheel/run/published.h"

#include "fawheel/github/ledger.h"
#include "fawheel/run/record.h"
#include "fawheel/wheel/name.h"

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
    fw_github *github;
    const fw_plan *plan;
    const json_t *indexes;
    json_t *found;
    fw_strings *warnings;
} search;

/* Records only add a remark, so a release whose file is damaged counts as having none. */
static json_t *read_records(const search *self, const fw_release *release, fw_error *err)
{
    json_t *records = fw_ledger_records(self->github, release, err);
    if (records || err->kind == FW_ERROR_CANCELLED)
        return records;
    fw_strings_take(self->warnings, fw_format("cannot tell how the wheels in %s were built: %s",
                                              release->tag, err->message));
    fw_error_clear(err);
    return json_object();
}

static void note_wheel(const search *self, const fw_job *job, const fw_release *release,
                       const fw_asset *asset, const json_t *record)
{
    const char *difference = record ? fw_record_difference(record, job, NULL) : NULL;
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

static bool search_release(const search *self, const fw_release *release, fw_error *err)
{
    FW_AUTO_JSON json_t *records = NULL;
    FW_EACH (asset, release->assets) {
        FW_AUTO_FREE char *key = asset->half_made ? NULL : fw_wheel_build_key(asset->name);
        const json_t *index = key ? json_object_get(self->indexes, key) : NULL;
        const fw_job *job = index ? &self->plan->jobs.items[json_integer_value(index)] : NULL;
        if (!job || json_object_get(self->found, job->id))
            continue;
        records = records ? records : read_records(self, release, err);
        if (!records)
            return false;
        note_wheel(self, job, release, asset, json_object_get(records, asset->name));
    }
    return true;
}

json_t *fw_published_find(fw_github *github, const fw_plan *plan, const char *own_tag,
                          fw_strings *warnings, fw_error *err)
{
    FW_AUTO_RELEASES fw_releases releases = {0};
    if (!fw_releases_fetch(github, &releases, err))
        return NULL;
    FW_AUTO_JSON json_t *indexes = index_jobs(plan);
    FW_AUTO_JSON json_t *found = json_object();
    const search self = {github, plan, indexes, found, warnings};
    /* Nobody can install from a draft, unless it is the one that this run fills. */
    FW_EACH (release, releases)
        if ((!release->draft || fw_equal(release->tag, own_tag)) &&
            !search_release(&self, release, err))
            return NULL;
    return FW_STEAL(found);
}
