/* Images on an engine. A `platform` is named as in a wheel ("linux_aarch64"); NULL means the
 * engine's own. */
#pragma once

#include "engine.h"
#include "fawheel/executor/executor.h"

/* Fills the zeroed `image`. An absent image is no error. */
FW_MUST_USE bool fw_image_inspect(fw_engine *engine, const char *reference, fw_image *image,
                                  const fw_cancel *cancel, fw_error *err);
/* Gives the image `id` this name too, unless the engine has an image of that name. */
FW_MUST_USE bool fw_image_offer_name(fw_engine *engine, const char *id, const char *name,
                                     const fw_cancel *cancel, fw_error *err);

typedef struct {
    const char *reference; /* With no tag or digest, "latest". */
    const char *platform;
    /* The total grows as downloads begin, since only then is a size known. */
    void (*on_progress)(void *context, int64_t bytes_done, int64_t bytes_total);
    void *context;
} fw_pull_spec;

/* Uses the login that `docker login` stored for the registry. An image for another platform than
 * the one asked for is an error. */
FW_MUST_USE bool fw_image_pull(fw_engine *engine, const fw_pull_spec *spec, const fw_cancel *cancel,
                               fw_error *err);

typedef struct {
    const char *dockerfile; /* Its text, for the classic builder. There is no other context. */
    const char *tag;
    const char *platform;
    const char *network;       /* NULL: the engine's default. */
    fw_strings arguments;      /* "NAME=value" */
    fw_line_function *on_line; /* May be NULL. */
    void *context;
} fw_build_spec;

/* The engine pulls a missing base image without a login, so pull a private one first. */
FW_MUST_USE bool fw_image_build(fw_engine *engine, const fw_build_spec *spec,
                                const fw_cancel *cancel, fw_error *err);

/* Fails unless the engine has the image, and for `platform` if that is not NULL. Engines pull and
 * run an image for the wrong platform without a word. */
FW_MUST_USE bool fw_image_check(fw_engine *engine, const char *reference, const char *platform,
                                const fw_cancel *cancel, fw_error *err);

/* Like fw_executor_prepare(). `network` is for a build, and may be NULL. */
FW_MUST_USE bool fw_image_prepare(fw_engine *engine, const char *network, fw_image_request request,
                                  fw_image *image, fw_progress *progress, const fw_cancel *cancel,
                                  fw_error *err);
