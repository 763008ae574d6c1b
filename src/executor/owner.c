#include "owner.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "fawheel/base/files.h"
#include "fawheel/base/sha256.h"
#include "fawheel/base/units.h"

#define VERSION "1"
#define HOST FW_OWNER_LABEL ".host"
#define BOOT FW_OWNER_LABEL ".boot"
#define NAMESPACE FW_OWNER_LABEL ".namespace"
#define PID FW_OWNER_LABEL ".pid"
#define STARTED FW_OWNER_LABEL ".started"

/* NULL if the file is unreadable or empty. */
static char *read_small_file(const char *path)
{
    FW_AUTO_TEXT fw_text content = {0};
    FW_AUTO_ERROR fw_error ignored = {0};
    if (!fw_file_read(path, FW_MIB, &content, &ignored) || content.length < 2)
        return NULL;
    return fw_copy_n(content.data, content.length - (fw_ends_with(content.data, "\n") ? 1 : 0));
}

static char *read_link(const char *path)
{
    char target[64];
    ssize_t length = readlink(path, target, sizeof target);
    return fw_copy_n(target, length > 0 ? (size_t)length : 0);
}

/* The machine id is meant to stay on its machine, so only a hash of it leaves. */
static char *host_identity(void)
{
    FW_AUTO_FREE char *machine = read_small_file("/etc/machine-id");
    struct utsname system;
    if (!machine || uname(&system) != 0)
        return NULL;
    FW_AUTO_FREE char *salted = fw_format("fawheel %s", machine);
    return fw_format("%s/%.16s", system.nodename, fw_sha256(salted, strlen(salted)).hex);
}

/* What gives a process id and a start time their meaning. NULL if /proc shows other ids. */
static char *namespace_identity(const char *pid)
{
    FW_AUTO_FREE char *pid_in_proc = read_link("/proc/self");
    FW_AUTO_FREE char *pids = read_link("/proc/self/ns/pid");
    FW_AUTO_FREE char *clocks = read_link("/proc/self/ns/time");
    return *pids && fw_equal(pid, pid_in_proc) ? fw_format("%s%s", pids, clocks) : NULL;
}

/* In clock ticks since the boot; "exited" for a zombie; NULL if /proc does not tell. */
static char *start_time(pid_t pid)
{
    enum {
        STATE = 0,
        THREADS = 17,
        START_TIME = 19
    }; /* Counted after the program's name. */
    FW_AUTO_FREE char *path = fw_format("/proc/%d/stat", (int)pid);
    FW_AUTO_FREE char *line = read_small_file(path);
    const char *name_end = line ? strrchr(line, ')') : NULL;
    FW_AUTO_STRINGS fw_strings fields = {0};
    if (name_end)
        fw_strings_split(&fields, name_end + 1, " ");
    if (fields.count <= START_TIME)
        return NULL;
    bool zombie = fw_equal(fields.items[STATE], "Z") && fw_equal(fields.items[THREADS], "1");
    return fw_copy(zombie ? "exited" : fields.items[START_TIME]);
}

/* Frees `value`. */
static void set_if_known(json_t *labels, const char *name, char *value)
{
    FW_AUTO_FREE char *owned = value;
    if (owned)
        json_object_set_new(labels, name, fw_json_text(owned));
}

json_t *fw_owner_labels(void)
{
    FW_AUTO_FREE char *pid = fw_format("%d", (int)getpid());
    json_t *labels = json_pack("{s:s, s:s}", FW_OWNER_LABEL, VERSION, PID, pid);
    set_if_known(labels, HOST, host_identity());
    set_if_known(labels, BOOT, read_small_file("/proc/sys/kernel/random/boot_id"));
    set_if_known(labels, NAMESPACE, namespace_identity(pid));
    set_if_known(labels, STARTED, start_time(getpid()));
    return labels;
}

static bool agree(const json_t *labels, const json_t *self, const char *name)
{
    const char *value = fw_json_string(labels, name);
    return value && fw_equal(value, fw_json_string(self, name));
}

static bool process_is_gone(const json_t *labels)
{
    const char *number = fw_json_string(labels, PID);
    const char *started = fw_json_string(labels, STARTED);
    int64_t pid = 0;
    if (!number || !fw_parse_integer(number, 1, INT_MAX, &pid))
        return false;
    if (kill((pid_t)pid, 0) != 0 && errno == ESRCH)
        return true;
    FW_AUTO_FREE char *actual = start_time((pid_t)pid);
    return started && actual && !fw_equal(started, actual);
}

/* A clone of this machine also has its identity and another boot id, and may be at work on a shared
 * engine. So the container must also be older than this boot, and at rest. */
static bool is_from_earlier_boot(const json_t *container)
{
    struct sysinfo system;
    return sysinfo(&system) == 0 &&
           fw_json_integer(container, "Created") < time(NULL) - system.uptime &&
           (fw_equal(fw_json_string(container, "State"), "exited") ||
            fw_equal(fw_json_string(container, "State"), "created"));
}

bool fw_owner_is_dead(const json_t *container, const json_t *self)
{
    const json_t *labels = json_object_get(container, "Labels");
    if (!agree(labels, self, FW_OWNER_LABEL) || !fw_json_string(labels, BOOT) ||
        !fw_json_string(self, BOOT))
        return false;
    if (agree(labels, self, BOOT))
        return agree(labels, self, NAMESPACE) && process_is_gone(labels);
    return agree(labels, self, HOST) && is_from_earlier_boot(container);
}
