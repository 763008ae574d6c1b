#include "fawheel/base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fawheel/base/files.h"
#include "fawheel/base/units.h"

#define POLL_MILLISECONDS 20

/* Borrows every string. */
static char **environment_with(const fw_strings *variables)
{
    FW_ARRAY(char *) all = {0};
    for (char **inherited = environ; *inherited; inherited++) {
        bool replaced = false;
        for (size_t i = 0; variables && i < variables->count; i++)
            replaced |= strncmp(*inherited, variables->items[i], strcspn(*inherited, "=") + 1) == 0;
        if (!replaced)
            *FW_APPEND(all) = *inherited;
    }
    for (size_t i = 0; variables && i < variables->count; i++)
        *FW_APPEND(all) = variables->items[i];
    *FW_APPEND(all) = NULL;
    return all.items;
}

static bool spawn(const fw_question *question, int input, int output, pid_t *pid, fw_error *err)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    if (question->input_path)
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, question->input_path, O_RDONLY, 0);
    if (question->keeps_errors)
        posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    else
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    FW_AUTO_FREE char **variables = environment_with(question->variables);
    char *const *words = (char *const *)question->words;
    int problem = posix_spawnp(pid, words[0], &actions, NULL, words, variables);
    posix_spawn_file_actions_destroy(&actions);
    return !problem || fw_fail(err, FW_ERROR_FAILED, "cannot run it: %s", strerror(problem));
}

/* Reads until the program has exited; an agent that it started may keep the pipe open for ever. */
static bool collect(pid_t pid, int fd, fw_text *output, int *status, const fw_question *question,
                    fw_error *err)
{
    const fw_cancel *cancel = question->cancel;
    double deadline = fw_now() + question->seconds;
    for (bool exited = false; !exited;) {
        exited = waitpid(pid, status, WNOHANG) != 0;
        char buffer[4096];
        while (output->length <= FW_MIB &&
               poll(&(struct pollfd){fd, POLLIN, 0}, 1, exited ? 0 : POLL_MILLISECONDS) > 0) {
            ssize_t got = read(fd, buffer, sizeof buffer);
            fw_text_add_n(output, buffer, got > 0 ? (size_t)got : 0);
        }
        if (!exited && (fw_cancelled(cancel) || fw_now() > deadline || output->length > FW_MIB)) {
            kill(pid, SIGKILL);
            TEMP_FAILURE_RETRY(waitpid(pid, status, 0));
            return fw_cancel_check(cancel, err) && fw_fail(err, FW_ERROR_FAILED, "it did not end");
        }
    }
    return true;
}

bool fw_process_ask(const fw_question *question, fw_text *output, bool *succeeded, fw_error *err)
{
    const char *input = question->input ? question->input : "";
    int to[2] = {-1, -1};
    int from[2] = {-1, -1};
    bool ready = pipe2(to, O_CLOEXEC) == 0 && pipe2(from, O_CLOEXEC) == 0 &&
                 fw_write_all(to[1], input, strlen(input));
    if (!ready)
        fw_fail_errno(err, "cannot make a pipe");
    fw_close_fd(&to[1]);
    pid_t pid = 0;
    int status = -1;
    bool ran = ready && spawn(question, to[0], from[1], &pid, err) &&
               collect(pid, from[0], output, &status, question, err);
    *succeeded = status == 0;
    fw_close_fd(&to[0]);
    fw_close_fd(&from[0]);
    fw_close_fd(&from[1]);
    return ran;
}
