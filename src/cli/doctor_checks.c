#include "doctor_checks.h"

#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>

#include "fawheel/base/files.h"
#include "fawheel/base/units.h"
#include "fawheel/store/github/publisher.h"

/* One torch with its toolkit and a build; and a vendor's image with a few torches. */
#define LEAST_DISK (10 * FW_GIB)
#define AMPLE_DISK (40 * FW_GIB)
#define LEAST_OWN_DISK (2 * FW_GIB)

void fw_findings_clear(fw_findings *findings)
{
    FW_EACH (finding, *findings)
        fw_error_clear(&finding->words);
    free(findings->items);
    *findings = (fw_findings){0};
}

/* Returns the words, which can take a hint until the next finding is added. */
FW_PRINTF(4)
static fw_error *find(fw_findings *findings, const char *check, fw_health health,
                      const char *format, ...)
{
    FW_AUTO_FREE char *text = NULL;
    FW_FORMAT_ARGUMENTS(text, format);
    fw_finding *finding = FW_APPEND(*findings);
    *finding = (fw_finding){.check = check, .health = health};
    fw_fail(&finding->words, FW_ERROR_FAILED, "%s", text);
    return &finding->words;
}

static void find_failure(fw_findings *findings, const char *check, const fw_error *cause)
{
    fw_error_copy(find(findings, check, FW_HEALTH_FAILED, "failed"), cause);
}

static void check_memory(const fw_executor *executor, fw_findings *findings)
{
    fw_resources budget = fw_executor_budget(executor);
    int compilers = fw_budget_parallelism(budget, (fw_parallelism){0}).max_jobs;
    const char *where =
        executor->cluster ? "raise memory= in the engine's address" : "give the engine more memory";
    fw_label size = fw_size_label(executor->size.memory);
    if (budget.memory < FW_THREAD_MEMORY) {
        fw_error_hint(find(findings, "memory", FW_HEALTH_WARNING,
                           "%s is too little for the largest kernels", size.text),
                      "%s, at least 8 GiB; or build with --disable backward", where);
        return;
    }
    bool idle = compilers < budget.cpus;
    fw_error *words = find(findings, "memory", idle ? FW_HEALTH_NOTE : FW_HEALTH_OK,
                           "%s holds %d of the largest compilers, for %d CPU%s", size.text,
                           compilers, budget.cpus, fw_plural(budget.cpus));
    if (idle)
        fw_error_hint(words, "to keep all CPUs busy, %s: 6.3 GB for each", where);
}

/* -1 if it cannot be seen. */
static int64_t free_space(const char *path)
{
    struct statvfs disk;
    return statvfs(path, &disk) == 0 ? (int64_t)(disk.f_bavail * disk.f_frsize) : -1;
}

static void check_disk(const fw_engine_info *engine, fw_findings *findings)
{
    int64_t room = engine->local ? free_space(engine->data_root) : -1;
    if (room < 0) {
        fw_error_hint(find(findings, "disk", FW_HEALTH_NOTE,
                           "the engine's %s cannot be seen from here", engine->data_root),
                      "keep %s free there; each job checks before it downloads",
                      fw_size_label(AMPLE_DISK).text);
        return;
    }
    fw_health health = room < AMPLE_DISK ? FW_HEALTH_WARNING : FW_HEALTH_OK;
    fw_error *words = find(findings, "disk", room < LEAST_DISK ? FW_HEALTH_FAILED : health,
                           "%s free in %s", fw_size_label(room).text, engine->data_root);
    if (room < AMPLE_DISK)
        fw_error_hint(words,
                      "a job needs %s, and a vendor's image more; see `fawheel cache prune` and "
                      "`docker system df`",
                      fw_size_label(LEAST_DISK).text);
}

