#include "job.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "executor/owner.h"

#define SECONDS_KEPT_AFTER_THE_END 60

/* Kubernetes expands $(NAME) in a command, hence the backquotes. */
#define PRELUDE \
    "mkdir -p " FW_POD_STATE "; cd " FW_POD_STATE "; touch beat log; trap 'exit 1' TERM\n" \
    "pause() { [ -n \"`find beat -mmin -10`\" ] || exit 1; sleep $1; }\n"

static const char files_script[] = PRELUDE "while :; do pause 1; done";

static const char build_script[] = PRELUDE
    "until [ -e go ]; do pause 0.1; done\n"
    "{ (cd /; exec \"$@\") 2>&1 & echo $! >pid; wait $!; echo $? >code.new; } |\n"
    "  { tee log; mv code.new code; } &\n"
    "until [ -e code ]; do pause 0.3; if [ -e stop ]; then rm stop; kill `cat pid`; fi; done";

static char *unique_name(const char *stem)
{
    uint32_t suffix = 0;
    if (getrandom(&suffix, sizeof suffix, 0) != sizeof suffix)
        abort();
    char *name = fw_format("fawheel-%.40s-%08" PRIx32, stem, suffix);
    for (char *c = name; *c; c++)
        *c = isalnum((unsigned char)*c) ? (char)tolower((unsigned char)*c) : '-';
    return name;
}

static json_t *amount(int64_t count)
{
    return json_sprintf("%" PRId64, count);
}

static json_t *build_resources(const fw_pod_task *task)
{
    const fw_pod_shape *shape = task->shape;
    json_t *limits = json_pack("{so}", "memory", amount(task->executor->size.memory));
    if (task->execution->runtime.gpu)
        json_object_set_new(
            limits, task->execution->runtime.gpu == FW_GPU_AMD ? "amd.com/gpu" : "nvidia.com/gpu",
            amount(1));
    return json_pack("{s{sososo}so}", "requests", "cpu", amount(task->executor->size.cpus),
                     "memory", amount(task->executor->size.memory), "ephemeral-storage",
                     amount(shape->disk), "limits", limits);
}

static json_t *container(const fw_pod_task *task, const char *name, const char *script,
                         json_t *resources)
{
    json_t *security = json_pack("{sb}", "allowPrivilegeEscalation", false);
    if (task->shape->user)
        json_object_update_new(security, json_pack("{sIsbs{s[s]}s{ss}}", "runAsUser",
                                                   (json_int_t)task->shape->user, "runAsNonRoot",
                                                   true, "capabilities", "drop", "ALL",
                                                   "seccompProfile", "type", "RuntimeDefault"));
    return json_pack("{ss ss ss s[ssss] s[{ssss}] so so s[{ssss}{ssss}]}", "name", name, "image",
                     task->execution->runtime.image, "imagePullPolicy", "IfNotPresent", "command",
                     "sh", "-c", script, "sh", "env", "name", "HOME", "value", "/tmp", "resources",
                     resources, "securityContext", security, "volumeMounts", "name", "tmp",
                     "mountPath", "/tmp", "name", "scratch", "mountPath",
                     task->executor->paths->cache);
}

static json_t *toleration(const char *text)
{
    const char *effect = strchrnul(text, ':');
    size_t key_length = strcspn(text, "=:");
    bool has_value = text[key_length] == '=';
    json_t *entry =
        json_pack("{ss%ss}", "key", text, key_length, "operator", has_value ? "Equal" : "Exists");
    if (has_value)
        json_object_set_new(
            entry, "value",
            json_stringn(text + key_length + 1, (size_t)(effect - text) - key_length - 1));
    if (*effect)
        json_object_set_new(entry, "effect", fw_json_text(effect + 1));
    return entry;
}

static json_t *pod(const fw_pod_task *task)
{
    const fw_pod_shape *shape = task->shape;
    json_t *nodes =
        json_pack("{ssss}", "kubernetes.io/os", "linux", "kubernetes.io/arch",
                  fw_ends_with(task->executor->platform, "aarch64") ? "arm64" : "amd64");
    json_object_update_new(nodes, fw_json_from_pairs(&shape->node_selectors));
    json_t *tolerations = json_array();
    FW_EACH (text, shape->tolerations)
        json_array_append_new(tolerations, toleration(*text));
    json_t *build = container(task, "build", build_script, build_resources(task));
    FW_AUTO_STRINGS fw_strings words = {0};
    FW_EACH (word, task->execution->command)
        fw_strings_take(&words, fw_replace(*word, "$", "$$")); /* Which it reads as one $. */
    json_object_set_new(build, "args", fw_json_strings(&words));
    json_t *files = container(task, "files", files_script,
                              json_pack("{s{ssss}s{ss}}", "requests", "cpu", "10m", "memory",
                                        "64Mi", "limits", "memory", "512Mi"));
    return json_pack("{ss sb sb si so so s[oo] s[{sss{}}{sss{}}]}", "restartPolicy", "Never",
                     "automountServiceAccountToken", false, "enableServiceLinks", false,
                     "terminationGracePeriodSeconds", 2, "nodeSelector", nodes, "tolerations",
                     tolerations, "containers", build, files, "volumes", "name", "tmp", "emptyDir",
                     "name", "scratch", "emptyDir");
}

json_t *fw_kube_job(const fw_pod_task *task)
{
    FW_AUTO_FREE char *name = unique_name(task->execution->runtime.name);
    FW_AUTO_JSON json_t *owner = fw_owner_labels();
    FW_AUTO_JSON json_t *labels =
        json_pack("{sO}", FW_OWNER_LABEL, json_object_get(owner, FW_OWNER_LABEL));
    return json_pack("{ss ss s{sssOsO} s{si si s{s{sO}so}}}", "apiVersion", "batch/v1", "kind",
                     "Job", "metadata", "name", name, "labels", labels, "annotations", owner,
                     "spec", "backoffLimit", 0, "ttlSecondsAfterFinished",
                     SECONDS_KEPT_AFTER_THE_END, "template", "metadata", "labels", labels, "spec",
                     pod(task));
}
