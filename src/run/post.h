/* A site during a run: its images, and which kernels its cache is known to hold.
 * Setting up is for one thread; the rest is for any. */
#ifndef FAWHEEL_RUN_POST_H
#define FAWHEEL_RUN_POST_H

#include <pthread.h>

#include "fawheel/run/depot.h"
#include "supplies.h"

typedef struct {
    const fw_site *site;
    const fw_run_options *options;
    fw_depot *depot; /* NULL if no pack moves in this run. */
    fw_supplies supplies;
    fw_error loss; /* Why it, or a part of it, takes no more work. */

    pthread_mutex_t lock;
    json_t *has; /* The entries in its cache, as keys. */
} fw_post;

void fw_post_open(fw_post *post, const fw_site *site, const fw_run_options *options,
                  fw_depot *depot);
void fw_post_close(fw_post *post);

/* Clears away what killed runs left. */
FW_MUST_USE bool fw_post_tidy(fw_post *post, fw_error *err);

/* Appends the paths of the group's packs that a container here needs. Returns what the cache holds
 * once it has them, for fw_post_receive(). */
FW_MUST_USE json_t *fw_post_dispatch(fw_post *post, const char *forecast, fw_strings *packs);
/* Takes the packs that a driver wrote to `folder`. `has` is NULL if the driver failed. */
void fw_post_receive(fw_post *post, const char *forecast, const char *folder, json_t *has);

/* After the cache has evicted something. */
void fw_post_forget(fw_post *post);

/* Brings the depot whatever else an engine's cache has of these groups. */
void fw_post_gather(fw_post *post, const fw_strings *forecasts, const fw_image *image);

#endif
