#include "installer.h"

#include <limits.h>
#include <unistd.h>

#include "cli.h"
#include "fawheel/base/embedded.h"
#include "fawheel/base/files.h"
#include "fawheel/base/redact.h"
#include "fawheel/host/host.h"
#include "fawheel/matrix/targets.h"
#include "fawheel/matrix/version.h"
#include "interpreter.h"

#define USUAL_HEAD_DIM 64

static const char *python_of(const fw_wanted *wanted)
{
    return fw_json_string(wanted->environment.interpreter, "executable");
}

/* It gets no cancel token, since it must not be killed halfway. Ctrl-C reaches it too. */
static json_t *ask(const fw_wanted *wanted, const json_t *request, const fw_strings *variables,
                   fw_error *err)
{
    FW_AUTO_FREE char *text = json_dumps(request, JSON_ENSURE_ASCII);
    const char *const words[] = {python_of(wanted), text};
    json_t *answer = fw_interpreter_run(
        "installing/install_wheel.py",
        (fw_question){.words = words, .seconds = INT_MAX, .variables = variables}, err);
    if (fw_json_string(answer, "error")) {
        FW_AUTO_FREE char *message = fw_redact(fw_json_string(answer, "error"));
        fw_fail(err, FW_ERROR_FAILED, "%s", message);
        fw_error_hint(err, "%s", fw_json_string(answer, "hint"));
    }
    return answer;
}

bool fw_installer_check(const fw_wanted *wanted, fw_error *err)
{
    json_t *needs = json_array();
    FW_EACH_MEMBER (name, link, json_object_get(wanted->project->index, "links"))
        json_array_append_new(needs, json_string(name));
    FW_AUTO_JSON json_t *request =
        json_pack("{ssso}", "project", wanted->needs.project, "needs", needs);
    FW_AUTO_JSON json_t *answer = ask(wanted, request, NULL, err);
    return answer && !fw_json_string(answer, "error");
}

/* Those of this machine on which the wheel can be tried; null for any. */
static json_t *served_gpus(const fw_wanted *wanted)
{
    FW_AUTO_STRINGS fw_strings present = {0};
    fw_host_gpu_targets(wanted->environment.rocm, &present);
    json_t *served = wanted->needs.gpus.count ? fw_json_strings(&wanted->needs.gpus) : json_null();
    FW_EACH (gpu, present)
        if (fw_targets_run_on(&wanted->needs.gpus, *gpu))
            json_array_append_new(served, json_string(*gpu));
    return served;
}

static json_t *test_cases(const char *package, const json_t *choices)
{
    const char *size = fw_list_item(json_object_get(choices, fw_keys[FW_KEY_HEAD_DIMS].name), 0);
    const char *dtype = fw_list_item(json_object_get(choices, fw_keys[FW_KEY_DTYPES].name), 0);
    bool backward =
        !fw_list_has(json_object_get(choices, fw_keys[FW_KEY_DISABLE].name), "backward");
    return json_pack("{sss[i]s[s]sb}", "package", package, "head_dims",
                     size ? fw_version_parse(size).parts[0] : USUAL_HEAD_DIM, "dtypes",
                     dtype ? dtype : "fp16", "backward", backward);
}

static void report(const fw_call *call, const fw_wanted *wanted, const char *name,
                   const json_t *answer)
{
    json_object_update_new(call->document, json_pack("{sssOsO}", "installed", name, "added",
                                                     json_object_get(answer, "added"), "tested_on",
                                                     json_object_get(answer, "tested_on")));
    if (call->document)
        return;
    const char *gpu = fw_json_string(answer, "tested_on");
    FW_AUTO_FREE char *added = fw_list_phrase(json_object_get(answer, "added"));
    FW_AUTO_TEXT fw_text lines = {0};
    fw_text_printf(&lines, "Installed %s for %s\n", name, python_of(wanted));
    if (json_array_size(json_object_get(answer, "added")))
        fw_text_printf(&lines, "  with %s, which it needs\n", added);
    if (gpu)
        fw_text_printf(&lines,
                       "  It imports, and a call agrees with torch's own result on the %s.\n", gpu);
    else if (!wanted->project->test)
        fw_text_add(&lines, "  It imports. Its project file names no test.\n");
    else
        fw_text_add(&lines,
                    "  It imports. No call was tried, as torch sees no GPU here that it is for.\n");
    FW_AUTO_TEXT fw_text text = {0};
    fw_text_add_printable(&text, lines.data, true);
    fw_cli_print(call, &text);
}

bool fw_installer_install(const fw_call *call, const fw_wanted *wanted, const char *path,
                          const json_t *choices, bool *is_unfit, fw_error *err)
{
    const fw_project *project = wanted->project;
    FW_AUTO(fw_traits_clear) fw_traits traits = {0};
    if (!fw_traits_parse(fw_base_name(path), &traits))
        return fw_fail(err, FW_ERROR_FAILED, "%s is not named as a wheel", path);
    const json_t *rules = fw_facts_wheel_rules(wanted->facts, traits.project, traits.version);
    const char *package = fw_json_string(rules, "package");
    FW_AUTO_STRINGS fw_strings modules = {0};
    FW_AUTO_STRINGS fw_strings variables = {0};
    if (traits.triton && project->variables.triton)
        fw_strings_take(&variables, fw_format("%s=TRUE", project->variables.triton));
    else if (project->imports_package)
        fw_list_append_to(json_object_get(rules, "modules"), &modules);
    if (project->imports_package)
        fw_strings_add(&modules, package);
    FW_AUTO_JSON json_t *request =
        json_pack("{ss so so ss ss? ss? so so}", "package", package, "wheel", fw_json_text(path),
                  "modules", fw_json_strings(&modules), "load",
                  fw_embedded_find("docker/driver/stages/load_wheel.py")->data, "test",
                  project->test, "before_import", project->before_import, "gpus",
                  served_gpus(wanted), "cases", test_cases(package, choices));

    fw_progress *progress = fw_progress_new(STDERR_FILENO, call->progress, call->color);
    fw_progress_stage(fw_progress_add(progress, fw_base_name(path)), "install", NULL);
    FW_AUTO_JSON json_t *answer = ask(wanted, request, &variables, err);
    fw_progress_free(&progress);
    *is_unfit = fw_json_flag(answer, "unfit");
    if (!answer || fw_json_string(answer, "error"))
        return false;
    report(call, wanted, fw_base_name(path), answer);
    if (variables.count)
        fw_cli_note(call, "a Triton wheel works only with %s at run time", variables.items[0]);
    return true;
}
