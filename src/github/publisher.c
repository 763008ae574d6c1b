/* Publishing looks at the release, takes the steps that are missing, and after any fault looks
 * again. So a retry, a rerun after a kill and a race with another writer are all one case.
 *
 * Replacing NAME:  upload NAME.fawheel-new
 *                  rename NAME to NAME.fawheel-old, and NAME.fawheel-new to NAME
 *                  delete NAME.fawheel-old */
#include "fawheel/github/publisher.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "closing.h"
#include "fawheel/base/files.h"
#include "preflight.h"

struct fw_publisher {
    bool clobber;
    bool dry_run;
    pthread_mutex_t lock; /* Guards what follows, and so makes writes serial. */
    fw_target target;
    fw_closing closing;
};

typedef struct {
    fw_target *target;
    const fw_publisher *publisher;
    fw_payload payload;
    char *staged_name;
    char *retired_name;
    fw_publish_outcome outcome; /* Remembers a change that went through with its answer lost. */
} publication;

static void publication_clear(publication *work)
{
    fw_close_fd(&work->payload.fd);
    free(work->staged_name);
    free(work->retired_name);
}

static bool delete_named(fw_target *target, const char *name, fw_error *err)
{
    for (const fw_asset *asset; (asset = fw_target_find(target, name));)
        if (!fw_target_delete(target, asset->id, err))
            return false;
    return true;
}

/* A leftover may be another writer's work, which has become the real asset since it was listed.
 * So it is only ever deleted right after a new look. */
static bool delete_staged(const publication *work, fw_error *err)
{
    return !fw_target_find(work->target, work->staged_name) ||
           (fw_target_reread(work->target, err) &&
            delete_named(work->target, work->staged_name, err));
}

static bool delete_half_made(fw_target *target, const char *name, fw_error *err)
{
    const fw_asset *asset = fw_target_find(target, name);
    return !asset || !asset->half_made || fw_target_delete(target, asset->id, err);
}

static bool has_leftovers(const publication *work)
{
    const fw_asset *asset = fw_target_find(work->target, work->payload.name);
    return (asset && asset->half_made) || fw_target_find(work->target, work->staged_name) ||
           fw_target_find(work->target, work->retired_name);
}

/* Undoes a cut upload or half a swap. A complete staged copy stays, to be used. */
static bool mend(const publication *work, fw_error *err)
{
    fw_target *target = work->target;
    if (work->publisher->dry_run || target->release.immutable || !has_leftovers(work))
        return true;
    if (!fw_target_reread(target, err) || !delete_half_made(target, work->payload.name, err) ||
        !delete_half_made(target, work->staged_name, err))
        return false;
    const fw_asset *retired = fw_target_find(target, work->retired_name);
    return !retired || fw_target_find(target, work->payload.name) ||
           fw_target_rename(target, retired->id, work->payload.name, err);
}

/* The asset under the file's name. A dry run has to imagine what mend() would have left. */
static const fw_asset *current_asset(const publication *work)
{
    const fw_asset *asset = fw_target_find(work->target, work->payload.name);
    return asset && !asset->half_made ? asset : fw_target_find(work->target, work->retired_name);
}

static bool send_as(publication *work, const char *name, fw_error *err)
{
    const fw_reply *reply = &work->target->reply;
    if (fw_preflight_room(work->target, 1, err) &&
        fw_target_upload(work->target, &work->payload, name, err))
        return true;
    /* Someone has published the draft since it was last read. */
    if (reply->status == 422 && strstr(err->message, "immutable"))
        fw_preflight_hint_immutable(err);
    return false;
}

static bool compare_staged(const publication *work, bool *same, fw_error *err)
{
    const fw_asset *staged = fw_target_find(work->target, work->staged_name);
    *same = false;
    return !staged || fw_payload_compare(&work->payload, work->target->github, staged, same, err);
}

/* Leaves a copy under the staged name that is known to have the right bytes. */
static bool stage(publication *work, fw_error *err)
{
    bool same = false;
    if (!compare_staged(work, &same, err))
        return false;
    if (same)
        return true;
    if (!delete_staged(work, err) || !send_as(work, work->staged_name, err) ||
        !compare_staged(work, &same, err))
        return false;
    return same || (delete_staged(work, err) &&
                    fw_fail(err, FW_ERROR_FAILED, "the server's copy differs from the file"));
}

