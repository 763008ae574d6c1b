#include "pending.h"

#include <math.h>

#include "shared_file.h"

enum {
    FIRST_PAUSE = 2,
    LONGEST_PAUSE = 16,
    PATIENCE = 30,      /* With a writer that changes nothing. */
    MOST_PATIENCES = 3, /* Those further back wait longer, so that only one takes over. */
    RESERVE = 32,       /* Pending files must never take the room that the writer needs. */
};

char *fw_pending_name(const fw_target *target)
{
    return fw_format("%s.pending", target->shared_names.items[0]);
}

size_t fw_pending_count(const fw_target *target, int64_t id)
{
    FW_AUTO_FREE char *name = fw_pending_name(target);
    size_t count = 0;
    FW_EACH (asset, target->release.assets)
        count += !asset->incomplete && asset->serial < id && fw_shared_file_is_copy(name, asset);
    return count;
}

/* Changes with each copy that a writer adds or deletes. */
static uint64_t sign_of_life(const fw_target *target)
{
    uint64_t sum = 0;
    FW_EACH (asset, target->release.assets)
        FW_EACH (name, target->shared_names)
            if (fw_starts_with(asset->name, *name))
                sum += (uint64_t)asset->serial;
    return sum;
}

static bool wait_for_older(fw_target *target, fw_turn *turn, fw_error *err)
{
    fw_github *github = target->github;
    double scale = fmax(github->wait_scale, 0.1); /* The writer needs real time. */
    double pause = FIRST_PAUSE;
    double stirred_at = fw_now();
    for (uint64_t last_sign = 0; fw_target_find_id(target, turn->id);) {
        if (sign_of_life(target) != last_sign)
            stirred_at = fw_now();
        last_sign = sign_of_life(target);
        double ahead = fmin((double)fw_pending_count(target, turn->id), MOST_PATIENCES);
        turn->writes =
            target->release.immutable || fw_now() - stirred_at >= ahead * PATIENCE * scale;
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
    /* A file that no picture has shown may only be late. */
    turn->writes = !turn->waited || !fw_target_exists(target);
    return true;
}

bool fw_pending_await(fw_target *target, const char *text, fw_turn *turn, fw_error *err)
{
    FW_AUTO_FREE char *name = fw_pending_name(target);
    if (!turn->id && target->release.assets.count + RESERVE < FW_MOST_ASSETS &&
        !(fw_shared_file_add(target, name, text, &turn->id, err) && fw_target_reread(target, err)))
        return false;
    return wait_for_older(target, turn, err);
}
