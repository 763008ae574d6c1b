/* This machine as an executor. A command gets a folder that only its user can enter. */
#include "executor/backend.h"

#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "child.h"
#include "executor/disk.h"
#include "fawheel/archive/tar.h"
#include "fawheel/base/files.h"
#include "fawheel/base/process.h"
#include "fawheel/base/staging.h"
#include "fawheel/host/host.h"
#include "work_folder.h"

#define COMMANDS "commands"

typedef struct {
    fw_executor executor;
    fw_paths paths;
    char *cache;
    char *build;
} local;

static local *own(const fw_executor *executor)
{
    return (local *)executor;
}

static fw_executor *make(const char *address, fw_executor_defaults defaults)
{
    (void)address;
    local *self = fw_alloc(sizeof *self);
    self->executor = (fw_executor){.cap = defaults.cap,
                                   .machines = 1,
                                   .keeps_cache = true,
                                   .is_this_machine = true,
                                   .keeps_failed = true};
    return &self->executor;
}

static bool open_machine(fw_executor *executor, const fw_cancel *cancel, fw_error *err)
{
    (void)cancel;
    local *self = own(executor);
    const char *usual = ((fw_paths)FW_LINUX_PATHS).work;
    const char *why_not = NULL;
    FW_AUTO_FREE char *name =
        executor->cache ? fw_format("engine-%s", executor->cache) : fw_copy("engine");
    self->cache = fw_private_cache_folder(name, err);
    self->build = self->cache ? fw_work_folder_choose(usual, &why_not, err) : NULL;
    if (!self->build)
        return false;
    if (why_not)
        executor->notice = fw_format("%s %s, so jobs work in %s; objects hold that path, so packs "
                                     "from other users and machines will miss",
                                     usual, why_not, self->build);
    struct utsname machine;
    executor->platform = fw_format("linux_%s", uname(&machine) == 0 ? machine.machine : "");
    executor->description = fw_format("this machine, working in %s", self->build);
    executor->size = fw_host_resources();
    self->paths = (fw_paths){".", self->cache, "out", self->build};
    executor->paths = &self->paths;
    return true;
}

static void clear(fw_executor *executor)
{
    free(own(executor)->cache);
    free(own(executor)->build);
}

static void check_program(const char *program, const char *mending, fw_findings *findings)
{
    const char *const words[] = {program, "--version", NULL};
    FW_AUTO_TEXT fw_text output = {0};
    FW_AUTO_ERROR fw_error ignored = {0};
    bool runs = false;
    if (!fw_process_ask(&(fw_question){.words = words, .seconds = 20}, &output, &runs, &ignored) ||
        !runs)
        fw_error_hint(fw_findings_add(findings, "engine", FW_HEALTH_WARNING,
                                      "there is no %s on PATH", program),
                      "%s", mending);
}

static void check(const fw_executor *executor, fw_findings *findings)
{
    check_program("g++", "install it, load its module, or name another with --env CXX=", findings);
    check_program("python3", "install Python 3.9 or later, or activate an environment", findings);
    fw_check_disk(own(executor)->cache, "point XDG_CACHE_HOME at a larger disk", findings);
}

static bool sweep(const fw_executor *executor, int *removed, const fw_cancel *cancel, fw_error *err)
{
    (void)executor, (void)cancel;
    FW_AUTO_FREE char *parent = fw_private_cache_folder(COMMANDS, err);
    *removed = parent ? fw_staging_sweep(parent) : 0;
    return parent != NULL;
}

static bool find_cache(const fw_executor *executor, bool *exists, char **image,
                       const fw_cancel *cancel, fw_error *err)
{
    (void)executor, (void)cancel, (void)err;
    *exists = true;
    *image = NULL;
    return true;
}

static bool move_folder(const char *from, const char *to, fw_error *err)
{
    FW_AUTO_STRINGS fw_strings names = {0};
    if (!fw_folder_make(to, err) || !fw_folder_list(from, &names, err))
        return false;
    FW_EACH (name, names) {
        FW_AUTO_FREE char *source = fw_format("%s/%s", from, *name);
        FW_AUTO_FREE char *target = fw_format("%s/%s", to, *name);
        if (!(fw_is_folder(source) ? move_folder : fw_file_move)(source, target, err))
            return false;
    }
    return true;
}

static bool run(const fw_executor *executor, const fw_execution *execution,
                fw_execution_result *result, const fw_cancel *cancel, fw_error *err)
{
    FW_AUTO_FREE char *parent = fw_private_cache_folder(COMMANDS, err);
    FW_AUTO(fw_staging_close) fw_staging folder = {0};
    int tar = execution->tar_fd;
    if (!parent || !fw_staging_open(&folder, parent, err))
        return false;
    if (lseek(tar, 0, SEEK_SET) != 0)
        return fw_fail_errno(err, "cannot read the command's files");
    if (!fw_tar_unpack(fw_read_fd, &tar, 0, folder.path, err) ||
        !fw_local_run(execution, folder.path, &result->exit, cancel, err))
        return false;
    if (result->exit.code != 0) {
        if (execution->shell_command && !fw_exit_is_interruption(result->exit))
            result->shell = fw_copy(execution->shell_command(execution->context));
        return true;
    }
    execution->on_stage(execution->context, "collect", NULL);
    FW_AUTO_FREE char *out = fw_format("%s/%s", folder.path, executor->paths->out);
    return move_folder(out, execution->out, err);
}

const fw_executor_ops fw_local_ops = {
    .scheme = FW_LOCAL_ADDRESS,
    .unit = "job",
    .settings =
        (const fw_setting[]){
            {"cache", "trial", fw_setting_cache},
            {"cpus", "8", fw_setting_cpus},
            {"memory", "32G", fw_setting_memory},
            {0},
        },
    .make = make,
    .open = open_machine,
    .clear = clear,
    .sweep = sweep,
    .run = run,
    .check = check,
    .find_cache = find_cache,
};