static bool replace(publication *work, fw_error *err)
{
    fw_target *target = work->target;
    const char *name = work->payload.name;
    if (!delete_named(target, work->retired_name, err) || !stage(work, err))
        return false;
    int64_t staged = fw_target_find(target, work->staged_name)->id;
    for (const fw_asset *old; (old = fw_target_find(target, name));)
        if (!fw_target_rename(target, old->id, work->retired_name, err))
            return false;
    return fw_target_rename(target, staged, name, err);
}

static bool refuse_other_bytes(const publication *work, fw_error *err)
{
    fw_fail(err, FW_ERROR_FAILED, "the release %s has an asset of this name with other bytes",
            work->target->tag);
    return fw_error_hint(err, "add --clobber to replace it");
}

static bool add(publication *work, fw_error *err)
{
    if (send_as(work, work->payload.name, err)) {
        work->outcome = FW_PUBLISH_UPLOADED;
        return true;
    }
    if (work->target->reply.transient)
        work->outcome = FW_PUBLISH_UPLOADED;
    return false;
}

static bool place(publication *work, fw_error *err)
{
    const fw_publisher *publisher = work->publisher;
    const fw_asset *current = current_asset(work);
    if (!current && publisher->dry_run) {
        work->outcome = FW_PUBLISH_UPLOADED;
        return true;
    }
    if (!current)
        return add(work, err);

    bool same = false;
    if (!fw_payload_compare(&work->payload, work->target->github, current, &same, err))
        return false;
    if (same)
        return true;
    if (!publisher->clobber)
        return refuse_other_bytes(work, err);
    work->outcome = FW_PUBLISH_REPLACED;
    return publisher->dry_run ? fw_preflight_room(work->target, 1, err) : replace(work, err);
}

/* Leaves the picture beyond doubt, since the result is read from it. */
static bool tidy_up(const publication *work, fw_error *err)
{
    fw_target *target = work->target;
    return target->release.immutable ||
           (delete_named(target, work->retired_name, err) && delete_staged(work, err) &&
            (target->listed_at > 0 || fw_target_reread(target, err)));
}

static bool attempt(publication *work, fw_error *err)
{
    fw_target *target = work->target;
    if (work->publisher->dry_run)
        return fw_target_refresh(target, err) && place(work, err);
    return fw_target_refresh(target, err) &&
           (fw_target_exists(target) || fw_target_create(target, err)) && mend(work, err) &&
           place(work, err) && tidy_up(work, err);
}

/* Mends at once, so that the name is not missing during a wait or after giving up. Returns
 * whether another attempt makes sense. */
static bool recover(const publication *work, fw_error *err)
{
    fw_target *target = work->target;
    FW_AUTO_ERROR fw_error problem = {0};
    bool may_recover = target->may_recover;
    if (!may_recover && err->kind != FW_ERROR_FAILED)
        return false;
    if (!fw_target_refresh(target, &problem))
        return fw_error_copy(err, &problem);
    /* The API still answers, so it is this file that failed. */
    err->kind = FW_ERROR_FAILED;
    if (!mend(work, &problem) && !target->may_recover)
        return fw_error_copy(err, &problem);
    return may_recover;
}

static bool publish(publication *work, fw_error *err)
{
    fw_target *target = work->target;
    for (fw_backoff backoff = {0};;) {
        target->may_recover = false;
        fw_reply_clear(&target->reply);
        if (attempt(work, err))
            return true;
        fw_reply setback = {.least_wait = target->reply.least_wait};
        if (!recover(work, err) || !fw_backoff_wait(target->github, &backoff, &setback, err))
            return false;
        target->listed_at = 0;
    }
}

static fw_published describe(const publication *work)
{
    const fw_target *target = work->target;
    const fw_asset *asset = fw_target_find(target, work->payload.name);
    return (fw_published){
        .outcome = work->outcome,
        .size = work->payload.size,
        .sha256 = work->payload.sha256,
        .download_url = asset && !asset->half_made ? fw_copy(asset->download_url) : NULL,
        .draft = fw_target_exists(target) ? target->release.draft : target->as_draft,
    };
}

bool fw_publish(fw_publisher *publisher, const char *path, fw_publish_progress *progress,
                void *context, fw_published *published, fw_error *err)
{
    FW_AUTO(publication_clear)
    publication work = {
        .target = &publisher->target,
        .publisher = publisher,
        .payload = {.fd = -1, .progress = progress, .context = context},
        .staged_name = fw_format("%s.fawheel-new", fw_base_name(path)),
        .retired_name = fw_format("%s.fawheel-old", fw_base_name(path)),
        .outcome = FW_PUBLISH_SKIPPED,
    };
    if (!fw_payload_open(&work.payload, path, publisher->target.github->cancel, err))
        return false;
    pthread_mutex_lock(&publisher->lock);
    bool done = publish(&work, err);
    const fw_asset *asset = fw_target_find(work.target, work.payload.name);
    if (done)
        *published = describe(&work);
    if (done && asset)
        fw_ledger_note_digest(&publisher->closing.ledger, asset, work.payload.sha256);
    pthread_mutex_unlock(&publisher->lock);
    return done;
}

