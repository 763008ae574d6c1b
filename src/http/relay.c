#include "relay.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fawheel/base/files.h"

static int start(fw_relay *relay, int connection)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, connection, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, connection, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, relay->complaints, STDERR_FILENO);
    /* A group of its own keeps Ctrl-C from it, while containers still have to be removed. */
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    int problem = posix_spawnp(&relay->pid, relay->command[0], &actions, &attributes,
                               (char *const *)relay->command, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return problem;
}

/* Any process can reach an abstract socket, so only this one's connection is taken. */
static int accept_own(int listener)
{
    for (int connection; (connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        struct ucred peer;
        socklen_t size = sizeof peer;
        if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
            peer.pid == getpid())
            return connection;
        close(connection);
    }
    return -1;
}

void fw_relay_serve(fw_relay *relay)
{
    if (!relay->command || relay->pid || relay->problem)
        return;
    FW_AUTO(fw_close_fd) int connection = accept_own(relay->listener);
    if (connection < 0)
        return;
    relay->problem = start(relay, connection);
    relay->pid = relay->problem ? 0 : relay->pid;
}

/* A socket pair would be simpler, but libcurl 7.88 fails on a socket that is connected already. */
void fw_relay_attach(fw_relay *relay, const char *const *command, CURL *easy)
{
    *relay = (fw_relay){.command = command,
                        .listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0),
                        .complaints = memfd_create("complaints", MFD_CLOEXEC)};
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    socklen_t size = sizeof address;
    /* With no name given, the kernel picks one. */
    if (relay->listener < 0 || relay->complaints < 0 ||
        bind(relay->listener, (struct sockaddr *)&address, sizeof address.sun_family) != 0 ||
        listen(relay->listener, SOMAXCONN) != 0 ||
        getsockname(relay->listener, (struct sockaddr *)&address, &size) != 0) {
        relay->problem = errno;
        curl_easy_setopt(easy, CURLOPT_UNIX_SOCKET_PATH, "/dev/null");
        return;
    }
    curl_easy_setopt(easy, CURLOPT_ABSTRACT_UNIX_SOCKET, &address.sun_path[1]);
}

bool fw_relay_fail(const fw_relay *relay, const char *cause, fw_error *err)
{
    char words[512] = "";
    ssize_t length = relay->pid ? pread(relay->complaints, words, sizeof words - 1, 0) : 0;
    while (length > 0 && strchr(" .\r\n", words[length - 1]))
        words[--length] = '\0';
    for (char *c = words; (c = strpbrk(c, "\r\n"));)
        *c = ' ';
    if (relay->problem)
        cause = strerror(relay->problem);
    return fw_fail(err, FW_ERROR_UNREACHABLE, "%s: %s", relay->command[0], *words ? words : cause);
}

void fw_relay_end(fw_relay *relay)
{
    if (relay->pid) {
        kill(relay->pid, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(relay->pid, NULL, 0));
    }
    if (relay->command) {
        fw_close_fd(&relay->listener);
        fw_close_fd(&relay->complaints);
    }
    *relay = (fw_relay){0};
}
