#include "image_pins.h"

#include <string.h>

#include "fawheel/executor/image.h"
#include "fawheel/plan/pins.h"

/* Whether several machines might take different images for `name`. Fills the zeroed `first` from
 * the first engine that has one. */
static bool may_differ(const char *name, uint64_t executors, const fw_run_options *options,
                       fw_image *first)
{
    size_t machines = 0; /* One that pulls on each node counts as several. */
    size_t agreeing = 0;
    for (size_t i = 0; i < options->executors.count; i++) {
        const fw_executor *executor = options->executors.items[i];
        if (!(executors >> i & 1) || executor->is_this_machine)
            continue;
        machines += executor->holds_images ? 1 : 2;
        FW_AUTO(fw_image_clear) fw_image other = {0};
        fw_image *image = first->id ? &other : first;
        FW_AUTO_ERROR fw_error told_later = {0};
        if (executor->holds_images &&
            fw_executor_find_image(executor, name, image, options->cancel, &told_later))
            agreeing += image->id && fw_equal(image->id, first->id);
    }
    return machines > 1 && agreeing < machines;
}

static void pin(const char *name, uint64_t executors, const fw_run_options *options)
{
    FW_AUTO(fw_image_clear) fw_image first = {0};
    bool differs = may_differ(name, executors, options, &first);
    const char *at = first.repo_digest ? strchr(first.repo_digest, '@') : NULL;
    bool from_no_registry = first.id && !at;
    if (!differs || from_no_registry)
        return;
    /* Even an engine's digest is asked for, as the others must be able to pull it. */
    FW_AUTO_FREE char *wanted = fw_image_at(name, at ? at + 1 : NULL);
    FW_AUTO_ERROR fw_error problem = {0};
    FW_AUTO_FREE char *digest = fw_registry_digest(wanted, options->cancel, &problem);
    if (digest)
        fw_progress_note(options->progress, "every machine takes %s@%s", name, digest);
    else if (problem.kind != FW_ERROR_CANCELLED)
        fw_progress_warn(options->progress, FW_NOT_PINNED, name, problem.message);
    json_object_set_new(options->pins, name, fw_json_text(digest));
}

void fw_image_pins_add(const fw_tasks *tasks, const fw_run_options *options)
{
    if (options->executors.count == 1 && options->executors.items[0]->holds_images)
        return;
    FW_AUTO_STRINGS fw_strings seen = {0};
    FW_EACH (task, *tasks) {
        const char *name = fw_pins_name(task->outcome->job);
        if (task->outcome->state != FW_JOB_WAITING || !name || json_object_get(options->pins, name))
            continue;
        FW_AUTO_FREE char *key = fw_format("%s %s", task->outcome->job->platform, name);
        if (fw_strings_contain(&seen, key))
            continue;
        fw_strings_add(&seen, key);
        pin(name, task->executors, options);
    }
}
