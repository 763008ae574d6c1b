#include "child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "executor/lines.h"
#include "fawheel/base/files.h"

enum {
    POLL_MILLISECONDS = 50,
    GRACE_SECONDS = 20,
    NICENESS = 10,
    CANNOT_START = 127,
};

/* What an image would say for itself: where its programs, libraries, packages and GPUs are. */
static const char *const inherited[] = {
    "LD_LIBRARY_PATH",
    "CUDA_HOME",
    "ROCM_HOME",
    "ROCM_PATH",
    "CUDA_VISIBLE_DEVICES",
    "HIP_VISIBLE_DEVICES",
    "ROCR_VISIBLE_DEVICES",
    "SSL_CERT_DIR",
    "PIP_NO_INDEX",
    "PIP_FIND_LINKS",
    "UV_OFFLINE",
    "UV_FIND_LINKS",
    "UV_PYTHON_DOWNLOADS",
};

static fw_strings clean_environment(const char *folder)
{
    fw_strings variables = {0};
    const char *path = fw_getenv("PATH");
    const char *uv = fw_getenv("UV"); /* uvx names itself, as it need not be on PATH. */
    int uv_folder = uv ? (int)(fw_base_name(uv) - uv) : 0;
    fw_strings_take(&variables, fw_format("PATH=%s%s%.*s", path ? path : "/usr/bin:/bin",
                                          uv_folder ? ":" : "", uv_folder, uv ? uv : ""));
    fw_strings_take(&variables, fw_format("HOME=%s", folder));
    fw_strings_take(&variables, fw_format("TMPDIR=%s", folder));
    fw_strings_add(&variables, "LANG=C.UTF-8");
    for (size_t i = 0; i < FW_COUNT(inherited); i++)
        if (getenv(inherited[i]))
            fw_strings_take(&variables, fw_format("%s=%s", inherited[i], getenv(inherited[i])));
    fw_strings_take(&variables, NULL);
    return variables;
}

/* Other threads may hold locks, so the child calls only the system until it execs. */
static pid_t start(const fw_execution *execution, const char *folder, int out, int error)
{
    FW_AUTO_STRINGS fw_strings variables = clean_environment(folder);
    FW_AUTO_FREE char **words = fw_alloc((execution->command.count + 1) * sizeof *words);
    memcpy(words, execution->command.items, execution->command.count * sizeof *words);
    pid_t parent = getpid();
    pid_t pid = fork();
    if (pid)
        return pid;
    signal(SIGPIPE, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    if (execution->runtime.budgeted)
        setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS);
    if (setsid() >= 0 && prctl(PR_SET_PDEATHSIG, SIGTERM) == 0 && getppid() == parent &&
        chdir(folder) == 0 && dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO) >= 0 &&
        dup2(out, STDOUT_FILENO) >= 0 && dup2(error, STDERR_FILENO) >= 0)
        execvpe(words[0], words, variables.items);
    _exit(CANNOT_START);
}

/* Whether anything came within the time. */
static bool read_output(const int pipes[2], fw_lines lines[2], int milliseconds)
{
    struct pollfd ready[] = {{pipes[0], POLLIN, 0}, {pipes[1], POLLIN, 0}};
    if (poll(ready, FW_COUNT(ready), milliseconds) <= 0)
        return false;
    for (size_t i = 0; i < FW_COUNT(ready); i++) {
        char buffer[65536];
        ssize_t got = ready[i].revents ? read(pipes[i], buffer, sizeof buffer) : 0;
        fw_lines_feed(&lines[i], buffer, got > 0 ? (size_t)got : 0);
    }
    return true;
}

/* Leaves the process to be reaped, so that its group's number cannot pass to another. */
static bool has_ended(pid_t pid)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid;
}

static int follow(pid_t pid, const int pipes[2], const fw_execution *execution,
                  const fw_cancel *cancel)
{
    fw_lines lines[] = {{execution->on_line, execution->context, .stream = FW_STREAM_OUT},
                        {execution->on_line, execution->context, .stream = FW_STREAM_ERR}};
    double kill_time = 0;
    while (!has_ended(pid) && !(kill_time > 0 && fw_now() > kill_time)) {
        read_output(pipes, lines, POLL_MILLISECONDS);
        if (kill_time <= 0 && fw_cancelled(cancel)) {
            kill(pid, SIGTERM);
            kill_time = fw_now() + GRACE_SECONDS;
        }
    }
    kill(-pid, SIGKILL);
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    while (read_output(pipes, lines, 0))
        continue;
    for (size_t i = 0; i < FW_COUNT(lines); i++) {
        fw_lines_finish(&lines[i]);
        fw_lines_clear(&lines[i]);
    }
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

bool fw_local_run(const fw_execution *execution, const char *folder, fw_exit *exit,
                  const fw_cancel *cancel, fw_error *err)
{
    int out[2] = {-1, -1};
    int error[2] = {-1, -1};
    bool ready = pipe2(out, O_CLOEXEC) == 0 && pipe2(error, O_CLOEXEC) == 0;
    pid_t pid = ready ? start(execution, folder, out[1], error[1]) : -1;
    if (pid < 0)
        fw_fail_errno(err, "cannot start a process");
    else
        exit->code = follow(pid, (const int[]){out[0], error[0]}, execution, cancel);
    for (size_t i = 0; i < FW_COUNT(out); i++) {
        fw_close_fd(&out[i]);
        fw_close_fd(&error[i]);
    }
    return pid > 0 && (exit->code == 0 || fw_cancel_check(cancel, err));
}