static void check_emulation(const fw_engine_info *engine, fw_findings *findings)
{
    const char *other = fw_equal(engine->architecture, "aarch64") ? "x86_64" : "aarch64";
    FW_AUTO_FREE char *path = fw_format("/proc/sys/fs/binfmt_misc/qemu-%s", other);
    FW_AUTO_TEXT fw_text handler = {0};
    FW_AUTO_ERROR fw_error absent = {0};
    /* Without the flag F, the kernel looks for qemu inside the container. */
    const char *flags = engine->local && fw_file_read(path, FW_MIB, &handler, &absent) &&
                                fw_starts_with(handler.data, "enabled")
                            ? strstr(handler.data, "\nflags: ")
                            : NULL;
    if (flags && memchr(flags, 'F', 1 + strcspn(flags + 1, "\n"))) {
        find(findings, "emulation", FW_HEALTH_OK, "--emulate can run %s cells", other);
        return;
    }
    fw_error_hint(
        find(findings, "emulation", FW_HEALTH_NOTE, "none for %s can be seen from here", other),
        "only --emulate needs it: install qemu-user-static and binfmt-support on the engine's "
        "machine");
}

void fw_check_executor(fw_executor *executor, fw_findings *findings, const fw_cancel *cancel)
{
    FW_AUTO_ERROR fw_error problem = {0};
    if (!fw_executor_connect(executor, cancel, &problem)) {
        find_failure(findings, "engine", &problem);
        return;
    }
    if (executor->cluster) {
        find(findings, "engine", FW_HEALTH_OK, "%s lists its Jobs, %s", executor->name,
             executor->platform);
        check_memory(executor, findings);
        return;
    }
    const fw_engine_info *engine = fw_engine_describe(executor->engine);
    find(findings, "engine", FW_HEALTH_OK, "%s%s %s at %s, %s", engine->rootless ? "rootless " : "",
         engine->podman ? "Podman" : "Docker", engine->version, engine->address, engine->platform);
    check_memory(executor, findings);
    check_disk(engine, findings);
    if (fw_equal(engine->os, "linux"))
        check_emulation(engine, findings);
}

void fw_check_cache_folder(fw_findings *findings)
{
    FW_AUTO_ERROR fw_error problem = {0};
    FW_AUTO(fw_close_fd) int trial = fw_scratch_file(&problem);
    FW_AUTO_FREE char *folder = trial < 0 ? NULL : fw_cache_folder("", &problem);
    if (!folder) {
        fw_error_hint(&problem, "point XDG_CACHE_HOME at a folder that you can write to");
        find_failure(findings, "cache", &problem);
        return;
    }
    int64_t room = free_space(folder);
    fw_error *words =
        find(findings, "cache", room < LEAST_OWN_DISK ? FW_HEALTH_WARNING : FW_HEALTH_OK,
             "%s free in %s", fw_size_label(room).text, folder);
    if (room < LEAST_OWN_DISK)
        fw_error_hint(words, "sources and packs lie there; point XDG_CACHE_HOME at a larger disk");
}

void fw_check_token(const char *repository, const char *tag, fw_findings *findings,
                    const fw_cancel *cancel)
{
    FW_AUTO_ERROR fw_error problem = {0};
    FW_AUTO(fw_github_free)
    fw_github *github = fw_github_new(
        &(fw_github_options){.repository = repository ? repository : "any/any", .cancel = cancel},
        &problem);
    const char *variable = github ? fw_github_token_variable(github) : NULL;
    if (github && !repository) {
        fw_error *words = variable ? find(findings, "token", FW_HEALTH_NOTE,
                                          "%s is set, and was not tried", variable)
                                   : find(findings, "token", FW_HEALTH_NOTE, "none is set");
        fw_error_hint(words, "%s",
                      variable ? "add --repo OWNER/NAME to try it"
                               : "only publishing needs one: export GH_TOKEN=$(gh auth token)");
        return;
    }
    const fw_publisher_options trial = {.tag = tag ? tag : "any", .draft = !tag};
    FW_AUTO(fw_publisher_free)
    fw_publisher *publisher = github ? fw_publisher_open(github, &trial, &problem) : NULL;
    if (publisher)
        find(findings, "token", FW_HEALTH_OK, "%s may publish to %s", variable, repository);
    else
        find_failure(findings, "token", &problem);
}
