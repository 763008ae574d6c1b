#include "closing.h"

enum {
    MOST_ROUNDS = 40, /* Each round that changes something after the first is another writer's. */
};

static bool write_once(fw_target *target, const fw_ledger *ledger, bool *changed, fw_error *err)
{
    return fw_target_reread(target, err) &&
           (!fw_target_exists(target) || target->release.immutable ||
            fw_ledger_update(ledger, target, changed, err));
}

static bool settle(fw_target *target, const fw_ledger *ledger, fw_error *err)
{
    fw_backoff backoff = {0};
    for (int round = 0; round < MOST_ROUNDS; round++) {
        bool changed = false;
        target->may_recover = false;
        fw_reply_clear(&target->reply);
        bool written = write_once(target, ledger, &changed, err);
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

bool fw_closing_write(fw_target *target, const fw_ledger *ledger, fw_error *err)
{
    if (settle(target, ledger, err))
        return true;
    if (!err->hint)
        fw_error_hint(err, "the wheels are in place; run the command again to finish");
    return fw_error_wrap(err, "updating the checksums and records of %s", target->tag);
}
