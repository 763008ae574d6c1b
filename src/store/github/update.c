/* Runs that end together take turns at the release's checksums, records and notes.
 *
 * Each uploads what it has to add as a pending file. The run with the oldest one writes for all,
 * and deletes their files; the others wait for that. This only saves requests: if the writer stalls
 * or was killed, the next takes over, and shared_file.h keeps two writers from losing anything. */
#include "update.h"

#include <math.h>

#include "shared_file.h"
#include "shared_view.h"

enum {
    MOST_ROUNDS = 40, /* Each round that changes something after the first is another writer's. */
    FAIR_ROUNDS = 5,  /* After these, a run that waits can go on with the writing. */
    FIRST_PAUSE = 2,
    LONGEST_PAUSE = 16,
    PATIENCE = 30,      /* With a writer that changes nothing. */
    MOST_PATIENCES = 3, /* Those further back wait longer, so that only one takes over. */
    RESERVE = 32,       /* Pending files must never take the room that the writer needs. */
};

/* All zeroes is a run without a pending file. */
typedef struct {
    int64_t id; /* Of its file. */
    bool waited;
    bool writes; /* Its turn has come. */
} pending_turn;

/* The shared file whose copies are the pending files. The caller frees it. */
static char *pending_name(const fw_target *target)
{
    return fw_format("%s.pending", target->shared_names.items[0]);
}

/* How many whole pending files the snapshot has that are older than `id`. */
static size_t pending_count(const fw_target *target, int64_t id)
{
    FW_AUTO_FREE char *name = pending_name(target);
    size_t count = 0;
    FW_EACH (asset, target->release.assets)
        count += !asset->incomplete && asset->serial < id && fw_shared_file_is_copy(name, asset);
    return count;
}

/* Changes with each copy that a writer adds or deletes. */
static uint64_t sum_of_copy_ids(const fw_target *target)
{
    uint64_t sum = 0;
    FW_EACH (asset, target->release.assets)
        FW_EACH (name, target->shared_names)
            if (fw_starts_with(asset->name, *name))
                sum += (uint64_t)asset->serial;
    return sum;
}

static bool wait_for_older(fw_target *target, pending_turn *turn, fw_error *err)
{
    fw_github *github = target->github;
    double scale = fmax(github->wait_scale, 0.1); /* The writer needs real time. */
    double pause = FIRST_PAUSE;
    double changed_at = fw_now();
    for (uint64_t last_sum = 0; fw_target_find_id(target, turn->id);) {
        if (sum_of_copy_ids(target) != last_sum)
            changed_at = fw_now();
        last_sum = sum_of_copy_ids(target);
        double ahead = fmin((double)pending_count(target, turn->id), MOST_PATIENCES);
        turn->writes =
            target->release.immutable || fw_now() - changed_at >= ahead * PATIENCE * scale;
        if (turn->writes)
            return true;
        if (!turn->waited && github->on_wait)
            github->on_wait(github->context, pause, "another run is updating the release");
        turn->waited = true;
        if (!fw_sleep(fw_backoff_spread(pause * scale), github->cancel, err) ||
            !fw_target_reread(target, err))
            return false;
        pause = fmin(2 * pause, LONGEST_PAUSE);
    }
    /* A file that no snapshot has shown may only be late. */
    turn->writes = !turn->waited || !fw_target_exists(target);
    return true;
}

/* On a fresh snapshot: uploads `text` unless that is done, and waits. Then either `turn->writes` is
 * set and the snapshot is fresh, or another run has written the text's content. A rerun with the
 * same text takes the place of the run that it repeats. */
static bool await_pending(fw_target *target, const char *text, pending_turn *turn, fw_error *err)
{
    FW_AUTO_FREE char *name = pending_name(target);
    if (!turn->id && target->release.assets.count + RESERVE < FW_MOST_ASSETS &&
        !(fw_shared_file_add(target, name, text, &turn->id, err) && fw_target_reread(target, err)))
        return false;
    return wait_for_older(target, turn, err);
}

typedef struct {
    fw_target *target;
    const fw_update *update;
    fw_puts_done puts;
    pending_turn turn;
    bool contended; /* It has lost a race. */
    int rounds;     /* That were written to their end. */
} writer;

