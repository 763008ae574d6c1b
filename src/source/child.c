#include "child.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fawheel/base/files.h"
#include "fawheel/base/units.h"
#include "progress.h"

#define POLL_MILLISECONDS 50
#define REPORT_SECONDS 0.1

typedef struct {
    int64_t done, total;
    bool finished, succeeded;
    char message[1024];
    char hint[1024];
} report;

_Static_assert(sizeof(report) <= PIPE_BUF, "a report must cross the pipe in one piece");

struct fw_child {
    int pipe;
    double last_report;
};

static void send_report(const fw_child *child, const report *news)
{
    if (!fw_write_all(child->pipe, news, sizeof *news))
        _exit(1);
}

void fw_child_report(fw_child *child, int64_t done, int64_t total)
{
    if (fw_now() - child->last_report < REPORT_SECONDS)
        return;
    child->last_report = fw_now();
    send_report(child, &(report){.done = done, .total = total});
}

static _Noreturn void be_child(fw_child_work *work, const void *context, int pipe, pid_t parent)
{
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
        _exit(1);
    /* A terminal signals the whole group, and the parent decides what follows. */
    static const int ignored[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    for (size_t i = 0; i < FW_COUNT(ignored); i++)
        signal(ignored[i], SIG_IGN);

    fw_child child = {.pipe = pipe};
    fw_error err = {0};
    report news = {.finished = true, .succeeded = work(&child, context, &err)};
    snprintf(news.message, sizeof news.message, "%s", err.message ? err.message : "");
    snprintf(news.hint, sizeof news.hint, "%s", err.hint ? err.hint : "");
    send_report(&child, &news);
    _exit(0);
}

static bool outcome(const report *news, fw_error *err)
{
    if (news->succeeded)
        return true;
    fw_fail(err, FW_ERROR_FAILED, "%s", news->message);
    return *news->hint ? fw_error_hint(err, "%s", news->hint) : false;
}

static bool supervise(int pipe, const char *step, const fw_source_request *request, fw_error *err)
{
    report news = {0};
    /* Silence is counted in polls, so that time spent suspended is not held against the server. */
    int64_t silence = 0;
    while (fw_source_step(request, step, news.done, news.total, err)) {
        if (poll(&(struct pollfd){.fd = pipe, .events = POLLIN}, 1, POLL_MILLISECONDS) > 0) {
            if (TEMP_FAILURE_RETRY(read(pipe, &news, sizeof news)) != sizeof news)
                return fw_fail(err, FW_ERROR_FAILED, "the process for it ended unexpectedly");
            if (news.finished)
                return outcome(&news, err);
            silence = 0;
        } else if ((silence += POLL_MILLISECONDS) >= request->idle_seconds * INT64_C(1000)) {
            return fw_fail(err, FW_ERROR_FAILED, "the server sent nothing for %s",
                           fw_duration_label(request->idle_seconds).text);
        }
    }
    return false;
}

bool fw_child_run(fw_child_work *work, const void *context, const char *step,
                  const fw_source_request *request, fw_error *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fw_fail_errno(err, "cannot make a pipe");
    FW_AUTO(fw_close_fd) int reports = ends[0];
    pid_t parent = getpid(), child = fork();
    if (child == 0)
        be_child(work, context, ends[1], parent);
    if (child < 0)
        fw_fail_errno(err, "cannot start a process");
    close(ends[1]);
    if (child < 0)
        return false;
    bool succeeded = supervise(reports, step, request, err);
    kill(child, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    return succeeded;
}
