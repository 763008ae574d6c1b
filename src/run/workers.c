#include "workers.h"

#include <pthread.h>

#include "task.h"

#define MOST_TRIES 3

typedef struct {
    fw_tasks *tasks;
    const fw_task_context *context;

    pthread_mutex_t mutex; /* Guards what follows. */
    pthread_cond_t changed;
    fw_scheduler *scheduler;
    size_t running;
    fw_error losses[FW_MOST_EXECUTORS]; /* Why each, or a part of it, takes no more work. */
    json_t *halvings; /* By executor and kernel group, how often the budget has been halved. */
} workers;

static fw_task *task_of(const workers *self, const fw_scheduler_entry *entry)
{
    return &self->tasks->items[entry - self->scheduler->entries.items];
}

static size_t executor_of(const workers *self, const fw_scheduler_entry *entry)
{
    return self->scheduler->machines.items[entry->machine].executor;
}

static char *halving_key(const workers *self, const fw_scheduler_entry *entry)
{
    return fw_format("%zu %s", executor_of(self, entry), entry->job->kernel_group);
}

/* Tasks that were killed side by side count once. */
static void halve(workers *self, const fw_scheduler_entry *entry)
{
    const fw_task *task = task_of(self, entry);
    FW_AUTO_FREE char *key = halving_key(self, entry);
    FW_AUTO_FREE char *title = fw_outcome_title(task->outcome);
    if (fw_json_integer(self->halvings, key) == task->halvings)
        json_object_set_new(self->halvings, key, json_integer(task->halvings + 1));
    fw_progress_note(self->context->options->progress,
                     "%s ran out of memory; its group's next pods run half as many compilers",
                     title);
}

/* Machines that run stay: a cluster that is too full for one more may well take their successors.
 */
static void retire(workers *self, const fw_scheduler_entry *entry)
{
    size_t index = executor_of(self, entry);
    const fw_executor *executor = self->context->executors[index].executor;
    const fw_error *cause = &task_of(self, entry)->outcome->error;
    if (!self->losses[index].kind && self->scheduler->machines.count > 1)
        fw_progress_warn(self->context->options->progress, "%s takes %s work: %s", executor->name,
                         executor->machines > 1 ? "less" : "no more", cause->message);
    fw_error_copy(&self->losses[index], cause);
    self->scheduler->machines.items[entry->machine].lost = true;
    FW_EACH (machine, self->scheduler->machines)
        machine->lost |= machine->executor == index && !machine->running;
}

static void fail_those_without_machine(workers *self)
{
    FW_EACH (entry, self->scheduler->entries) {
        if (entry->state != FW_ENTRY_QUEUED || fw_scheduler_has_machine(self->scheduler, entry))
            continue;
        fw_outcome *outcome = task_of(self, entry)->outcome;
        fw_error_copy(&outcome->error, &self->losses[__builtin_ctzll(entry->executors)]);
        outcome->state = FW_JOB_FAILED;
        fw_scheduler_end(self->scheduler, entry, FW_ENTRY_DONE);
    }
}

static void end_task(workers *self, fw_scheduler_entry *entry, fw_failure_kind failure)
{
    fw_task *task = task_of(self, entry);
    if (failure == FW_FAILURE_LOST)
        retire(self, entry);
    if (failure == FW_FAILURE_MEMORY)
        halve(self, entry);
    /* With one engine, whoever stopped the container meant it. */
    bool has_choice = self->scheduler->machines.count > 1 ||
                      self->context->executors[executor_of(self, entry)].executor->preempts;
    bool again = failure && has_choice && fw_scheduler_has_machine(self->scheduler, entry) &&
                 (failure == FW_FAILURE_LOST || ++task->tries < MOST_TRIES);
    if (again) {
        fw_progress_note(self->context->options->progress, "%s is tried again",
                         task->outcome->job->id);
        fw_outcome_reset(task->outcome);
    } else if (task->outcome->error.kind && self->context->options->fail_fast) {
        fw_cancel_request(self->context->stop);
    }
    fw_scheduler_end(self->scheduler, entry, again ? FW_ENTRY_QUEUED : FW_ENTRY_DONE);
    if (failure == FW_FAILURE_LOST)
        fail_those_without_machine(self);
}

/* Waits for an entry that can start. NULL once none ever will. */
static fw_scheduler_entry *next_entry(workers *self)
{
    fw_scheduler_entry *entry = NULL;
    while (!fw_cancelled(self->context->stop) && !(entry = fw_scheduler_start(self->scheduler)) &&
           self->running)
        pthread_cond_wait(&self->changed, &self->mutex);
    size_t queued = 0;
    FW_EACH (other, self->scheduler->entries)
        queued += other->state == FW_ENTRY_QUEUED;
    fw_progress_queued(self->context->options->progress, queued);
    return entry;
}

static void *work(void *argument)
{
    workers *self = argument;
    pthread_mutex_lock(&self->mutex);
    for (fw_scheduler_entry *entry; (entry = next_entry(self));) {
        FW_AUTO_FREE char *key = halving_key(self, entry);
        task_of(self, entry)->halvings = (int)fw_json_integer(self->halvings, key);
        fw_executor_state *state = &self->context->executors[executor_of(self, entry)];
        self->running++;
        pthread_mutex_unlock(&self->mutex);
        fw_failure_kind failure = fw_task_run(task_of(self, entry), state, self->context);
        pthread_mutex_lock(&self->mutex);
        self->running--;
        end_task(self, entry, failure);
        pthread_cond_broadcast(&self->changed);
    }
    pthread_mutex_unlock(&self->mutex);
    return NULL;
}

static void upload(const fw_tasks *uploads, const fw_task_context *context)
{
    FW_EACH (task, *uploads) {
        fw_error *error = &task->outcome->error;
        if (fw_cancelled(context->stop))
            fw_fail(error, FW_ERROR_FAILED,
                    "the wheel is kept, but the run stopped before its upload");
        else
            fw_task_run(task, NULL, context);
        if (error->kind && context->options->fail_fast)
            fw_cancel_request(context->stop);
    }
}

void fw_workers_run(fw_task_list *list, const fw_task_context *context)
{
    FW_AUTO_JSON json_t *halvings = json_object();
    workers self = {&list->tasks,
                    context,
                    PTHREAD_MUTEX_INITIALIZER,
                    PTHREAD_COND_INITIALIZER,
                    &list->scheduler,
                    .halvings = halvings};
    size_t width = 0;
    FW_EACH (machine, list->scheduler.machines)
        width += machine->width;

    FW_AUTO_FREE pthread_t *threads = fw_alloc(width * sizeof *threads);
    size_t started = 0;
    while (started < width && started < list->tasks.count &&
           pthread_create(&threads[started], NULL, work, &self) == 0)
        started++;
    upload(&list->uploads, context);
    if (!started) /* The run goes on even if no thread can be made. */
        work(&self);
    while (started)
        pthread_join(threads[--started], NULL);
    fw_progress_queued(context->options->progress, 0);
    for (size_t i = 0; i < FW_COUNT(self.losses); i++)
        fw_error_clear(&self.losses[i]);
}
