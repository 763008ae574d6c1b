/* Putting looks at the release, takes the steps that are missing, and after any fault looks
 * again. So a retry, a rerun after a kill and a race with another writer are all one case.
 *
 * Adding:     upload TWIN.fawheel-new, upload PLAIN, rename TWIN.fawheel-new to TWIN
 * Replacing:  upload each NAME.fawheel-new
 *             rename each NAME to NAME.fawheel-old, twins first
 *             rename each NAME.fawheel-new to NAME, twins last
 *             delete each NAME.fawheel-old, twins first
 *
 * So the names never show files of two builds. */
#include "put.h"

#include <string.h>

#include "fawheel/wheel/name.h"
#include "preflight.h"

enum {
    MOST_FLIPPED_BYTES = 16, /* Two builds differ in more, as their RECORD has hashes. */
};

static const fw_asset *find(const fw_target *target, const char *name, const char *suffix)
{
    FW_AUTO_FREE char *full = fw_format("%s%s", name, suffix);
    return fw_target_find(target, full);
}

static bool rename_to(fw_target *target, int64_t id, const char *name, const char *suffix,
                      fw_error *err)
{
    FW_AUTO_FREE char *full = fw_format("%s%s", name, suffix);
    return fw_target_rename(target, id, full, err);
}

static const fw_put_item *own_file(const fw_put_work *work, const char *name)
{
    FW_EACH (file, work->files)
        if (fw_equal(file->payload.name, name))
            return file;
    return NULL;
}

/* The build's names, and the cell's others of which the release has anything. Twins come last. */
static fw_strings cell_names(const fw_put_work *work)
{
    fw_strings names = {0};
    FW_EACH (file, work->files)
        fw_strings_add(&names, file->payload.name);
    FW_EACH (asset, work->target->release.assets) {
        const char *suffix = strstr(asset->name, ".whl.fawheel-");
        FW_AUTO_FREE char *name =
            suffix ? fw_copy_n(asset->name, (size_t)(suffix - asset->name) + strlen(".whl"))
                   : fw_copy(asset->name);
        if (fw_strings_contain(&names, name) ||
            !fw_wheel_same_build(name, work->files.items->payload.name))
            continue;
        fw_strings_add(&names, name);
        char **first = names.items;
        if (fw_is_twin_name(*first) && !fw_is_twin_name(name)) {
            char *plain = first[names.count - 1];
            first[names.count - 1] = *first;
            *first = plain;
        }
    }
    return names;
}

/* The asset under the name. A dry run has to imagine what mend() would have left. */
static const fw_asset *current_asset(const fw_put_work *work, const char *name)
{
    const fw_asset *asset = fw_target_find(work->target, name);
    if (asset && !asset->incomplete)
        return asset;
    return work->dry_run ? find(work->target, name, FW_RETIRED_SUFFIX) : NULL;
}

static bool delete_named(fw_target *target, const char *name, const char *suffix, fw_error *err)
{
    for (const fw_asset *asset; (asset = find(target, name, suffix));)
        if (!fw_target_delete(target, asset->serial, err))
            return false;
    return true;
}

/* A leftover may be another writer's work, which has become the real asset since it was listed.
 * So it is only ever deleted right after a new look. */
static bool delete_staged(fw_target *target, const char *name, fw_error *err)
{
    return !find(target, name, FW_STAGED_SUFFIX) ||
           (fw_target_reread(target, err) && delete_named(target, name, FW_STAGED_SUFFIX, err));
}

static bool delete_retired(const fw_put_work *work, fw_error *err)
{
    FW_AUTO_STRINGS fw_strings names = cell_names(work);
    for (size_t i = names.count; i--;)
        if (!delete_named(work->target, names.items[i], FW_RETIRED_SUFFIX, err))
            return false;
    return true;
}

static const fw_asset *find_incomplete(const fw_put_work *work)
{
    FW_EACH (file, work->files) {
        const fw_asset *assets[] = {find(work->target, file->payload.name, ""),
                                    find(work->target, file->payload.name, FW_STAGED_SUFFIX)};
        for (size_t i = 0; i < FW_COUNT(assets); i++)
            if (assets[i] && assets[i]->incomplete)
                return assets[i];
    }
    return NULL;
}

