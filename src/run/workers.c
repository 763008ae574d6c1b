#include "workers.h"

#include <pthread.h>

#define MOST_TRIES 3

typedef struct {
    fw_tasks *tasks;
    const fw_task_context *context;

    pthread_mutex_t mutex; /* Guards what follows, and each post's `loss`. */
    pthread_cond_t changed;
    fw_scheduler *scheduler;
    size_t running;
} workers;

static fw_task *task_of(const workers *self, const fw_scheduler_entry *entry)
{
    return &self->tasks->items[entry - self->scheduler->entries.items];
}

static fw_post *post_of(const workers *self, const fw_scheduler_entry *entry)
{
    return &self->context->posts[self->scheduler->machines.items[entry->machine].executor];
}

/* Pods that run stay: a cluster that is too full for one more may well take their successors. */
static void retire(workers *self, const fw_scheduler_entry *entry)
{
    fw_machine *own = &self->scheduler->machines.items[entry->machine];
    fw_post *post = post_of(self, entry);
    if (!post->loss.kind && self->scheduler->machines.count > 1)
        fw_progress_warn(self->context->options->progress, "%s takes %s work: %s",
                         post->executor->name, post->executor->cluster ? "less" : "no more",
                         task_of(self, entry)->outcome->error.message);
    fw_error_copy(&post->loss, &task_of(self, entry)->outcome->error);
    own->lost = true;
    FW_EACH (machine, self->scheduler->machines)
        machine->lost |= machine->executor == own->executor && !machine->running;
}

static void fail_those_without_machine(workers *self)
{
    FW_EACH (entry, self->scheduler->entries) {
        if (entry->turn != FW_TURN_QUEUED || fw_scheduler_has_machine(self->scheduler, entry))
            continue;
        fw_outcome *outcome = task_of(self, entry)->outcome;
        fw_error_copy(&outcome->error,
                      &self->context->posts[__builtin_ctzll(entry->executors)].loss);
        outcome->state = FW_JOB_FAILED;
        fw_scheduler_end(self->scheduler, entry, FW_TURN_DONE);
    }
}

static void settle(workers *self, fw_scheduler_entry *entry, fw_failure_kind failure)
{
    fw_task *task = task_of(self, entry);
    if (failure == FW_FAILURE_LOST)
        retire(self, entry);
    /* With one engine, whoever stopped the container meant it. */
    bool has_choice =
        self->scheduler->machines.count > 1 || post_of(self, entry)->executor->cluster;
    bool again = failure && has_choice && fw_scheduler_has_machine(self->scheduler, entry) &&
                 (failure == FW_FAILURE_LOST || ++task->tries < MOST_TRIES);
    if (again) {
        fw_progress_note(self->context->options->progress, "%s is tried again",
                         task->outcome->job->id);
        fw_outcome_reset(task->outcome);
    } else if (task->outcome->error.kind && self->context->options->fail_fast) {
        fw_cancel_request(self->context->stop);
    }
    fw_scheduler_end(self->scheduler, entry, again ? FW_TURN_QUEUED : FW_TURN_DONE);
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
        queued += other->turn == FW_TURN_QUEUED;
    fw_progress_queued(self->context->options->progress, queued);
    return entry;
}

static void *work(void *argument)
{
    workers *self = argument;
    pthread_mutex_lock(&self->mutex);
    for (fw_scheduler_entry *entry; (entry = next_entry(self));) {
        self->running++;
        pthread_mutex_unlock(&self->mutex);
        fw_failure_kind failure =
            fw_task_run(task_of(self, entry), post_of(self, entry), self->context);
        pthread_mutex_lock(&self->mutex);
        self->running--;
        settle(self, entry, failure);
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
    workers self = {&list->tasks,     context, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                    &list->scheduler, 0};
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
}
