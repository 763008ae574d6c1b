/* A task's way through a pod. Each step looks at the pod first and may be repeated, so a cut
 * connection costs nothing, and a pod that is gone is noticed at any point. */
#include "run.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "executor/lines.h"
#include "fawheel/base/units.h"
#include "files.h"

#define PATIENCE_SECONDS 120
#define PULL_PATIENCE_SECONDS 180
#define MOST_REFUSALS 4
#define LONGEST_PAUSE 3.0
#define LOG_PIECE 1048576

/* The exit code is read first, so that a code and a short piece mean that the log is complete. */
static const char poll_script[] =
    "cd " FW_POD_STATE "; touch beat $3; echo \"$(cat code 2>/dev/null)\"\n"
    "tail -c \"+$1\" log | head -c \"$2\"";

typedef enum {
    WAITING,
    SENDING,
    FOLLOWING,
    RESCUING,
    FETCHING,
    FINISHED,
} phase;

typedef struct {
    fw_cluster *cluster;
    const fw_pod_task *task;
    fw_execution_result *result;
    const char *job;
    const fw_cancel *cancel; /* The task's `salvage`, once it has been asked to stop. */

    phase phase;
    char *pod;
    double pending_until;
    double pull_failed_at;
    bool api_answers; /* The last look at the pod worked. */
    bool must_stop;
    bool build_ended; /* Its container has. */
    bool permanent;   /* Repeating the step cannot help. */
    uint64_t log_length;
    fw_lines lines;
} pod_run;

static void pod_run_clear(pod_run *self)
{
    free(self->pod);
    fw_lines_clear(&self->lines);
}

static const json_t *find_by(const json_t *list, const char *member, const char *value)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (fw_equal(fw_json_string(json_array_get(list, i), member), value))
            return json_array_get(list, i);
    return NULL;
}

static const json_t *container_state(const json_t *status, const char *name, const char *state)
{
    const json_t *container = find_by(json_object_get(status, "containerStatuses"), "name", name);
    return json_object_get(json_object_get(container, "state"), state);
}

static const char *or_else(const char *text, const char *fallback)
{
    return text ? text : fallback;
}

static bool give_up(pod_run *self, fw_failure_kind failure)
{
    self->permanent = true;
    self->result->failure = failure;
    return false;
}

static bool keep_waiting(pod_run *self, const json_t *status, fw_error *err)
{
    const json_t *waiting = container_state(status, "build", "waiting");
    const json_t *scheduling =
        find_by(json_object_get(status, "conditions"), "type", "PodScheduled");
    const char *reason = or_else(fw_json_string(waiting, "reason"), "waiting for a node");
    const char *detail = fw_json_string(waiting ? waiting : scheduling, "message");
    self->task->execution->on_stage(self->task->execution->context, "start", reason);
    bool backs_off = strstr(reason, "ImagePullBackOff");
    if (backs_off && self->pull_failed_at == 0)
        self->pull_failed_at = fw_now();
    if ((backs_off && fw_now() - self->pull_failed_at > PULL_PATIENCE_SECONDS) ||
        strstr(reason, "InvalidImage") || strstr(reason, "CreateContainerConfigError")) {
        fw_fail(err, FW_ERROR_FAILED, "the pod cannot start: %s", or_else(detail, reason));
        fw_error_hint(err, "set `image` to one that the cluster's nodes can pull");
        return give_up(self, FW_FAILURE_OWN);
    }
    /* A node that has taken the pod may need far longer for a large image. */
    double slack = fw_equal(fw_json_string(scheduling, "status"), "True") ? 3600 : 0;
    if (fw_now() < self->pending_until + slack)
        return true;
    fw_fail(err, FW_ERROR_FAILED, "the pod stayed pending for %s: %s",
            fw_duration_label((double)self->task->shape->pending_seconds + slack).text,
            status ? or_else(detail, reason) : "a quota or policy keeps the Job from making it");
    fw_error_hint(err, "ask for less with cpus, memory or disk in the engine's address, check its "
                       "node-selector and toleration, or raise `pending`");
    return give_up(self, FW_FAILURE_LOST);
}