bool fw_publisher_delete(fw_publisher *publisher, int64_t asset_id, fw_error *err)
{
    pthread_mutex_lock(&publisher->lock);
    bool done = publisher->dry_run || fw_target_remove(&publisher->target, asset_id, err);
    pthread_mutex_unlock(&publisher->lock);
    return done;
}

void fw_publisher_add_record(fw_publisher *publisher, const json_t *record)
{
    pthread_mutex_lock(&publisher->lock);
    json_array_append_new(publisher->closing.ledger.records, json_deep_copy(record));
    pthread_mutex_unlock(&publisher->lock);
}

bool fw_publisher_finish(fw_publisher *publisher, fw_error *err)
{
    return publisher->dry_run || fw_closing_write(&publisher->target, &publisher->closing, err);
}

/* Takes a step that looks at the release first, until no passing fault is in its way. */
static bool insist(fw_target *target, bool (*step)(fw_target *, fw_error *), fw_error *err)
{
    for (fw_backoff backoff = {0};;) {
        target->may_recover = false;
        if (fw_target_refresh(target, err) && step(target, err))
            return true;
        if (!target->may_recover || !fw_backoff_wait(target->github, &backoff, &target->reply, err))
            return false;
    }
}

static bool create_if_missing(fw_target *target, fw_error *err)
{
    return fw_target_exists(target) || fw_target_create(target, err);
}

bool fw_publisher_create(fw_publisher *publisher, fw_error *err)
{
    return publisher->dry_run || insist(&publisher->target, create_if_missing, err);
}

bool fw_publisher_release(fw_publisher *publisher, char **page_url, fw_error *err)
{
    fw_target *target = &publisher->target;
    /* An immutable release takes no file afterwards, and a draft's notes can have no links. */
    if (!fw_publisher_finish(publisher, err))
        return false;
    if (!fw_target_exists(target)) {
        fw_fail(err, FW_ERROR_FAILED, "%s has no release %s", target->github->repository,
                target->tag);
        return fw_error_hint(err, "check the tag, or upload a wheel to it first");
    }
    if (target->release.draft && !publisher->dry_run &&
        !(insist(target, fw_target_publish, err) && fw_publisher_finish(publisher, err)))
        return false;
    *page_url = fw_copy(target->release.page_url);
    return true;
}

fw_publisher *fw_publisher_open(fw_github *github, const fw_publisher_options *options,
                                fw_error *err)
{
    FW_AUTO(fw_publisher_free) fw_publisher *publisher = fw_alloc(sizeof *publisher);
    publisher->clobber = options->clobber;
    publisher->dry_run = options->dry_run;
    publisher->target = (fw_target){.github = github,
                                    .tag = fw_copy(options->tag),
                                    .as_draft = options->draft,
                                    .as_prerelease = options->aside};
    publisher->closing =
        (fw_closing){.ledger = {json_object(), json_array()}, .write_notes = options->write_notes};
    if (options->planned_names)
        FW_EACH (name, *options->planned_names)
            fw_strings_add(&publisher->closing.planned, *name);
    pthread_mutex_init(&publisher->lock, NULL);
    return fw_preflight(&publisher->target, options, err) ? FW_STEAL(publisher) : NULL;
}

void fw_publisher_free(fw_publisher **publisher)
{
    fw_publisher *ended = FW_STEAL(*publisher);
    if (!ended)
        return;
    pthread_mutex_destroy(&ended->lock);
    fw_target_clear(&ended->target);
    fw_closing_clear(&ended->closing);
    free(ended);
}

const char *fw_publish_outcome_name(fw_publish_outcome outcome)
{
    static const char *const names[] = {
        [FW_PUBLISH_UPLOADED] = "uploaded",
        [FW_PUBLISH_SKIPPED] = "skipped",
        [FW_PUBLISH_REPLACED] = "replaced",
    };
    return names[outcome];
}

void fw_published_clear(fw_published *published)
{
    free(published->download_url);
    *published = (fw_published){0};
}
