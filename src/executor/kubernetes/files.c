#include "files.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fawheel/archive/tar.h"
#include "fawheel/base/files.h"
#include "fawheel/base/sha256.h"
#include "fawheel/base/units.h"

/* A long transfer keeps the pod alive too. */
#define WITH_HEARTBEAT \
    "mkdir -p " FW_POD_STATE "; cd " FW_POD_STATE "\n" \
    "while kill -0 $$; do touch beat; sleep 20; done </dev/null >/dev/null 2>&1 &\n"

#define DIGEST_LINE (sizeof(fw_digest) - 1 + sizeof "  -\n" - 1)

/* Input stops once a command closes its output, hence descriptor 3. */
static const char send_script[] = WITH_HEARTBEAT
    "exec 3>&1; head -c \"$1\" >in.tar\n"
    "[ \"$(sha256sum <in.tar)\" = \"$2  -\" ] || { echo it arrived damaged >&2; exit 1; }\n"
    "[ -e go ] || { mkdir -p \"$3\"; tar -xof in.tar -C \"$3\"; }; rm in.tar; touch go";

static const char fetch_script[] =
    WITH_HEARTBEAT "mkdir -p \"$1\"; tar -cf out.tar -C \"$1\" .; sha256sum <out.tar; cat out.tar";

/* However it ends, what it has written is worth fetching. */
static const char rescue_script[] = WITH_HEARTBEAT
    "cd /; \"$@\" 2>&1 || echo \"saving the killed command's work failed with exit code $?\"";

bool fw_kube_keep_text(void *context, const char *bytes, size_t length, fw_error *err)
{
    fw_text *text = context;
    fw_text_add_n(text, bytes, length);
    return text->length <= 16 * FW_MIB || fw_fail(err, FW_ERROR_FAILED, "the pod says too much");
}

bool fw_kube_send_tar(fw_cluster *cluster, const char *pod, const fw_pod_task *task,
                      const fw_cancel *cancel, fw_error *err)
{
    struct stat status;
    fw_digest digest;
    if (fstat(task->execution->tar_fd, &status) != 0)
        return fw_fail_errno(err, "cannot read the archive to send");
    if (!fw_sha256_fd(task->execution->tar_fd, &digest, cancel, err))
        return false;
    FW_AUTO_FREE char *size = fw_format("%" PRId64, (int64_t)status.st_size);
    const char *const arguments[] = {size, digest.hex, task->executor->paths->work, NULL};
    FW_AUTO_TEXT fw_text output = {0};
    const fw_kube_command command = {
        pod, send_script, arguments, &task->execution->tar_fd, fw_kube_keep_text, &output, cancel};
    return fw_kube_exec(cluster, &command, err) || fw_error_wrap(err, "copying into the pod");
}

bool fw_kube_run_rescue(fw_cluster *cluster, const char *pod, const fw_pod_task *task,
                        fw_text *output, const fw_cancel *cancel, fw_error *err)
{
    FW_AUTO_FREE const char **arguments =
        fw_alloc((task->execution->rescue.count + 1) * sizeof(char *));
    for (size_t i = 0; i < task->execution->rescue.count; i++)
        arguments[i] = task->execution->rescue.items[i];
    const fw_kube_command command = {pod,    rescue_script, arguments, NULL, fw_kube_keep_text,
                                     output, cancel};
    return fw_kube_exec(cluster, &command, err) || fw_error_wrap(err, "saving the pod's work");
}

typedef struct {
    fw_text digest_line;
    int fd;
} download;

static bool store(void *context, const char *bytes, size_t length, fw_error *err)
{
    download *self = context;
    size_t lacking = DIGEST_LINE - self->digest_line.length;
    size_t taken = lacking < length ? lacking : length;
    fw_text_add_n(&self->digest_line, bytes, taken);
    return fw_write_all(self->fd, bytes + taken, length - taken) ||
           fw_fail_errno(err, "cannot write a temporary file");
}

bool fw_kube_fetch_results(fw_cluster *cluster, const char *pod, const fw_pod_task *task,
                           const fw_cancel *cancel, fw_error *err)
{
    FW_AUTO(fw_close_fd) int fd = fw_scratch_file(err);
    download file = {.fd = fd};
    const char *const arguments[] = {task->executor->paths->out, NULL};
    const fw_kube_command command = {pod, fetch_script, arguments, NULL, store, &file, cancel};
    fw_digest digest;
    bool fetched = fd >= 0 && fw_kube_exec(cluster, &command, err) &&
                   fw_sha256_fd(fd, &digest, cancel, err) &&
                   (fw_starts_with(fw_text_string(&file.digest_line), digest.hex) ||
                    fw_fail(err, FW_ERROR_UNREACHABLE, "it arrived damaged")) &&
                   (lseek(fd, 0, SEEK_SET) == 0 || fw_fail_errno(err, "cannot read it back")) &&
                   fw_tar_unpack(fw_read_fd, &fd, 0, task->execution->out, err);
    fw_text_clear(&file.digest_line);
    return fetched || fw_error_wrap(err, "copying out of the pod");
}