static bool has_leftovers(const fw_put_work *work)
{
    FW_AUTO_STRINGS fw_strings names = cell_names(work);
    FW_EACH (name, names)
        if (find(work->target, *name, FW_STAGED_SUFFIX) ||
            find(work->target, *name, FW_RETIRED_SUFFIX))
            return true;
    return find_incomplete(work);
}

/* Undoes a cut upload or half a swap. A complete staged copy stays, to be used. */
static bool mend(const fw_put_work *work, fw_error *err)
{
    fw_target *target = work->target;
    if (work->dry_run || target->release.immutable || !has_leftovers(work))
        return true;
    if (!fw_target_reread(target, err))
        return false;
    for (const fw_asset *stub; (stub = find_incomplete(work));)
        if (!fw_target_delete(target, stub->serial, err))
            return false;
    FW_AUTO_STRINGS fw_strings names = cell_names(work);
    FW_EACH (name, names) {
        const fw_asset *retired = find(target, *name, FW_RETIRED_SUFFIX);
        if (retired && fw_target_find(target, *name))
            break; /* The new plain wheel is in place, so the old twins must not come back. */
        if (retired && !rename_to(target, retired->serial, *name, "", err))
            return false;
    }
    return true;
}

static bool has_bytes(fw_target *target, const fw_asset *asset, const fw_payload *payload,
                      bool *same, fw_error *err)
{
    *same = false;
    return !asset || asset->incomplete || asset->size != payload->size ||
           fw_target_has_digest(target, asset, payload->sha256.hex, same, err);
}

/* The file's start alone is a cut copy, whoever sent it. One with a few wrong bytes is known as
 * this run's only by when it appeared. Anything else is another build. */
static bool is_bad_copy(const fw_put_work *work, const fw_put_item *file, const fw_asset *asset,
                        bool *bad, fw_error *err)
{
    *bad = false;
    bool suspect = file->unconfirmed || (!work->clobber && asset->size < file->payload.size);
    return !suspect || fw_payload_resembles(&file->payload, work->target->github, asset,
                                            file->unconfirmed ? MOST_FLIPPED_BYTES : 0, bad, err);
}

/* Sets `found`. A bad copy of the file is withdrawn. */
static bool examine(const fw_put_work *work, fw_put_item *file, fw_error *err)
{
    const fw_asset *asset = current_asset(work, file->payload.name);
    bool same = false;
    bool bad = false;
    if (!has_bytes(work->target, asset, &file->payload, &same, err) ||
        (asset && !same && !is_bad_copy(work, file, asset, &bad, err)) ||
        (bad && !work->dry_run && !fw_target_remove(work->target, asset->serial, err)))
        return false;
    file->found = !asset || bad ? FW_FOUND_NOTHING : same ? FW_FOUND_SAME : FW_FOUND_OTHER;
    file->unconfirmed = false;
    return true;
}

static const fw_put_item *first_found(const fw_put_work *work, fw_found found)
{
    FW_EACH (file, work->files)
        if (file->found == found)
            return file;
    return NULL;
}

static fw_put_state state_of(const fw_put_work *work)
{
    return (fw_put_state){work->build, work->clobber, work->files.items->found,
                          first_found(work, FW_FOUND_OTHER) != NULL};
}

/* Whether a file of the cell that the build does not bring is known to be of another build. */
static bool is_foreign(const fw_put_work *work, const fw_asset *asset, const char *name,
                       bool *foreign, fw_error *err)
{
    const char *recorded = fw_json_string(work->build->digests, name);
    bool same = false;
    if (recorded && !fw_target_has_digest(work->target, asset, recorded, &same, err))
        return false;
    *foreign = recorded ? !same : fw_put_is_foreign(state_of(work), name);
    return true;
}

