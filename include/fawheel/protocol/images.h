/* Getting a builder image onto the engine. */
#ifndef FAWHEEL_PROTOCOL_IMAGES_H
#define FAWHEEL_PROTOCOL_IMAGES_H

#include "fawheel/executor/docker/image.h"
#include "fawheel/executor/executor.h"
#include "fawheel/plan/job.h"
#include "fawheel/term/progress.h"

typedef struct {
    const char *name;
    const char *base;     /* If set, a missing image is built on this one, and not pulled. */
    const char *platform; /* NULL: the engine's own. */
    const char *digest;   /* If set, what is pulled is this one, whatever its tag means now. */
} fw_image_wish;

/* Borrows from the job and the pins. */
fw_image_wish fw_images_wish(const fw_job *job, const json_t *pins);
/* What to ask an engine or a cluster for. The caller frees it. */
FW_MUST_USE char *fw_images_reference(fw_image_wish wish);

/* The job's platform as engines and images call it: "win_amd64" for "windows_x86_64". */
const char *fw_images_platform(const fw_job *job);

/* Fills the zeroed `image`, after pulling or building it if need be. An image for another
 * platform is an error. */
FW_MUST_USE bool fw_images_provide(const fw_executor *executor, fw_image_wish wish, fw_image *image,
                                   fw_progress *progress, const fw_cancel *cancel, fw_error *err);

#endif
