#include "prefetch.h"

#include <pthread.h>

#include "fawheel/cache/missing_kernels.h"
#include "fawheel/plan/kernel_group.h"

typedef struct {
    const fw_tasks *tasks;
    const fw_task_context *context;
    size_t executor;
    pthread_t thread;
    bool has_thread;
} executor_setup;

static bool is_waiting(const fw_task *task)
{
    return task->outcome->state == FW_JOB_WAITING;
}

static void fail(fw_task *task, const fw_error *cause, const fw_task_context *context)
{
    if (cause->kind == FW_ERROR_CANCELLED)
        return;
    fw_error_copy(&task->outcome->error, cause);
    task->outcome->state = FW_JOB_FAILED;
    if (context->options->fail_fast)
        fw_cancel_request(context->stop);
}

static void add_group(fw_strings *groups, const fw_job *job)
{
    if (job->module && !fw_strings_contain(groups, job->kernel_group))
        fw_strings_add(groups, job->kernel_group);
}

static void *set_up_executor(void *argument)
{
    const executor_setup *self = argument;
    fw_executor_state *state = &self->context->executors[self->executor];
    FW_AUTO_STRINGS fw_strings groups = {0};
    const fw_image *any = NULL;
    FW_EACH (task, *self->tasks) {
        if (!is_waiting(task) || !(task->executors >> self->executor & 1))
            continue;
        FW_AUTO_ERROR fw_error told_later = {0};
        const fw_image *image =
            fw_fetched_image(&state->images, state->executor, task->outcome->job,
                             self->context->options->pins, &told_later);
        if (image) {
            add_group(&groups, task->outcome->job);
            const char *steps = task->outcome->job->step_group;
            if (steps && !fw_strings_contain(&groups, steps))
                fw_strings_add(&groups, steps);
            any = any && !fw_equal(image->platform, state->executor->platform) ? any : image;
        }
    }
    if (groups.count)
        fw_executor_sync_gather(&state->sync, &groups, any, self->context->options->progress,
                                self->context->options->cancel);
    return NULL;
}

static void set_up_executors(const fw_tasks *tasks, const fw_task_context *context)
{
    size_t count = context->options->executors.count;
    FW_AUTO_FREE executor_setup *setups = fw_alloc(count * sizeof *setups);
    for (size_t i = 0; i < count; i++) {
        setups[i] = (executor_setup){.tasks = tasks, .context = context, .executor = i};
        setups[i].has_thread =
            pthread_create(&setups[i].thread, NULL, set_up_executor, &setups[i]) == 0;
    }
    for (size_t i = 0; i < count; i++) {
        if (setups[i].has_thread)
            pthread_join(setups[i].thread, NULL);
        else
            set_up_executor(&setups[i]);
    }
}

static void warn_once(fw_strings *said, char *text, fw_progress *progress)
{
    if (!fw_strings_contain(said, text))
        fw_progress_warn(progress, "%s", text);
    fw_strings_take(said, text);
}

static void narrow_executors(fw_task *task, const fw_task_context *context, fw_strings *said)
{
    const fw_run_options *options = context->options;
    const fw_job *job = task->outcome->job;
    const char *id = NULL;
    FW_AUTO_ERROR fw_error problem = {0};
    for (size_t i = 0; i < options->executors.count; i++) {
        fw_executor_state *state = &context->executors[i];
        if (!(task->executors >> i & 1))
            continue;
        const fw_image *image =
            fw_fetched_image(&state->images, state->executor, job, options->pins, &problem);
        if (!image)
            task->executors &= ~(UINT64_C(1) << i);
        if (!image && task->executors && problem.kind != FW_ERROR_CANCELLED)
            warn_once(said,
                      fw_format("%s takes no job of %s: %s", state->executor->name, job->image,
                                problem.message),
                      options->progress);
        if (state->executor->is_this_machine && job->names_image)
            warn_once(said,
                      fw_format("%s builds with this machine's compilers, not in the image %s",
                                state->executor->name, job->image),
                      options->progress);
        if (!image || !state->executor->holds_images)
            continue;
        if (id && !fw_equal(id, image->id))
            warn_once(
                said,
                fw_format(
                    "the engines have different images named %s, so they may not share kernels",
                    job->image),
                options->progress);
        id = image->id;
    }
    if (!task->executors)
        fail(task, &problem, context);
}

static void prefetch_packs(fw_packs *packs, const char *group, const fw_tasks *tasks)
{
    FW_AUTO_STRINGS fw_strings former = {0};
    FW_AUTO_ARRAY fw_group_jobs jobs = {0};
    FW_EACH (task, *tasks) {
        if (fw_equal(task->outcome->job->kernel_group, group)) {
            fw_job_former_groups(task->outcome->job, &former);
            *FW_APPEND(jobs) = task->outcome->job;
        }
    }
    fw_packs_prefetch(packs, group, &former);
    /* Steps are larger than the kernels made of them, and of no use to a job that has those. */
    const char *steps = jobs.count ? jobs.items[0]->step_group : NULL;
    if (steps && !fw_packs_names(packs, steps) && fw_missing_kernels(&jobs, packs))
        fw_packs_prefetch(packs, steps, &(fw_strings){0});
}

void fw_prefetch(fw_tasks *tasks, fw_fetched *sources, const fw_task_context *context)
{
    FW_AUTO_STRINGS fw_strings groups = {0};
    FW_EACH (task, *tasks) {
        FW_AUTO_ERROR fw_error problem = {0};
        if (!is_waiting(task) || fw_cancelled(context->stop))
            continue;
        task->source = fw_fetched_source(sources, task->outcome->job, &problem);
        if (task->source)
            add_group(&groups, task->outcome->job);
        else
            fail(task, &problem, context);
    }
    if (fw_cancelled(context->stop))
        return;
    for (size_t i = 0; context->packs && i < groups.count; i++)
        prefetch_packs(context->packs, groups.items[i], tasks);
    set_up_executors(tasks, context);
    FW_AUTO_STRINGS fw_strings said = {0};
    FW_EACH (task, *tasks)
        if (is_waiting(task))
            narrow_executors(task, context, &said);
}
