#include "fawheel/run/outcome.h"

#include <stdlib.h>

void fw_outcome_reset(fw_outcome *outcome)
{
    outcome->state = FW_JOB_WAITING;
    fw_error_clear(&outcome->error);
    fw_strings_clear(&outcome->excerpt);
    free(FW_STEAL(outcome->engine));
    free(FW_STEAL(outcome->shell));
}

static void clear(fw_outcome *outcome)
{
    fw_outcome_reset(outcome);
    free(outcome->log_path);
    free(outcome->release_tag);
    free(outcome->difference);
    json_decref(outcome->record);
    json_decref(outcome->uploads);
}

void fw_outcomes_clear(fw_outcomes *outcomes)
{
    FW_EACH (outcome, *outcomes)
        clear(outcome);
    FW_EACH (outcome, outcomes->shards)
        clear(outcome);
    free(outcomes->items);
    free(outcomes->shards.items);
    fw_error_clear(&outcomes->release_error);
    *outcomes = (fw_outcomes){0};
}

char *fw_outcome_title(const fw_outcome *outcome)
{
    const fw_shard *shard = &outcome->shard;
    return shard->total ? fw_format("shard %d/%d of %s", shard->number, shard->total,
                                    outcome->job->kernel_group)
                        : fw_copy(outcome->job->id);
}
