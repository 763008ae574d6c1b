#include "api.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "executor/owner.h"
#include "fawheel/base/units.h"
#include "fawheel/http/url.h"
#include "fawheel/http/websocket.h"

#define CALL_SECONDS 60
#define EXEC_SECONDS 600 /* A script may pack gigabytes before it says anything. */
#define LARGEST_ANSWER (64 * FW_MIB)

/* The first byte of each message of pods/exec. */
enum {
    CHANNEL_INPUT,
    CHANNEL_OUTPUT,
    CHANNEL_ERRORS,
    CHANNEL_STATUS
};

static bool explain(int status, const char *message, fw_error *err)
{
    bool no_permission = status == 403 && strstr(message, " cannot ");
    bool may_pass = status >= 500 || status == 429;
    fw_fail(err,
            status == 401 || no_permission || may_pass ? FW_ERROR_UNREACHABLE : FW_ERROR_FAILED,
            "the cluster answers: %s", message);
    if (no_permission)
        fw_error_hint(err, "bind the Role in docker/kubernetes-role.yaml to this user");
    if (status == 401)
        fw_error_hint(err, "log in again, until `kubectl get pods` works");
    return false;
}

static json_t *exchange(fw_cluster *cluster, const fw_kube_call *call, int *status, fw_error *err)
{
    FW_AUTO(fw_kube_credentials_clear) fw_kube_credentials credentials = {0};
    if (!fw_kube_credentials_make(&cluster->login, *status == 401, &credentials, call->cancel, err))
        return NULL;
    FW_AUTO_FREE char *body = call->body ? json_dumps(call->body, JSON_COMPACT) : NULL;
    const char *const headers[] = {"Content-Type: application/json", credentials.authorization,
                                   NULL};
    const fw_http_request request = {
        .method = call->method,
        .url = call->url,
        .headers = headers,
        .transport = credentials.transport,
        .body = body,
        .body_size = body ? (int64_t)strlen(body) : 0,
        .idle_seconds = CALL_SECONDS,
        .cancel = call->cancel,
    };
    FW_AUTO(fw_http_close) fw_http_response *response = fw_http_open(&request, err);
    FW_AUTO_TEXT fw_text text = {0};
    if (!response || !fw_http_read_all(response, LARGEST_ANSWER, &text, err))
        return NULL;
    *status = fw_http_status(response);
    if (*status == 404 && call->may_be_absent)
        return json_object();
    FW_AUTO_JSON json_t *answer = json_loads(fw_text_string(&text), 0, NULL);
    if (answer && *status / 100 == 2)
        return FW_STEAL(answer);
    FW_AUTO_FREE char *bare = fw_format("status %d", *status);
    explain(*status, fw_json_string(answer, "message") ? fw_json_string(answer, "message") : bare,
            err);
    return NULL;
}

json_t *fw_kube_request(fw_cluster *cluster, const fw_kube_call *call, fw_error *err)
{
    int status = 0;
    json_t *answer = exchange(cluster, call, &status, err);
    if (answer || status != 401)
        return answer;
    fw_error_clear(err);
    return exchange(cluster, call, &status, err);
}

static char *exec_url(const fw_cluster *cluster, const fw_kube_command *command)
{
    fw_text url = {0};
    fw_text_printf(&url, "%s/%s/exec?stdout=1&stderr=1&stdin=%d", cluster->pods_url, command->pod,
                   command->input != NULL);
    fw_url_add_query(&url, "container", "files");
    const char *const start[] = {"sh", "-ec", command->script, "sh"};
    for (size_t i = 0; i < FW_COUNT(start); i++)
        fw_url_add_query(&url, "command", start[i]);
    for (const char *const *word = command->arguments; *word; word++)
        fw_url_add_query(&url, "command", *word);
    return fw_text_take(&url);
}

static bool send_file(fw_websocket *socket, int fd, fw_error *err)
{
    char message[1 + 32768] = {CHANNEL_INPUT};
    for (off_t offset = 0;;) {
        ssize_t got = TEMP_FAILURE_RETRY(pread(fd, message + 1, sizeof message - 1, offset));
        if (got <= 0)
            return got == 0 || fw_fail_errno(err, "reading the file to send");
        if (!fw_websocket_send(socket, message, 1 + (size_t)got, err))
            return false;
        offset += got;
    }
}

static bool read_to_status(fw_websocket *socket, const fw_kube_command *command, fw_error *err)
{
    FW_AUTO_TEXT fw_text message = {0};
    FW_AUTO_TEXT fw_text complaints = {0};
    int more;
    while ((more = fw_websocket_receive(socket, &message, err)) > 0) {
        int channel = message.length > 1 ? message.data[0] : -1;
        if (channel == CHANNEL_OUTPUT &&
            !command->on_output(command->context, message.data + 1, message.length - 1, err))
            return false;
        if (channel == CHANNEL_ERRORS && complaints.length < 400)
            fw_text_add_n(&complaints, message.data + 1, message.length - 1);
        if (channel != CHANNEL_STATUS)
            continue;
        FW_AUTO_JSON json_t *status = json_loads(message.data + 1, 0, NULL);
        const char *cause = complaints.length ? complaints.data : fw_json_string(status, "message");
        return fw_equal(fw_json_string(status, "status"), "Success") ||
               fw_fail(err, FW_ERROR_FAILED, "%.*s", cause ? (int)strcspn(cause, "\n") : 0,
                       cause ? cause : "");
    }
    return more == 0 && fw_fail(err, FW_ERROR_UNREACHABLE, "the stream ended without a status");
}