/* Appends the names whose assets have to make way, twins last; or refuses. */
static bool find_outgoing(const fw_put_work *work, fw_strings *outgoing, fw_error *err)
{
    FW_EACH (file, work->files)
        if (!examine(work, file, err))
            return false;
    FW_AUTO_STRINGS fw_strings names = cell_names(work);
    FW_AUTO_FREE char *place = fw_format("the release %s", work->target->tag);
    FW_EACH (name, names) {
        const fw_put_item *file = own_file(work, *name);
        const fw_asset *asset = current_asset(work, *name);
        bool goes = file && file->found == FW_FOUND_OTHER;
        if (!file && asset && !is_foreign(work, asset, *name, &goes, err))
            return false;
        if (goes && !fw_put_may_displace(state_of(work), *name, place, err))
            return false;
        if (goes)
            fw_strings_add(outgoing, *name);
    }
    return true;
}

static bool send_as(const fw_put_work *work, const fw_payload *payload, const char *suffix,
                    int64_t *id, fw_error *err)
{
    FW_AUTO_FREE char *name = fw_format("%s%s", payload->name, suffix);
    if (fw_preflight_room(work->target, 1, err) &&
        fw_target_upload(work->target, payload, name, id, err))
        return true;
    /* Someone has published the draft since it was last read. */
    if (work->target->reply.status == 422 && strstr(err->message, "immutable"))
        fw_preflight_hint_immutable(err);
    return false;
}

/* Leaves a copy with the right bytes under the staged name of each file that is due, but `but`. */
static bool stage(const fw_put_work *work, const fw_put_item *but, fw_error *err)
{
    FW_EACH (file, work->files) {
        if (file == but || file->found == FW_FOUND_SAME)
            continue;
        const fw_asset *staged = find(work->target, file->payload.name, FW_STAGED_SUFFIX);
        bool same = false;
        if (!has_bytes(work->target, staged, &file->payload, &same, err))
            return false;
        file->staged = same ? staged->serial : 0;
        if (!same && !(delete_staged(work->target, file->payload.name, err) &&
                       send_as(work, &file->payload, FW_STAGED_SUFFIX, &file->staged, err)))
            return false;
    }
    return true;
}

static void note_outcome(fw_put_item *file)
{
    if (file->found == FW_FOUND_OTHER)
        file->outcome = FW_PUT_REPLACED;
    else if (file->found == FW_FOUND_NOTHING && file->outcome == FW_PUT_SKIPPED)
        file->outcome = FW_PUT_UPLOADED;
}

static bool install(const fw_put_work *work, fw_error *err)
{
    FW_EACH (file, work->files) {
        if (file->found == FW_FOUND_SAME)
            continue;
        note_outcome(file);
        if (!rename_to(work->target, file->staged, file->payload.name, "", err))
            return false;
    }
    return true;
}

/* The first file goes last and under its own name, so a run that ends sooner publishes nothing. */
static bool add(const fw_put_work *work, fw_error *err)
{
    fw_put_item *first = (fw_put_item *)first_found(work, FW_FOUND_NOTHING);
    int64_t id = 0;
    if (!first || !stage(work, first, err))
        return !first;
    bool sent = send_as(work, &first->payload, "", &id, err);
    const fw_reply *reply = &work->target->reply;
    first->unconfirmed = !sent && (reply->transient || reply->status == 201);
    if (sent || first->unconfirmed)
        note_outcome(first);
    if (sent)
        first->found = FW_FOUND_SAME;
    return sent && install(work, err);
}

static bool check_still_staged(const fw_put_work *work, fw_error *err)
{
    FW_EACH (file, work->files) {
        const fw_asset *staged = find(work->target, file->payload.name, FW_STAGED_SUFFIX);
        if (file->found == FW_FOUND_SAME || (staged && staged->serial == file->staged))
            continue;
        work->target->may_recover = true;
        return fw_fail(err, FW_ERROR_FAILED, "another writer changed %s at the same time",
                       file->payload.name);
    }
    return true;
}

static void note_outgoing(const fw_put_work *work, const fw_strings *outgoing)
{
    FW_EACH (file, work->files)
        note_outcome(file);
    FW_EACH (name, *outgoing)
        if (!own_file(work, *name) && !fw_strings_contain(&work->build->removed, *name))
            fw_strings_add(&work->build->removed, *name);
}

