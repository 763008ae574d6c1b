#include "fawheel/base/parallel.h"

#include <pthread.h>
#include <stdatomic.h>

#define MOST_THREADS 8

typedef struct {
    size_t count;
    fw_parallel_work *work;
    void *context;
    fw_error *err;
    atomic_size_t next;
    atomic_bool failed;
} queue;

static void *work_through(void *context)
{
    queue *self = context;
    FW_AUTO_ERROR fw_error problem = {0};
    for (size_t index; !self->failed && (index = self->next++) < self->count;)
        if (!self->work(self->context, index, &problem) && !atomic_exchange(&self->failed, true))
            fw_error_copy(self->err, &problem);
    return NULL;
}

bool fw_parallel(size_t count, fw_parallel_work *work, void *context, fw_error *err)
{
    queue self = {.count = count, .work = work, .context = context, .err = err};
    pthread_t threads[MOST_THREADS - 1];
    size_t started = 0;
    while (started + 1 < count && started < FW_COUNT(threads) &&
           pthread_create(&threads[started], NULL, work_through, &self) == 0)
        started++;
    work_through(&self);
    while (started)
        pthread_join(threads[--started], NULL);
    return !self.failed;
}
