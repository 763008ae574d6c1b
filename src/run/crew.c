#include "crew.h"

#include <pthread.h>
#include <stdlib.h>

#include "queue.h"

typedef struct {
    const fw_task *tasks;
    const fw_task_context *context;
    fw_cancel *stop;
    size_t count;

    pthread_mutex_t mutex; /* Guards what follows. */
    fw_queue_entry *entries;
    size_t queued;
} crew;

/* Ends the task `finished` (`count` for none) and gives the next, or `count`. */
static size_t take_turn(crew *self, size_t finished)
{
    pthread_mutex_lock(&self->mutex);
    if (finished < self->count)
        self->entries[finished].turn = FW_TURN_DONE;
    size_t next = fw_cancelled(self->stop)
                      ? self->count
                      : fw_queue_next(self->entries, self->count, self->context->plan->budget.cpus);
    if (next < self->count) {
        self->entries[next].turn = FW_TURN_RUNNING;
        fw_progress_queued(self->context->options->progress, --self->queued);
    }
    pthread_mutex_unlock(&self->mutex);
    return next;
}

static void *work(void *argument)
{
    crew *self = argument;
    for (size_t i = self->count; (i = take_turn(self, i)) < self->count;) {
        fw_task_run(&self->tasks[i], self->context);
        if (self->tasks[i].outcome->error.kind && self->context->options->fail_fast)
            fw_cancel_request(self->stop);
    }
    return NULL;
}

void fw_crew_run(const fw_task *tasks, size_t count, const fw_task_context *context,
                 fw_cancel *stop)
{
    FW_AUTO_FREE fw_queue_entry *entries = fw_alloc(count * sizeof *entries);
    for (size_t i = 0; i < count; i++)
        entries[i].job = tasks[i].outcome->job;
    crew self = {tasks, context, stop, count, PTHREAD_MUTEX_INITIALIZER, entries, count};

    /* This thread is one of the crew, so the run goes on even if no other can be made. */
    size_t width = fw_queue_width(context->plan->budget);
    FW_AUTO_FREE pthread_t *threads = fw_alloc(width * sizeof *threads);
    size_t started = 0;
    while (started + 1 < width && started + 1 < count &&
           pthread_create(&threads[started], NULL, work, &self) == 0)
        started++;
    work(&self);
    while (started)
        pthread_join(threads[--started], NULL);
    fw_progress_queued(context->options->progress, 0);
}