/* Uploads take long, so what has to make way is decided again after them. */
static bool replace(const fw_put_work *work, fw_error *err)
{
    fw_target *target = work->target;
    FW_AUTO_STRINGS fw_strings outgoing = {0};
    if (!delete_retired(work, err) || !stage(work, NULL, err) || !fw_target_reread(target, err) ||
        !find_outgoing(work, &outgoing, err) || !check_still_staged(work, err))
        return false;
    note_outgoing(work, &outgoing);
    for (size_t i = outgoing.count; i--;)
        for (const fw_asset *old; (old = fw_target_find(target, outgoing.items[i]));)
            if (!rename_to(target, old->serial, outgoing.items[i], FW_RETIRED_SUFFIX, err))
                return false;
    return install(work, err);
}

static bool place(const fw_put_work *work, fw_error *err)
{
    FW_AUTO_STRINGS fw_strings outgoing = {0};
    if (!find_outgoing(work, &outgoing, err))
        return false;
    if (!work->dry_run)
        return outgoing.count ? replace(work, err) : add(work, err);
    note_outgoing(work, &outgoing);
    return fw_preflight_room(work->target, outgoing.count, err);
}

/* A staged twin that the run does not bring stays if it may belong to the plain wheel, as it shows
 * that the cell is unfinished. */
static bool is_spare(const fw_put_work *work, const char *name)
{
    const fw_put_item *first = work->files.items;
    const json_t *digests = work->build->digests;
    if (own_file(work, name) || fw_is_twin_name(first->payload.name))
        return own_file(work, name);
    return first->outcome != FW_PUT_SKIPPED || (digests && !fw_json_string(digests, name));
}

/* Leaves the snapshot beyond doubt, since the result is read from it. */
static bool tidy_up(const fw_put_work *work, fw_error *err)
{
    fw_target *target = work->target;
    if (target->release.immutable)
        return true;
    FW_AUTO_STRINGS fw_strings names = cell_names(work);
    FW_EACH (name, names)
        if (is_spare(work, *name) && !delete_staged(target, *name, err))
            return false;
    return delete_retired(work, err) && (target->listed_at > 0 || fw_target_reread(target, err));
}

static bool attempt(const fw_put_work *work, fw_error *err)
{
    fw_target *target = work->target;
    if (work->dry_run)
        return fw_target_refresh(target, err) && place(work, err);
    return fw_target_refresh(target, err) &&
           (fw_target_exists(target) || fw_target_create(target, err)) && mend(work, err) &&
           place(work, err) && tidy_up(work, err);
}

static bool withdraw_bad_copies(const fw_put_work *work, fw_error *err)
{
    FW_EACH (file, work->files)
        if (file->unconfirmed && !examine(work, file, err))
            return false;
    return true;
}

/* Mends at once, so that no name is missing or has a bad copy during a wait or after giving up.
 * Returns whether another attempt makes sense. */
static bool recover(const fw_put_work *work, fw_error *err)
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
    if (!(mend(work, &problem) && withdraw_bad_copies(work, &problem)) && !target->may_recover)
        return fw_error_copy(err, &problem);
    return may_recover;
}

/* Beside another build's plain wheel, they would pass for its unfinished twins. */
static void withdraw_staged(const fw_put_work *work)
{
    FW_AUTO_ERROR fw_error ignored = {0};
    FW_EACH (file, work->files) {
        const fw_asset *staged = find(work->target, file->payload.name, FW_STAGED_SUFFIX);
        if (staged && staged->serial == file->staged)
            (void)!fw_target_remove(work->target, staged->serial, &ignored);
    }
}

bool fw_put_work_run(fw_put_work *work, fw_error *err)
{
    fw_target *target = work->target;
    fw_backoff backoff = {0};
    for (;;) {
        target->may_recover = false;
        fw_reply_clear(&target->reply);
        if (attempt(work, err))
            return true;
        fw_reply last_wait = {.least_wait = target->reply.least_wait};
        if (!recover(work, err) || !fw_backoff_wait(target->github, &backoff, &last_wait, err))
            break;
        target->listed_at = 0;
    }
    if (!work->clobber && work->files.items->found == FW_FOUND_OTHER)
        withdraw_staged(work);
    return false;
}