static bool take_status(pod_run *self, const json_t *pod, fw_error *err)
{
    const json_t *metadata = json_object_get(pod, "metadata");
    const json_t *status = json_object_get(pod, "status");
    const json_t *ended = container_state(status, "build", "terminated");
    if ((self->pod && !pod) || json_object_get(metadata, "deletionTimestamp")) {
        fw_fail(err, FW_ERROR_FAILED, "the pod was deleted or evicted");
        return give_up(self, FW_FAILURE_INTERRUPTED);
    }
    if (fw_equal(fw_json_string(status, "phase"), "Failed") ||
        container_state(status, "files", "terminated")) {
        const char *cause =
            fw_json_string(container_state(status, "files", "terminated"), "message");
        fw_fail(err, FW_ERROR_FAILED, "the pod was ended: %s",
                or_else(fw_json_string(status, "message"), or_else(cause, "no cause is given")));
        return give_up(self, FW_FAILURE_INTERRUPTED);
    }
    if (pod && !self->pod)
        self->pod = fw_copy(fw_json_string(metadata, "name"));
    self->build_ended = ended != NULL;
    self->result->exit.oom_killed = fw_equal(fw_json_string(ended, "reason"), "OOMKilled");
    if (self->phase != WAITING)
        return true;
    if (!container_state(status, "files", "running") ||
        (!ended && !container_state(status, "build", "running")))
        return keep_waiting(self, status, err);
    self->result->image_id = fw_copy(fw_json_string(
        find_by(json_object_get(status, "containerStatuses"), "name", "build"), "imageID"));
    self->phase = SENDING;
    return true;
}

static bool look(pod_run *self, fw_error *err)
{
    FW_AUTO_FREE char *url =
        fw_format("%s?labelSelector=job-name%%3D%s", self->cluster->pods_url, self->job);
    FW_AUTO_JSON json_t *list =
        fw_kube_request(self->cluster, &(fw_kube_call){.url = url, .cancel = self->cancel}, err);
    self->api_answers = list != NULL;
    return list && take_status(self, json_array_get(json_object_get(list, "items"), 0), err);
}

static bool read_log(pod_run *self, fw_error *err)
{
    FW_AUTO_FREE char *start = fw_format("%" PRIu64, self->log_length + 1);
    FW_AUTO_FREE char *most = fw_format("%d", LOG_PIECE);
    const char *const arguments[] = {start, most, self->must_stop ? "stop" : "", NULL};
    FW_AUTO_TEXT fw_text output = {0};
    const fw_kube_command command = {self->pod,         poll_script, arguments,   NULL,
                                     fw_kube_keep_text, &output,     self->cancel};
    if (!fw_kube_exec(self->cluster, &command, err))
        return fw_error_wrap(err, "reading the pod's log");
    self->must_stop = false;
    const char *piece = strchr(fw_text_string(&output), '\n');
    if (!piece++)
        return fw_fail(err, FW_ERROR_UNREACHABLE, "the pod's log came cut short");
    size_t length = output.length - (size_t)(piece - output.data);
    fw_lines_feed(&self->lines, piece, length);
    self->log_length += length;
    bool has_code = *output.data != '\n';
    if (length == LOG_PIECE || (!has_code && !self->build_ended))
        return true;
    fw_lines_finish(&self->lines);
    self->result->exit.code = has_code ? (int)strtol(output.data, NULL, 10) : FW_EXIT_KILLED;
    bool killed = self->result->exit.code == FW_EXIT_KILLED;
    self->phase = killed && self->task->execution->rescue.count ? RESCUING : FETCHING;
    return true;
}

/* Under cgroup v2, running out of memory kills every process of the container. The pod's other
 * container and its volumes stay. */
static bool rescue(pod_run *self, fw_error *err)
{
    FW_AUTO_TEXT fw_text output = {0};
    if (!fw_kube_run_rescue(self->cluster, self->pod, self->task, &output, self->cancel, err))
        return false;
    fw_lines_feed(&self->lines, fw_text_string(&output), output.length);
    fw_lines_finish(&self->lines);
    self->phase = FETCHING;
    return true;
}

