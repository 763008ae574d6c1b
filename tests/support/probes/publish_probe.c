/* publish_probe OWNER/NAME TAG FILE...: publishes each file from a thread of its own, through one
 * publisher, and prints each outcome with the last byte count that progress reported. */
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "fawheel/store/github/publisher.h"

typedef struct {
    pthread_t thread;
    fw_publisher *publisher;
    const char *path;
    int64_t sent;
} task;

static void note_sent(void *context, int64_t sent, int64_t total)
{
    (void)total;
    ((task *)context)->sent = sent;
}

static void *publish(void *context)
{
    task *own = context;
    FW_AUTO_ERROR fw_error err = {0};
    FW_AUTO_PUBLISHED fw_published result = {0};
    if (fw_publish(own->publisher, own->path, note_sent, own, &result, &err))
        printf("%s %" PRId64 "\n", fw_publish_outcome_name(result.outcome), own->sent);
    else
        puts(err.message);
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc < 4)
        return 2;
    FW_AUTO_ERROR fw_error err = {0};
    FW_AUTO(fw_github_free)
    fw_github *github = fw_github_new(&(fw_github_options){.repository = argv[1]}, &err);
    FW_AUTO(fw_publisher_free)
    fw_publisher *publisher =
        github ? fw_publisher_open(github, &(fw_publisher_options){.tag = argv[2]}, &err) : NULL;
    if (!publisher) {
        puts(err.message);
        return 1;
    }
    size_t count = (size_t)argc - 3;
    FW_AUTO_FREE task *tasks = fw_alloc(count * sizeof *tasks);
    for (size_t i = 0; i < count; i++) {
        tasks[i] = (task){.publisher = publisher, .path = argv[3 + i]};
        if (pthread_create(&tasks[i].thread, NULL, publish, &tasks[i]) != 0)
            abort();
    }
    for (size_t i = 0; i < count; i++)
        pthread_join(tasks[i].thread, NULL);
    return 0;
}
