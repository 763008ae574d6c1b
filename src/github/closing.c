#include "closing.h"

enum {
    MOST_ROUNDS = 40, /* Each round that changes something after the first is another writer's. */
};

void fw_closing_clear(fw_closing *closing)
{
    json_decref(closing->ledger.digests);
    json_decref(closing->ledger.records);
    fw_strings_clear(&closing->planned);
}

/* The notes are read last, so that little time is left in which a person could edit them. */
static bool update_notes(fw_target *target, const fw_closing *closing, bool *changed, fw_error *err)
{
    if (!fw_target_reread_notes(target, err))
        return false;
    FW_AUTO_FREE char *notes = closing->write_notes(&target->release, &closing->planned);
    *changed |= notes != NULL;
    return !notes || fw_target_set_notes(target, notes, err);
}

static bool write_once(fw_target *target, const fw_closing *closing, bool *changed, fw_error *err)
{
    if (!fw_target_reread(target, err))
        return false;
    return !fw_target_exists(target) ||
           ((target->release.immutable ||
             fw_ledger_update(&closing->ledger, target, changed, err)) &&
            (!closing->write_notes || update_notes(target, closing, changed, err)));
}

static bool settle(fw_target *target, const fw_closing *closing, fw_error *err)
{
    fw_backoff backoff = {0};
    for (int round = 0; round < MOST_ROUNDS; round++) {
        bool changed = false;
        target->may_recover = false;
        fw_reply_clear(&target->reply);
        bool written = write_once(target, closing, &changed, err);
        if (written && !changed)
            return true;
        if (!written && !target->may_recover)
            return false;
        /* Losing a race is no fault of the server, and needs no wait. */
        if (target->reply.transient &&
            !fw_backoff_wait(target->github, &backoff, &target->reply, err))
            return false;
        fw_error_clear(err);
    }
    return fw_fail(err, FW_ERROR_FAILED, "other writers keep changing the release");
}

bool fw_closing_write(fw_target *target, const fw_closing *closing, fw_error *err)
{
    if (settle(target, closing, err))
        return true;
    if (!err->hint)
        fw_error_hint(err, "the wheels are in place; run the command again to finish");
    return fw_error_wrap(err, "updating the checksums, records and notes of %s", target->tag);
}
