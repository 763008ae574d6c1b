#include "doctor_checks.h"

#include "fawheel/base/files.h"
#include "fawheel/base/units.h"
#include "fawheel/plan/step_costs.h"
#include "fawheel/publish/publisher.h"

#define LEAST_OWN_DISK (2 * FW_GIB)

static void find_failure(fw_findings *findings, const char *check, const fw_error *cause)
{
    fw_error_copy(fw_findings_add(findings, check, FW_HEALTH_FAILED, "failed"), cause);
}

static void check_memory(const fw_executor *executor, fw_findings *findings)
{
    fw_resources budget = fw_executor_budget(executor);
    int64_t peak = fw_usual_peak();
    int compilers = fw_budget_parallelism(budget, peak, (fw_parallelism){0}).max_jobs;
    const char *where = executor->sized_by_address ? "raise memory= in the engine's address"
                                                   : "give the engine more memory";
    fw_label size = fw_size_label(executor->size.memory);
    if (budget.memory < peak) {
        fw_error_hint(fw_findings_add(findings, "memory", FW_HEALTH_WARNING,
                                      "%s is too little for the largest kernels", size.text),
                      "%s, at least 8 GiB; or build with --disable backward", where);
        return;
    }
    bool idle = compilers < budget.cpus;
    fw_error *words = fw_findings_add(findings, "memory", idle ? FW_HEALTH_NOTE : FW_HEALTH_OK,
                                      "%s holds %d of the largest compilers, for %d CPU%s",
                                      size.text, compilers, budget.cpus, fw_plural(budget.cpus));
    if (idle)
        fw_error_hint(words, "to keep all CPUs busy, %s: %s for each", where,
                      fw_size_label(peak).text);
}

void fw_check_executor(fw_executor *executor, fw_findings *findings, const fw_cancel *cancel)
{
    FW_AUTO_ERROR fw_error problem = {0};
    if (!fw_executor_open(executor, cancel, &problem)) {
        find_failure(findings, "engine", &problem);
        return;
    }
    fw_findings_add(findings, "engine", FW_HEALTH_OK, "%s, %s", executor->description,
                    executor->platform);
    if (executor->notice)
        fw_findings_add(findings, "engine", FW_HEALTH_NOTE, "%s", executor->notice);
    check_memory(executor, findings);
    fw_executor_check(executor, findings);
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
    int64_t room = fw_free_space(folder);
    fw_error *words =
        fw_findings_add(findings, "cache", room < LEAST_OWN_DISK ? FW_HEALTH_WARNING : FW_HEALTH_OK,
                        "%s free in %s", fw_size_label(room).text, folder);
    if (room < LEAST_OWN_DISK)
        fw_error_hint(words, "sources and packs lie there; point XDG_CACHE_HOME at a larger disk");
}

static void note_warning(void *findings, const char *text)
{
    fw_findings_add(findings, "token", FW_HEALTH_WARNING, "%s", text);
}

void fw_check_token(fw_store_options named, const char *tag, fw_findings *findings,
                    const fw_cancel *cancel)
{
    FW_AUTO_ERROR fw_error problem = {0};
    const fw_store_options options = {named.address ? named.address : "any/any", cancel,
                                      .context = findings, named.kind, note_warning};
    FW_AUTO(fw_store_close) fw_store *store = fw_store_open(&options, &problem);
    const char *variable = store ? store->token_variable : NULL;
    if (store && !named.address) {
        fw_error *words = variable
                              ? fw_findings_add(findings, "token", FW_HEALTH_NOTE,
                                                "%s is set, and was not tried", variable)
                              : fw_findings_add(findings, "token", FW_HEALTH_NOTE, "none is set");
        fw_error_hint(words, "%s",
                      variable ? "add --repo OWNER/NAME to try it"
                               : "only publishing needs one: export GH_TOKEN=$(gh auth token)");
        return;
    }
    const fw_publisher_options trial = {.release = {.tag = tag ? tag : "any", .draft = !tag}};
    FW_AUTO(fw_publisher_close)
    fw_publisher *publisher = store ? fw_publisher_open(store, &trial, &problem) : NULL;
    if (publisher)
        fw_findings_add(findings, "token", FW_HEALTH_OK, "%s may publish to %s",
                        variable ? variable : "this user", store->name);
    else
        find_failure(findings, "token", &problem);
}