/* A writer that has changed nothing mostly finds nothing to do, and then needs no turn. */
static bool await_turn(writer *self, fw_error *err)
{
    bool is_news = false;
    FW_AUTO_JSON json_t *part =
        self->update->own_part(self->update->context, &self->target->release, &is_news);
    if (!self->puts.changed && !self->contended && !self->turn.id && !is_news &&
        !pending_count(self->target, INT64_MAX)) {
        self->turn.writes = true;
        return true;
    }
    json_object_set(part, "digests", self->puts.digests);
    FW_AUTO_FREE char *text = json_dumps(part, JSON_COMPACT | JSON_REAL_PRECISION(12));
    return await_pending(self->target, text, &self->turn, err);
}

/* Appends the others' parts, and their pending files, with an id of 0 for those that are to stay.
 */
static bool read_parts(writer *self, json_t *parts, fw_shared_copies *files, fw_error *err)
{
    FW_AUTO_FREE char *name = pending_name(self->target);
    if (!fw_shared_file_read(self->target, name, files, err))
        return false;
    FW_EACH (file, *files) {
        FW_AUTO_JSON json_t *part = file->text ? json_loads(file->text, 0, NULL) : NULL;
        fw_part_use use = file->id == self->turn.id
                              ? FW_PART_UNKNOWN
                              : self->update->judge(self->update->context, part);
        if (use != FW_PART_COVERED)
            file->id = 0;
        if (use == FW_PART_UNKNOWN)
            continue;
        json_object_update(self->target->digests, json_object_get(part, "digests"));
        json_array_append(parts, part);
    }
    return true;
}

/* The notes are read anew, so that little time is left in which a person could edit them. */
static bool update_notes(const writer *self, const json_t *parts, bool *changed, fw_error *err)
{
    fw_target *target = self->target;
    if (!self->update->notes)
        return true;
    if (*changed && !fw_target_reread(target, err))
        return false;
    FW_AUTO_FREE char *notes =
        fw_target_exists(target)
            ? self->update->notes(self->update->context, &target->release, parts)
            : NULL;
    *changed |= notes != NULL;
    return !notes || fw_target_set_notes(target, notes, err);
}

static bool write_for_all(writer *self, bool *changed, fw_error *err)
{
    FW_AUTO_JSON json_t *parts = json_array();
    FW_AUTO_COPIES fw_shared_copies files = {0};
    if (!read_parts(self, parts, &files, err) ||
        !fw_shared_view_merge(self->target, self->update, parts, self->rounds > 0, changed, err) ||
        !update_notes(self, parts, changed, err))
        return false;
    FW_EACH (file, files)
        if (file->id && !fw_target_delete(self->target, file->id, err))
            return false;
    self->rounds++;
    return true;
}

/* Sets `changed` if another round has to see what became of this one's writes. */
static bool take_round(writer *self, bool *changed, fw_error *err)
{
    fw_target *target = self->target;
    if (!fw_target_reread(target, err))
        return false;
    if (fw_target_exists(target) && !target->release.immutable && !self->turn.writes &&
        !await_turn(self, err))
        return false;
    if (!fw_target_exists(target))
        return true;
    if (target->release.immutable)
        return update_notes(self, NULL, changed, err);
    if (!self->turn.writes)
        return true;
    bool hands_over = self->rounds >= FAIR_ROUNDS && pending_count(target, INT64_MAX) > 1;
    if (!hands_over && !write_for_all(self, changed, err))
        return false;
    return *changed || !self->turn.id || fw_target_delete(target, self->turn.id, err);
}

static bool take_rounds(writer *self, fw_error *err)
{
    fw_target *target = self->target;
    fw_backoff backoff = {0};
    for (int round = 0; round < MOST_ROUNDS; round++) {
        bool changed = false;
        target->may_recover = false;
        fw_reply_clear(&target->reply);
        bool written = take_round(self, &changed, err);
        if (written && !changed)
            return true;
        if (!written && !target->may_recover)
            return false;
        /* Losing a race is no fault of the server, and needs no wait. */
        if (target->reply.transient &&
            !fw_backoff_wait(target->github, &backoff, &target->reply, err))
            return false;
        self->contended |= !written;
        self->turn.writes &= self->turn.id != 0;
        fw_error_clear(err);
    }
    return fw_fail(err, FW_ERROR_FAILED, "other writers keep changing the release");
}

bool fw_target_update(fw_target *target, const fw_update *update, fw_puts_done puts, fw_error *err)
{
    writer self = {.target = target, .update = update, .puts = puts};
    if (take_rounds(&self, err))
        return true;
    /* Others would wait for this run. */
    FW_AUTO_ERROR fw_error ignored = {0};
    if (err->kind == FW_ERROR_FAILED && self.turn.id)
        (void)!fw_target_delete(target, self.turn.id, &ignored);
    return false;
}
