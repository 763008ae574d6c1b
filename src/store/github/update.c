#include "update.h"

#include "pending.h"
#include "shared_file.h"
#include "shared_view.h"

enum {
    MOST_ROUNDS = 40, /* Each round that changes something after the first is another writer's. */
    FAIR_ROUNDS = 5,  /* After these, a run that waits can go on with the writing. */
};

typedef struct {
    fw_target *target;
    const fw_update *update;
    fw_puts_done puts;
    fw_turn turn;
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
        !fw_pending_count(self->target, INT64_MAX)) {
        self->turn.writes = true;
        return true;
    }
    json_object_set(part, "digests", self->puts.digests);
    FW_AUTO_FREE char *text = json_dumps(part, JSON_COMPACT | JSON_REAL_PRECISION(12));
    return fw_pending_await(self->target, text, &self->turn, err);
}

/* Appends the others' parts, and their pending files, with an id of 0 for those that are to stay.
 */
static bool read_parts(writer *self, json_t *parts, fw_shared_copies *files, fw_error *err)
{
    FW_AUTO_FREE char *name = fw_pending_name(self->target);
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
    bool relieved = self->rounds >= FAIR_ROUNDS && fw_pending_count(target, INT64_MAX) > 1;
    if (!relieved && !write_for_all(self, changed, err))
        return false;
    return *changed || !self->turn.id || fw_target_delete(target, self->turn.id, err);
}

static bool settle(writer *self, fw_error *err)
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
    if (settle(&self, err))
        return true;
    /* Others would wait for this run. */
    FW_AUTO_ERROR fw_error ignored = {0};
    if (err->kind == FW_ERROR_FAILED && self.turn.id)
        (void)!fw_target_delete(target, self.turn.id, &ignored);
    return false;
}
