#include "login.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fawheel/base/base64.h"
#include "fawheel/base/files.h"
#include "fawheel/base/process.h"
#include "fawheel/base/units.h"

#define ACCOUNT_FOLDER "/var/run/secrets/kubernetes.io/serviceaccount"
#define PROGRAM_SECONDS 120

static char *read_word(const char *path, fw_error *err)
{
    FW_AUTO_TEXT fw_text text = {0};
    if (!fw_file_read(path, FW_MIB, &text, err))
        return NULL;
    return fw_copy_n(text.data, strcspn(text.data, " \r\n"));
}

static json_t *ask_for_json(fw_strings *words, const fw_strings *variables, const fw_cancel *cancel,
                            fw_error *err)
{
    fw_strings_take(words, NULL);
    const fw_question question = {(const char *const *)words->items, NULL, PROGRAM_SECONDS, cancel,
                                  .variables = variables};
    FW_AUTO_TEXT fw_text output = {0};
    bool succeeded = false;
    if (!fw_process_ask(&question, &output, &succeeded, err))
        return NULL;
    json_t *answer = succeeded ? json_loads(fw_text_string(&output), 0, NULL) : NULL;
    if (!answer)
        fw_fail(err, FW_ERROR_FAILED, "it failed");
    return answer;
}

static json_t *first_of(const json_t *config, const char *list, const char *member)
{
    return json_object_get(json_array_get(json_object_get(config, list), 0), member);
}

/* kubectl reads the YAML, merges the files and inlines what they point to. */
static bool load_kubeconfig(fw_kube_login *login, const char *context, const fw_cancel *cancel,
                            fw_error *err)
{
    FW_AUTO_STRINGS fw_strings words = {0};
    fw_strings_split(&words, "kubectl config view --minify --flatten --raw --output=json", " ");
    if (*context)
        fw_strings_take(&words, fw_format("--context=%s", context));
    FW_AUTO_JSON json_t *config = ask_for_json(&words, NULL, cancel, err);
    if (!config) {
        err->kind = err->kind == FW_ERROR_FAILED ? FW_ERROR_UNREACHABLE : err->kind;
        fw_error_hint(err,
                      "fawheel reads the kubeconfig through kubectl; check that it is on PATH, "
                      "and that `kubectl config get-contexts` lists the context");
        return fw_error_wrap(err, "kubectl config view");
    }
    login->cluster = json_incref(first_of(config, "clusters", "cluster"));
    login->user = json_incref(first_of(config, "users", "user"));
    login->namespace =
        fw_copy(fw_json_string(first_of(config, "contexts", "context"), "namespace"));
    return true;
}

static bool load_service_account(fw_kube_login *login, fw_error *err)
{
    const char *host = fw_getenv("KUBERNETES_SERVICE_HOST");
    const char *port = fw_getenv("KUBERNETES_SERVICE_PORT");
    FW_AUTO_FREE char *server = fw_format(strchr(host, ':') ? "https://[%s]:%s" : "https://%s:%s",
                                          host, port ? port : "443");
    login->cluster =
        json_pack("{ssss}", "server", server, "certificate-authority", ACCOUNT_FOLDER "/ca.crt");
    login->user = json_pack("{ss}", "tokenFile", ACCOUNT_FOLDER "/token");
    login->namespace = read_word(ACCOUNT_FOLDER "/namespace", err);
    return login->namespace != NULL;
}

static bool has_kubeconfig(void)
{
    FW_AUTO_FREE char *usual =
        fw_format("%s/.kube/config", fw_getenv("HOME") ? fw_getenv("HOME") : "");
    return fw_getenv("KUBECONFIG") || fw_is_file(usual);
}

static bool check_cluster(const json_t *cluster, fw_error *err)
{
    static const char *const unsupported[] = {"proxy-url", "tls-server-name"};
    const char *server = fw_json_string(cluster, "server");
    if (!server || (!fw_starts_with(server, "https://") && !fw_starts_with(server, "http://")))
        return fw_fail(err, FW_ERROR_USAGE, "the context names no http or https server");
    for (size_t i = 0; i < FW_COUNT(unsupported); i++) {
        if (fw_json_string(cluster, unsupported[i])) {
            fw_fail(err, FW_ERROR_USAGE, "the kubeconfig's %s is not supported", unsupported[i]);
            return fw_error_hint(err, "run `kubectl proxy --reject-paths='^$'`, and use a context "
                                      "whose server is that proxy");
        }
    }
    return true;
}

bool fw_kube_login_load(fw_kube_login *login, const char *context, const char *namespace,
                        const fw_cancel *cancel, fw_error *err)
{
    pthread_mutex_init(&login->lock, NULL);
    bool in_pod = !*context && fw_getenv("KUBERNETES_SERVICE_HOST") && !has_kubeconfig();
    if (!(in_pod ? load_service_account(login, err)
                 : load_kubeconfig(login, context, cancel, err)) ||
        !check_cluster(login->cluster, err))
        return false;
    const char *server = fw_json_string(login->cluster, "server");
    login->server = fw_copy_n(server, strlen(server) - fw_ends_with(server, "/"));
    if (*namespace || !login->namespace) {
        free(login->namespace);
        login->namespace = fw_copy(*namespace ? namespace : "default");
    }
    return true;
}

