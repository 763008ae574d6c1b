/* An executor during a run: its images, and which kernels its cache is known to hold.
 * Setting up is for one thread; the rest is for any. */
#ifndef FAWHEEL_RUN_POST_H
#define FAWHEEL_RUN_POST_H

#include <pthread.h>

#include "fawheel/cache/packs.h"
#include "fetched.h"

typedef struct {
    const fw_executor *executor;
    const fw_run_options *options;
    fw_packs *depot; /* NULL if no pack moves in this run. */
    fw_fetched fetched;
    fw_error loss; /* Why it, or a part of it, takes no more work. */

    pthread_mutex_t lock;
    json_t *has;      /* The entries in its cache, as keys. */
    int evictions;    /* How often `has` was forgotten. */
    json_t *halvings; /* By kernel group, how often its pods' budget has been halved. */
} fw_post;

/* The kernels that go with one container. */
typedef struct {
    const char *kernel_group;
    fw_strings packs; /* The paths of those that it needs. */
    json_t *has;      /* What the cache holds once it has them, */
    int evictions;    /* unless the post's count has moved on. */
    int halvings;
} fw_dispatch;

void fw_post_open(fw_post *post, const fw_executor *executor, const fw_run_options *options,
                  fw_packs *depot);
void fw_post_close(fw_post *post);

/* Clears away what killed runs left. */
FW_MUST_USE bool fw_post_tidy(fw_post *post, fw_error *err);

/* Borrows `kernel_group`. */
FW_MUST_USE fw_dispatch fw_post_dispatch(fw_post *post, const char *kernel_group);
void fw_dispatch_clear(fw_dispatch *dispatch);
/* After this container was killed for memory: later ones of its group get half its budget. */
void fw_post_halve(fw_post *post, const fw_dispatch *dispatch);
/* Takes the packs that the container's driver wrote to `folder`. `in_doubt` says that it evicted
 * something, or failed and so may have: then nothing counts as being in the cache any more. */
void fw_post_receive(fw_post *post, fw_dispatch *dispatch, const char *folder, bool in_doubt);

/* Brings the pack folder whatever else an engine's cache has of these groups. */
void fw_post_gather(fw_post *post, const fw_strings *kernel_groups, const fw_image *image);

#endif