static bool step(pod_run *self, fw_error *err)
{
    if (!look(self, err))
        return false;
    if (self->phase == FOLLOWING)
        return read_log(self, err);
    if (self->phase == RESCUING)
        return rescue(self, err);
    if (self->phase == WAITING)
        return true;
    if (!(self->phase == SENDING ? fw_kube_send_tar : fw_kube_fetch_results)(
            self->cluster, self->pod, self->task, self->cancel, err))
        return false;
    self->phase++;
    return true;
}

/* Whether to go on after the token has fired, to save what the command has made. */
static bool begin_salvage(pod_run *self)
{
    const fw_cancel *salvage = self->task->execution->salvage;
    if (!salvage || fw_cancelled(salvage) || self->phase < FOLLOWING)
        return false;
    self->cancel = salvage;
    self->must_stop = true;
    return true;
}

static bool follow(pod_run *self, fw_error *err)
{
    double failing_since = 0;
    int refusals = 0;
    for (double pause = 0; self->phase != FINISHED;) {
        uint64_t before = self->log_length + self->phase;
        fw_error_clear(err);
        if (fw_sleep(pause, self->cancel, err) && step(self, err)) {
            failing_since = 0;
            refusals = 0;
        } else if (err->kind == FW_ERROR_CANCELLED) {
            if (!begin_salvage(self))
                return false;
        } else if (self->permanent ||
                   (err->kind == FW_ERROR_FAILED && ++refusals > MOST_REFUSALS)) {
            return false;
        } else if (failing_since == 0) {
            failing_since = fw_now();
        } else if (fw_now() - failing_since > PATIENCE_SECONDS) {
            /* If the API answers, it is only this pod's node that is gone. */
            return give_up(self, self->api_answers ? FW_FAILURE_INTERRUPTED : FW_FAILURE_OWN);
        }
        pause = self->log_length + self->phase != before ? 0.25 : fmin(pause + 0.25, LONGEST_PAUSE);
    }
    return true;
}

static bool create(fw_cluster *cluster, const json_t *job, const fw_cancel *cancel, fw_error *err)
{
    for (double start = fw_now();; fw_error_clear(err)) {
        /* With no token, or the Job could come into being after its deletion. */
        FW_AUTO_JSON json_t *created =
            fw_kube_request(cluster, &(fw_kube_call){"POST", cluster->jobs_url, .body = job}, err);
        /* The name is new, so only an earlier try can have taken it. */
        if (created || strstr(err->message, "already exists")) {
            fw_error_clear(err);
            return true;
        }
        /* A hint comes with a refused login, which waiting does not mend. */
        if (err->kind != FW_ERROR_UNREACHABLE || err->hint || fw_now() - start > PATIENCE_SECONDS ||
            !fw_sleep(LONGEST_PAUSE, cancel, err))
            return fw_error_wrap(err, "creating the Job");
    }
}

bool fw_cluster_run(fw_cluster *cluster, const fw_pod_task *task, fw_execution_result *result,
                    const fw_cancel *cancel, fw_error *err)
{
    FW_AUTO_JSON json_t *job = fw_kube_job(task);
    FW_AUTO(pod_run_clear)
    pod_run self = {
        .cluster = cluster,
        .task = task,
        .result = result,
        .job = fw_json_string(json_object_get(job, "metadata"), "name"),
        .cancel = cancel,
        .pending_until = fw_now() + (double)task->shape->pending_seconds,
        .lines = {.on_line = task->execution->on_line,
                  .context = task->execution->context,
                  .stream = FW_STREAM_OUT},
    };
    if (!self.job)
        return fw_fail(err, FW_ERROR_FAILED, "the image or a toleration is not valid text");
    bool ran =
        create(cluster, job, cancel, err) && follow(&self, err) && fw_cancel_check(cancel, err);
    /* If this fails, the pod ends by itself, and the Job goes with it. */
    FW_AUTO_ERROR fw_error ignored = {0};
    (void)!fw_kube_delete_job(cluster, self.job, NULL, &ignored);
    return ran;
}