void fw_kube_login_clear(fw_kube_login *login)
{
    free(login->server);
    free(login->namespace);
    json_decref(login->cluster);
    json_decref(login->user);
    json_decref(login->issued);
    pthread_mutex_destroy(&login->lock);
}

static json_t *run_plugin(const fw_kube_login *login, const fw_cancel *cancel, fw_error *err)
{
    const json_t *plugin = json_object_get(login->user, "exec");
    const char *command = fw_json_string(plugin, "command");
    FW_AUTO_JSON json_t *request =
        json_pack("{ss?sss{sb}}", "apiVersion", fw_json_string(plugin, "apiVersion"), "kind",
                  "ExecCredential", "spec", "interactive", false);
    if (fw_json_flag(plugin, "provideClusterInfo"))
        json_object_set(json_object_get(request, "spec"), "cluster", login->cluster);
    FW_AUTO_FREE char *info = json_dumps(request, JSON_COMPACT);
    FW_AUTO_STRINGS fw_strings variables = {0};
    FW_AUTO_STRINGS fw_strings words = {0};
    fw_strings_take(&variables, fw_format("KUBERNETES_EXEC_INFO=%s", info));
    FW_EACH_ITEM (item, json_object_get(plugin, "env"))
        if (fw_json_string(item, "name") && fw_json_string(item, "value"))
            fw_strings_take(&variables, fw_format("%s=%s", fw_json_string(item, "name"),
                                                  fw_json_string(item, "value")));
    fw_strings_add(&words, command ? command : "");
    FW_EACH_ITEM (item, json_object_get(plugin, "args"))
        fw_strings_add(&words, json_is_string(item) ? json_string_value(item) : "");
    FW_AUTO_JSON json_t *answer = ask_for_json(&words, &variables, cancel, err);
    if (answer)
        return json_incref(json_object_get(answer, "status") ? json_object_get(answer, "status")
                                                             : answer);
    err->kind = err->kind == FW_ERROR_FAILED ? FW_ERROR_UNREACHABLE : err->kind;
    fw_error_hint(err, "log in again, until `kubectl get pods` works and asks no question");
    fw_error_wrap(err, "the credential plugin %s", words.items[0]);
    return NULL;
}

/* A path from which libcurl can read the text; NULL gives NULL. */
static const char *as_file(fw_kube_credentials *credentials, const char *text)
{
    if (!text)
        return NULL;
    int fd = memfd_create("credential", MFD_CLOEXEC);
    *FW_APPEND(credentials->files) = fd;
    bool written = fw_write_all(fd, text, strlen(text));
    fw_strings_take(&credentials->paths, fw_format("/proc/self/fd/%d", written ? fd : -1));
    return credentials->paths.items[credentials->paths.count - 1];
}

static const char *credential_file(fw_kube_credentials *credentials, const json_t *section,
                                   const char *name)
{
    FW_AUTO_FREE char *member = fw_format("%s-data", name);
    FW_AUTO_FREE char *text = fw_base64_decode(fw_json_string(section, member));
    return text ? as_file(credentials, text) : fw_json_string(section, name);
}

static bool fill_credentials(const fw_kube_login *login, fw_kube_credentials *credentials,
                             fw_error *err)
{
    fw_http_transport *transport = &credentials->transport;
    transport->skip_verification = fw_json_flag(login->cluster, "insecure-skip-tls-verify");
    transport->ca_file = credential_file(credentials, login->cluster, "certificate-authority");
    transport->certificate_file =
        as_file(credentials, fw_json_string(login->issued, "clientCertificateData"));
    transport->key_file = as_file(credentials, fw_json_string(login->issued, "clientKeyData"));
    if (!transport->certificate_file) {
        transport->certificate_file =
            credential_file(credentials, login->user, "client-certificate");
        transport->key_file = credential_file(credentials, login->user, "client-key");
    }
    /* Read each time, since a service account's token rotates. */
    const char *path = fw_json_string(login->user, "tokenFile");
    FW_AUTO_FREE char *stored = path ? read_word(path, err) : NULL;
    const char *token = fw_json_string(login->issued ? login->issued : login->user, "token");
    token = stored ? stored : token;
    if (token)
        credentials->authorization =
            fw_format("Authorization: Bearer %.*s", (int)strcspn(token, "\r\n"), token);
    return !path || stored;
}

bool fw_kube_credentials_make(fw_kube_login *login, bool renew, fw_kube_credentials *credentials,
                              const fw_cancel *cancel, fw_error *err)
{
    pthread_mutex_lock(&login->lock);
    bool has_plugin = json_is_object(json_object_get(login->user, "exec"));
    if (has_plugin && (renew || !login->issued)) {
        json_decref(login->issued);
        login->issued = run_plugin(login, cancel, err);
    }
    bool made = (!has_plugin || login->issued) && fill_credentials(login, credentials, err);
    pthread_mutex_unlock(&login->lock);
    return made;
}

void fw_kube_credentials_clear(fw_kube_credentials *credentials)
{
    FW_EACH (fd, credentials->files)
        fw_close_fd(fd);
    free(credentials->files.items);
    free(credentials->authorization);
    fw_strings_clear(&credentials->paths);
    *credentials = (fw_kube_credentials){0};
}
