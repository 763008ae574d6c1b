#include "closing.h"

#include <string.h>

#include "pending.h"
#include "shared_file.h"

enum {
    MOST_ROUNDS = 40, /* Each round that changes something after the first is another writer's. */
    FAIR_ROUNDS = 5,  /* After these, a run that waits can go on with the writing. */
    PENDING_FORMAT = 1,
};

void fw_closing_clear(fw_closing *closing)
{
    json_decref(closing->digests);
    json_decref(closing->records);
    fw_strings_clear(&closing->planned);
}

typedef struct {
    fw_target *target;
    const fw_closing *closing;
    fw_turn turn;
    bool contended; /* It has lost a race. */
    int rounds;     /* That were written to their end. */
} writer;

/* What the pending files of other runs add. */
typedef struct {
    json_t *records;
    fw_strings planned;
    fw_shared_copies files; /* With an id of 0 for those that are to stay. */
} intake;

static void intake_clear(intake *others)
{
    json_decref(others->records);
    fw_strings_clear(&others->planned);
    fw_shared_copies_clear(&others->files);
}

static json_t *own_part(const writer *self)
{
    const fw_closing *closing = self->closing;
    json_t *missing = closing->write_notes ? json_array() : NULL;
    FW_EACH (name, closing->planned)
        if (missing && !fw_target_find(self->target, *name))
            json_array_append_new(missing, fw_json_text(*name));
    return json_pack("{si sO sO so*}", "format", PENDING_FORMAT, "digests", closing->digests,
                     "records", closing->records, "missing", missing);
}

/* A run that has changed nothing mostly finds nothing to do, and then needs no turn. */
static bool await_turn(writer *self, fw_error *err)
{
    FW_AUTO_JSON json_t *part = own_part(self);
    if (!self->closing->uploaded && !self->contended && !self->turn.id &&
        !json_array_size(json_object_get(part, "missing")) &&
        !fw_pending_count(self->target, INT64_MAX)) {
        self->turn.writes = true;
        return true;
    }
    FW_AUTO_FREE char *text = json_dumps(part, FW_RECORD_STYLE);
    return fw_pending_await(self->target, text, &self->turn, err);
}

static bool take_in(writer *self, intake *others, fw_error *err)
{
    if (!fw_shared_file_read(self->target, FW_PENDING_NAME, &others->files, err))
        return false;
    FW_EACH (file, others->files) {
        FW_AUTO_JSON json_t *part = file->text ? json_loads(file->text, 0, NULL) : NULL;
        const json_t *missing = json_object_get(part, "missing");
        if (file->id == self->turn.id || fw_json_integer(part, "format") > PENDING_FORMAT) {
            file->id = 0;
            continue;
        }
        json_object_update(self->target->digests, json_object_get(part, "digests"));
        json_array_extend(others->records, json_object_get(part, "records"));
        for (size_t i = 0; i < json_array_size(missing); i++)
            if (json_is_string(json_array_get(missing, i)))
                fw_strings_add(&others->planned, json_string_value(json_array_get(missing, i)));
        /* That run has to write the notes itself. */
        if (missing && !self->closing->write_notes)
            file->id = 0;
    }
    return true;
}

/* The notes are read anew, so that little time is left in which a person could edit them. */
static bool update_notes(const writer *self, fw_strings *planned, bool *changed, fw_error *err)
{
    fw_target *target = self->target;
    if (!self->closing->write_notes)
        return true;
    if (*changed && !fw_target_reread(target, err))
        return false;
    FW_EACH (name, self->closing->planned)
        fw_strings_add(planned, *name);
    FW_AUTO_FREE char *notes =
        fw_target_exists(target) ? self->closing->write_notes(&target->release, planned) : NULL;
    *changed |= notes != NULL;
    return !notes || fw_target_set_notes(target, notes, err);
}

static bool write_for_all(writer *self, bool *changed, fw_error *err)
{
    const json_t *own = self->closing->records;
    FW_AUTO(intake_clear) intake others = {.records = json_array()};
    if (!take_in(self, &others, err))
        return false;
    if (!self->rounds)
        json_array_extend(others.records, (json_t *)own);
    if (!fw_manifests_update(self->target, others.records, own, changed, err) ||
        !update_notes(self, &others.planned, changed, err))
        return false;
    FW_EACH (file, others.files)
        if (file->id && !fw_target_delete(self->target, file->id, err))
            return false;
    self->rounds++;
    return true;
}

/* Sets `changed` if another round has to see what became of this one's writes. */
static bool take_round(writer *self, bool *changed, fw_error *err)
{
    fw_target *target = self->target;
    FW_AUTO_STRINGS fw_strings planned = {0};
    if (!fw_target_reread(target, err))
        return false;
    if (fw_target_exists(target) && !target->release.immutable && !self->turn.writes &&
        !await_turn(self, err))
        return false;
    if (!fw_target_exists(target))
        return true;
    if (target->release.immutable)
        return update_notes(self, &planned, changed, err);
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

bool fw_closing_write(fw_target *target, const fw_closing *closing, fw_error *err)
{
    writer self = {.target = target, .closing = closing};
    if (settle(&self, err))
        return true;
    /* Others would wait for this run. */
    FW_AUTO_ERROR fw_error ignored = {0};
    if (err->kind == FW_ERROR_FAILED && self.turn.id)
        (void)!fw_target_delete(target, self.turn.id, &ignored);
    if (!err->hint)
        fw_error_hint(err, "the wheels are in place; run the command again to finish");
    return fw_error_wrap(err, "updating the checksums, records and notes of %s", target->tag);
}
