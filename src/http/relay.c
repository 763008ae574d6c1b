#include "relay.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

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

static curl_socket_t on_open(void *context, curlsocktype purpose, struct curl_sockaddr *address)
{
    (void)purpose, (void)address;
    fw_relay *relay = context;
    int ends[2];
    if (relay->pid || relay->problem ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return CURL_SOCKET_BAD;
    relay->complaints = memfd_create("complaints", MFD_CLOEXEC);
    relay->problem = relay->complaints < 0 ? errno : start(relay, ends[1]);
    close(ends[1]);
    if (!relay->problem)
        return ends[0];
    close(ends[0]);
    close(relay->complaints);
    relay->pid = 0;
    return CURL_SOCKET_BAD;
}

static int on_socket(void *context, curl_socket_t socket, curlsocktype purpose)
{
    (void)context, (void)socket, (void)purpose;
    return CURL_SOCKOPT_ALREADY_CONNECTED;
}

void fw_relay_attach(fw_relay *relay, const char *const *command, CURL *easy)
{
    relay->command = command;
    /* Never opened; it tells libcurl what kind of socket it will get. */
    curl_easy_setopt(easy, CURLOPT_UNIX_SOCKET_PATH, "/dev/null");
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, on_open);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETDATA, relay);
    curl_easy_setopt(easy, CURLOPT_SOCKOPTFUNCTION, on_socket);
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
        close(relay->complaints);
    }
    *relay = (fw_relay){0};
}
