/* The end of a log stream proves nothing: the engine may have restarted, or a proxy given up.
 * So only inspecting decides that a container has exited, and the log is then read once more. */
#include <math.h>

#include "api.h"
#include "container.h"
#include "fawheel/base/units.h"
#include "frames.h"

#define SHORTEST_PAUSE 0.02
#define LONGEST_PAUSE 2.0
#define STEADY_SECONDS 10 /* A stream that lasted this long was a working one, even if silent. */
#define SILENCE_IN_PATIENCES 2.5

typedef struct {
    const fw_engine *engine;
    const char *id;
    const fw_cancel *cancel;
    fw_frames *frames;
    fw_exit exit;
    bool exited;
    bool permanent; /* Trying again cannot mend the last failure. */
    bool advanced;  /* The last round got new output, or held a steady stream. */
} follower;

static bool inspect(follower *self, fw_error *err)
{
    FW_AUTO_FREE char *path = fw_format("/containers/%s/json", self->id);
    fw_api_request call = {.path = path,
                           .idle_seconds = (int)ceil(self->engine->patience_seconds),
                           .may_be_absent = true,
                           .cancel = self->cancel};
    FW_AUTO_JSON json_t *container = NULL;
    if (!fw_api_call(self->engine, &call, &container, err))
        return false;

    const json_t *state = json_object_get(container, "State");
    const char *status = fw_json_string(state, "Status");
    self->permanent = !status || fw_equal(status, "removing") || fw_equal(status, "created");
    if (self->permanent)
        return fw_fail(err, FW_ERROR_FAILED, "the container %s",
                       fw_equal(status, "created") ? "was never started" : "has been removed");
    self->exited =
        fw_equal(status, "exited") || fw_equal(status, "stopped") || fw_equal(status, "dead");
    self->exit.code = (int)fw_json_integer(state, "ExitCode");
    self->exit.oom_killed = fw_json_flag(state, "OOMKilled");
    return true;
}

/* Always from the start: `since` has a timestamp's resolution, and would lose or repeat lines. */
static bool read_log(follower *self, fw_error *err)
{
    FW_AUTO_FREE char *path =
        fw_format("/containers/%s/logs?stdout=1&stderr=1&follow=%d", self->id, !self->exited);
    fw_api_request call = {.path = path,
                           .idle_seconds =
                               (int)ceil(SILENCE_IN_PATIENCES * self->engine->patience_seconds),
                           .cancel = self->cancel};
    FW_AUTO_API_REPLY fw_api_reply reply = {0};
    if (!fw_api_open(self->engine, &call, &reply, err)) {
        self->permanent = (reply.status >= 400 && reply.status < 500) || reply.status == 501;
        return false;
    }
    fw_frames_rewind(self->frames);
    char buffer[65536];
    for (ssize_t got = 1; got > 0;) {
        got = fw_http_read(reply.response, buffer, sizeof buffer, err);
        if (got < 0 || !fw_frames_feed(self->frames, buffer, (size_t)got, err))
            return false;
    }
    return fw_frames_complete(self->frames) ||
           fw_fail(err, FW_ERROR_UNREACHABLE, "the log ends in the middle of a frame");
}

static uint64_t bytes_taken(const follower *self)
{
    return self->frames->out.taken + self->frames->err.taken;
}

static bool follow_once(follower *self, fw_error *err)
{
    self->advanced = false;
    if (!inspect(self, err))
        return false;
    uint64_t before = bytes_taken(self);
    double start = fw_now();
    bool ended_well = read_log(self, err);
    self->advanced =
        bytes_taken(self) > before || (!self->exited && fw_now() - start > STEADY_SECONDS);
    return ended_well;
}

bool fw_container_follow(fw_engine *engine, const char *id, fw_line_function *on_line,
                         void *context, fw_exit *exit, const fw_cancel *cancel, fw_error *err)
{
    FW_AUTO(fw_frames_clear) fw_frames frames = fw_frames_make(on_line, context);
    follower self = {engine, id, cancel, .frames = &frames};
    double last_success = fw_now();
    double pause = 0;
    while (fw_sleep(pause, cancel, err)) {
        FW_AUTO_ERROR fw_error trouble = {0};
        bool ended_well = follow_once(&self, &trouble);
        if (ended_well && self.exited) {
            fw_frames_finish(&frames);
            *exit = self.exit;
            return true;
        }
        if (ended_well || self.advanced)
            last_success = fw_now();
        if (self.permanent || trouble.kind == FW_ERROR_CANCELLED)
            return fw_error_copy(err, &trouble);
        if (fw_now() - last_success > engine->patience_seconds) {
            fw_error_copy(err, &trouble);
            return fw_error_wrap(err, "gave up following the container after %s",
                                 fw_duration_label(engine->patience_seconds).text);
        }
        pause = self.advanced ? SHORTEST_PAUSE : fmin(2 * pause + SHORTEST_PAUSE, LONGEST_PAUSE);
    }
    return false;
}