bool fw_kube_exec(fw_cluster *cluster, const fw_kube_command *command, fw_error *err)
{
    FW_AUTO_FREE char *url = exec_url(cluster, command);
    FW_AUTO(fw_kube_credentials_clear) fw_kube_credentials credentials = {0};
    if (!fw_kube_credentials_make(&cluster->login, false, &credentials, command->cancel, err))
        return false;
    const char *const headers[] = {"Sec-WebSocket-Protocol: v4.channel.k8s.io",
                                   credentials.authorization, NULL};
    const fw_http_request request = {.url = url,
                                     .headers = headers,
                                     .transport = credentials.transport,
                                     .idle_seconds = EXEC_SECONDS,
                                     .cancel = command->cancel};
    int status = 0;
    FW_AUTO(fw_websocket_close) fw_websocket *socket = fw_websocket_open(&request, &status, err);
    if (!socket)
        return status && explain(status, err->message, err);
    return (!command->input || send_file(socket, *command->input, err)) &&
           read_to_status(socket, command, err);
}

bool fw_kube_delete_job(fw_cluster *cluster, const char *name, const fw_cancel *cancel,
                        fw_error *err)
{
    /* Without the policy, the pod would stay. */
    FW_AUTO_FREE char *url =
        fw_format("%s/%s?propagationPolicy=Background", cluster->jobs_url, name);
    FW_AUTO_JSON json_t *answer =
        fw_kube_request(cluster, &(fw_kube_call){"DELETE", url, NULL, true, cancel}, err);
    return answer || fw_error_wrap(err, "deleting the Job %s", name);
}

static json_t *list_own_jobs(fw_cluster *cluster, const fw_cancel *cancel, fw_error *err)
{
    FW_AUTO_FREE char *url = fw_format("%s?labelSelector=" FW_OWNER_LABEL, cluster->jobs_url);
    return fw_kube_request(cluster, &(fw_kube_call){.url = url, .cancel = cancel}, err);
}

bool fw_cluster_remove_orphans(fw_cluster *cluster, int *removed, const fw_cancel *cancel,
                               fw_error *err)
{
    FW_AUTO_JSON json_t *jobs = list_own_jobs(cluster, cancel, err);
    FW_AUTO_JSON json_t *self = fw_owner_labels();
    *removed = 0;
    FW_EACH_ITEM (job, json_object_get(jobs, "items")) {
        const json_t *metadata = json_object_get(job, "metadata");
        FW_AUTO_JSON json_t *entry =
            json_pack("{sO?}", "Labels", json_object_get(metadata, "annotations"));
        if (!fw_json_string(metadata, "name") || !fw_owner_is_dead(entry, self))
            continue;
        if (!fw_kube_delete_job(cluster, fw_json_string(metadata, "name"), cancel, err))
            return false;
        ++*removed;
    }
    return jobs != NULL;
}

fw_cluster *fw_cluster_connect(const char *address, const fw_cancel *cancel, fw_error *err)
{
    /* A context's name may have slashes, as on EKS. */
    FW_AUTO_FREE char *context = fw_copy(address + strlen(FW_CLUSTER_SCHEME));
    char *slash = strrchr(context, '/');
    if (slash)
        *slash = '\0';
    FW_AUTO(fw_cluster_free) fw_cluster *cluster = fw_alloc(sizeof *cluster);
    FW_AUTO_JSON json_t *jobs = NULL;
    if (fw_kube_login_load(&cluster->login, context, slash ? slash + 1 : "", cancel, err)) {
        const char *server = cluster->login.server;
        FW_AUTO_FREE char *namespace = fw_url_escape(cluster->login.namespace);
        cluster->jobs_url = fw_format("%s/apis/batch/v1/namespaces/%s/jobs", server, namespace);
        cluster->pods_url = fw_format("%s/api/v1/namespaces/%s/pods", server, namespace);
        jobs = list_own_jobs(cluster, cancel, err);
    }
    if (jobs)
        return FW_STEAL(cluster);
    fw_error_wrap(err, "cannot use %s", address);
    return NULL;
}

void fw_cluster_free(fw_cluster **cluster)
{
    if (!*cluster)
        return;
    fw_kube_login_clear(&(*cluster)->login);
    free((*cluster)->jobs_url);
    free((*cluster)->pods_url);
    free(FW_STEAL(*cluster));
}
