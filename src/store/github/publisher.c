#include "fawheel/store/github/publisher.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "closing.h"
#include "fawheel/base/files.h"
#include "preflight.h"
#include "publication.h"

struct fw_publisher {
    bool clobber;
    bool dry_run;
    pthread_mutex_t lock; /* Guards what follows, and so makes writes serial. */
    fw_target target;
    fw_closing closing;
};

static void publication_clear(fw_publication *work)
{
    FW_EACH (file, work->files)
        fw_close_fd(&file->payload.fd);
    free(work->files.items);
}

static bool open_files(fw_publication *work, fw_error *err)
{
    const fw_build_files *build = work->build;
    FW_EACH (given, build->files) {
        fw_publication_file *file = FW_APPEND(work->files);
        file->outcome = FW_PUBLISH_SKIPPED;
        file->payload = (fw_payload){.progress = build->progress, .context = build->context};
        if (!fw_payload_open(&file->payload, given->path, work->target->github->cancel, err))
            return false;
        if (given->sha256.hex[0] && !fw_equal(given->sha256.hex, file->payload.sha256.hex)) {
            fw_fail(err, FW_ERROR_FAILED, "%s has changed since it was checked", given->path);
            return fw_error_hint(err, "let no other run write there, and run the command again");
        }
    }
    return true;
}

static void describe(const fw_publication *work, fw_closing *closing)
{
    const fw_target *target = work->target;
    fw_build_files *build = work->build;
    for (size_t i = 0; i < work->files.count; i++) {
        const fw_publication_file *file = &work->files.items[i];
        const fw_asset *asset = fw_target_find(target, file->payload.name);
        build->files.items[i].published = (fw_published){
            .outcome = file->outcome,
            .size = file->payload.size,
            .sha256 = file->payload.sha256,
            .download_url = asset && !asset->half_made ? fw_copy(asset->download_url) : NULL,
            .draft = fw_target_exists(target) ? target->release.draft : target->as_draft,
        };
        if (asset)
            json_object_set_new(closing->digests, fw_id_key_of(asset->id).text,
                                json_string(file->payload.sha256.hex));
    }
}

bool fw_publish_build(fw_publisher *publisher, fw_build_files *build, fw_error *err)
{
    FW_AUTO(publication_clear)
    fw_publication work = {&publisher->target, publisher->clobber, publisher->dry_run,
                           .build = build};
    fw_closing *closing = &publisher->closing;
    if (!open_files(&work, err))
        return false;
    pthread_mutex_lock(&publisher->lock);
    bool done = fw_publication_run(&work, err);
    if (done)
        describe(&work, closing);
    FW_EACH (file, work.files)
        closing->uploaded |= file->outcome != FW_PUBLISH_SKIPPED;
    /* Also after a failure, which may have left a wheel. It is filed only under its own bytes. */
    if (json_object_get(build->record, "format"))
        json_array_append_new(closing->records, fw_manifests_public_record(build->record));
    pthread_mutex_unlock(&publisher->lock);
    return done;
}

bool fw_publish(fw_publisher *publisher, const char *path, fw_publish_progress *progress,
                void *context, fw_published *published, fw_error *err)
{
    FW_AUTO_BUILD_FILES fw_build_files build = {.progress = progress, .context = context};
    FW_APPEND(build.files)->path = fw_copy(path);
    if (!fw_publish_build(publisher, &build, err))
        return false;
    *published = build.files.items->published;
    build.files.items->published = (fw_published){0};
    return true;
}

void fw_build_files_clear(fw_build_files *build)
{
    FW_EACH (file, build->files) {
        free(file->path);
        fw_published_clear(&file->published);
    }
    free(build->files.items);
    fw_strings_clear(&build->removed);
}

bool fw_publisher_has(fw_publisher *publisher, const char *name)
{
    pthread_mutex_lock(&publisher->lock);
    const fw_asset *asset = fw_target_find(&publisher->target, name);
    bool has = asset && !asset->half_made;
    pthread_mutex_unlock(&publisher->lock);
    return has;
}

bool fw_publisher_delete(fw_publisher *publisher, int64_t asset_id, fw_error *err)
{
    pthread_mutex_lock(&publisher->lock);
    bool done = publisher->dry_run || fw_target_remove(&publisher->target, asset_id, err);
    pthread_mutex_unlock(&publisher->lock);
    return done;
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
    publisher->closing.uploaded = false;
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
                                    .as_prerelease = options->aside,
                                    .digests = json_object(),
                                    .texts = json_object()};
    publisher->closing =
        (fw_closing){json_object(), json_array(), .write_notes = options->write_notes};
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
