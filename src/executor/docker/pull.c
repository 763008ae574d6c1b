#include <stdlib.h>
#include <string.h>

#include "api.h"
#include "executor/platform.h"
#include "executor/registry/login.h"
#include "executor/registry/reference.h"
#include "fawheel/http/url.h"
#include "image.h"

typedef struct {
    const fw_pull_spec *spec;
    json_t *downloaded; /* Both are objects of bytes, by layer. */
    json_t *sizes;
} pull;

static int64_t sum_of(const json_t *by_layer)
{
    int64_t sum = 0;
    FW_EACH_MEMBER (layer, bytes, by_layer)
        sum += json_integer_value(bytes);
    return sum;
}

static void on_message(void *context, const json_t *message)
{
    pull *self = context;
    const char *id = fw_json_string(message, "id");
    const char *status = fw_json_string(message, "status");
    if (!id || !status || fw_starts_with(status, "Pulling from"))
        return;

    if (fw_equal(status, "Downloading")) {
        const json_t *detail = json_object_get(message, "progressDetail");
        int64_t total = fw_json_integer(detail, "total");
        int64_t done = fw_json_integer(detail, "current");
        json_object_set_new(self->downloaded, id, json_integer(done));
        json_object_set_new(self->sizes, id, json_integer(total > done ? total : done));
    } else if (fw_ends_with(status, " complete") || fw_equal(status, "Already exists")) {
        json_object_set_new(self->downloaded, id, json_integer(fw_json_integer(self->sizes, id)));
    }
    self->spec->on_progress(self->spec->context, sum_of(self->downloaded), sum_of(self->sizes));
}

static bool request_pull(fw_engine *engine, const fw_pull_spec *spec, const fw_reference *reference,
                         const char *login, const fw_cancel *cancel, fw_error *err)
{
    FW_AUTO_FREE char *platform = fw_platform_for_docker(spec->platform);
    FW_AUTO_TEXT fw_text path = {0};
    fw_text_add(&path, "/images/create");
    fw_url_add_query(&path, "fromImage", reference->repository);
    fw_url_add_query(&path, "tag", reference->version); /* With none, every tag is pulled. */
    fw_url_add_query(&path, "platform", platform);
    fw_api_request call = {.method = "POST",
                           .path = path.data,
                           .header = login,
                           .idle_seconds = FW_IDLE_DISK_WORK,
                           .cancel = cancel};
    FW_AUTO_JSON json_t *downloaded = json_object();
    FW_AUTO_JSON json_t *sizes = json_object();
    return fw_api_stream(engine, &call, on_message, &(pull){spec, downloaded, sizes}, err);
}

static bool mentions_any(const char *message, const char *const *words)
{
    for (; *words; words++)
        if (strcasestr(message, *words))
            return true;
    return false;
}

/* Engines report every kind of failure with status 500, so only the words tell them apart. */
static void add_hint(const char *registry, const fw_error *login_problem, fw_error *err)
{
    static const char *const refused[] = {"unauthorized", "denied", "credentials", "authoriz",
                                          NULL};
    static const char *const missing[] = {"manifest unknown", "not found", "no matching", NULL};
    static const char *const limited[] = {"toomanyrequests", "rate limit", NULL};
    bool needs_login = mentions_any(err->message, refused) || mentions_any(err->message, limited);
    if (strcasestr(err->message, "no space left"))
        fw_error_hint(err, "the engine's disk cannot hold this image; free some with `docker image "
                           "prune --all` or `fawheel cache prune`, or choose a smaller `image`");
    else if (needs_login && login_problem->kind)
        fw_error_hint(err, "the login for %s could not be read (%s); mend that, or log in again",
                      registry, login_problem->message);
    else if (needs_login)
        fw_error_hint(err, "check the image's name, and run `docker login %s`", registry);
    else if (mentions_any(err->message, missing))
        fw_error_hint(err, "check the image's name and tag, or choose another image");
    else
        fw_error_hint(err,
                      "check that the engine's machine reaches %s and try again, or bring the "
                      "image with `docker load`",
                      registry);
}

bool fw_image_pull(fw_engine *engine, const fw_pull_spec *spec, const fw_cancel *cancel,
                   fw_error *err)
{
    FW_AUTO(fw_reference_clear) fw_reference reference = {0};
    if (!fw_reference_parse(spec->reference, &reference, err))
        return false;

    /* A broken credential helper must not stand in the way of a public image. */
    FW_AUTO_FREE char *login = NULL;
    FW_AUTO_ERROR fw_error login_problem = {0};
    if (!fw_login_header(engine->config, reference.registry, &login, cancel, &login_problem) &&
        !fw_cancel_check(cancel, err))
        return false;

    if (request_pull(engine, spec, &reference, login, cancel, err)) {
        const char *platform = spec->platform ? spec->platform : engine->info.platform;
        if (fw_image_check(engine, spec->reference, platform, cancel, err))
            return true;
    } else if (err->kind == FW_ERROR_FAILED && !err->hint) {
        add_hint(reference.registry, &login_problem, err);
    }
    return fw_error_wrap(err, "pulling %s", spec->reference);
}
