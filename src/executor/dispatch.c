/* The calls of executor.h, handed to the back end. */
#include <stdlib.h>

#include "backend.h"
#include "fawheel/base/units.h"

bool fw_executor_open(fw_executor *executor, const fw_cancel *cancel, fw_error *err)
{
    return executor->ops->open(executor, cancel, err);
}

void fw_executor_close(fw_executor **executor)
{
    fw_executor *ended = FW_STEAL(*executor);
    if (!ended)
        return;
    ended->ops->clear(ended);
    free(ended->cache);
    free(ended->name);
    free(ended->description);
    free(ended->notice);
    free(ended->platform);
    fw_strings_clear(&ended->proxies);
    free(ended);
}

void fw_executors_close(fw_executors *executors)
{
    FW_EACH (executor, *executors)
        fw_executor_close(executor);
    free(executors->items);
    *executors = (fw_executors){0};
}

fw_resources fw_executor_budget(const fw_executor *executor)
{
    return fw_budget(executor->size, executor->cap);
}

void fw_executor_hurry(fw_executor *executor)
{
    if (executor->ops->hurry)
        executor->ops->hurry(executor);
}

void fw_executor_check(const fw_executor *executor, fw_findings *findings)
{
    if (executor->ops->check)
        executor->ops->check(executor, findings);
}

bool fw_executor_sweep(const fw_executor *executor, fw_progress *progress, const fw_cancel *cancel,
                       fw_error *err)
{
    int removed = 0;
    if (!executor->ops->sweep(executor, &removed, cancel, err))
        return false;
    if (removed)
        fw_progress_note(progress, "removed %d %s%s that an earlier run left", removed,
                         executor->ops->unit, fw_plural(removed));
    return true;
}

bool fw_executor_prepare(const fw_executor *executor, fw_image_request request, fw_image *image,
                         fw_progress *progress, const fw_cancel *cancel, fw_error *err)
{
    if (executor->holds_images)
        return executor->ops->prepare(executor, request, image, progress, cancel, err);
    image->id = executor->is_this_machine ? NULL : fw_image_reference(request);
    return true;
}

bool fw_executor_find_image(const fw_executor *executor, const char *name, fw_image *image,
                            const fw_cancel *cancel, fw_error *err)
{
    return executor->ops->find_image(executor, name, image, cancel, err);
}

bool fw_executor_find_cache(const fw_executor *executor, bool *exists, char **image,
                            const fw_cancel *cancel, fw_error *err)
{
    return executor->ops->find_cache(executor, exists, image, cancel, err);
}

bool fw_executor_run(const fw_executor *executor, const fw_execution *execution,
                     fw_execution_result *result, const fw_cancel *cancel, fw_error *err)
{
    bool ran = executor->ops->run(executor, execution, result, cancel, err);
    if (ran && !result->failure && fw_exit_is_interruption(result->exit))
        result->failure = FW_FAILURE_INTERRUPTED;
    return ran;
}

void fw_execution_result_clear(fw_execution_result *result)
{
    free(result->image_id);
    free(result->shell);
    free(result->leftover);
}
