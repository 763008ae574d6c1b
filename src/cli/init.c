/* `fawheel init`: a first matrix, for the current Python environment and GPU. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"
#include "environment.h"
#include "fawheel/base/files.h"
#include "fawheel/base/markup.h"
#include "fawheel/host/host.h"
#include "fawheel/pages/wheel_traits.h"
#include "planning.h"

static const char *section_of(const fw_environment *environment, fw_error *err)
{
    int glibc = 0;
    FW_AUTO_FREE char *platform = fw_traits_platform(environment->platform, &glibc);
    if (fw_equal(platform, "Linux x86_64"))
        return environment->rocm ? "rocm" : "linux";
    if (!environment->rocm && fw_equal(platform, "Linux arm64"))
        return "linux_arm64";
    if (!environment->rocm && fw_equal(platform, "Windows x86_64"))
        return "windows";
    fw_fail(err, FW_ERROR_USAGE, "there are no %s wheels for the platform '%s'",
            environment->rocm ? "ROCm" : "CUDA", environment->platform);
    fw_error_hint(err,
                  "give --platform linux_x86_64; CUDA also has linux_aarch64 and windows_x86_64");
    return NULL;
}

/* One key on each line, as people write a matrix. */
static char *write_down(const char *section, json_t *keys)
{
    fw_text text = {0};
    fw_text_printf(&text, "{\n  \"%s\": {", section);
    const char *separator = "";
    const char *key;
    json_t *values;
    json_object_foreach (keys, key, values) {
        FW_AUTO_FREE char *list = json_dumps(values, 0);
        fw_text_printf(&text, "%s\n    \"%s\": %s", separator, key, list);
        separator = ",";
    }
    fw_text_add(&text, "\n  }\n}\n");
    return fw_text_take(&text);
}

static json_t *choose_keys(const fw_call *call, const fw_environment *environment)
{
    const char *version = fw_args_string(call->args, "flash-attn");
    json_t *keys = json_pack(
        "{s[o]s[s]s[s]s[s]}", fw_keys[FW_KEY_VERSION].name,
        fw_json_text(version ? version : fw_project_default()->usual_version), "python-version",
        environment->python, "torch-version", fw_environment_torch(environment),
        environment->rocm ? "rocm-version" : "cuda-version", environment->toolkit);
    FW_AUTO_STRINGS fw_strings archs = {0};
    if (fw_args_flag(call->args, "archs"))
        fw_strings_split(&archs, fw_args_string(call->args, "archs"), ",; ");
    else if (!fw_args_flag(call->args, "platform"))
        fw_host_gpu_targets(environment->rocm, &archs);
    if (archs.count)
        json_object_set_new(keys, "archs", fw_json_strings(&archs));
    else
        fw_cli_note(call, "no GPU is known, so the wheel is for all targets; `archs` makes it "
                          "several times quicker");
    return keys;
}

/* Adds the keys that the models call for. A matrix that cannot be read is an error, and a refused
 * cell is still a start. */
static bool try_out(const char *text, json_t *keys, const fw_call *call, fw_error *err)
{
    FW_AUTO_PLAN_OPTIONS fw_plan_options options = {0};
    if (!fw_planning_read_models(call, &options.model, err))
        return false;
    FW_AUTO_MATRIX fw_matrix *matrix =
        fw_matrix_parse(text, strlen(text), "the new matrix", (fw_key_flags){0}, err);
    FW_AUTO_FACTS fw_facts *facts = matrix ? fw_facts_load(NULL, matrix, err) : NULL;
    FW_AUTO_PLAN fw_plan *plan = facts ? fw_plan_make(matrix, facts, &options, err) : NULL;
    for (size_t i = 0; plan && i < plan->refused.count; i++)
        fw_cli_warn(call, "as it stands, the cell is refused: %s", plan->refused.items[i].reason);
    for (fw_key key = FW_KEY_HEAD_DIMS; plan && plan->jobs.count && key <= FW_KEY_DISABLE; key++) {
        json_t *words = json_object_get(plan->jobs.items[0].choices, fw_keys[key].name);
        if (words)
            json_object_set(keys, fw_keys[key].name, words);
    }
    return plan != NULL;
}

static bool save(const char *path, const char *text, const fw_call *call, fw_error *err)
{
    if (access(path, F_OK) == 0 && !fw_args_flag(call->args, "force")) {
        fw_fail(err, FW_ERROR_FAILED, "%s exists", path);
        return fw_error_hint(err, "name another file with --out, or add --force to replace it");
    }
    if (!fw_file_write(path, text, strlen(text), err))
        return false;
    FW_AUTO_TEXT fw_text word = {0};
    fw_add_shell_word(&word, path);
    fw_cli_note(call, "wrote %s; next: fawheel plan --matrix %s", path, word.data);
    return true;
}

static bool run(const fw_call *call, fw_error *err)
{
    FW_AUTO_ENVIRONMENT fw_environment environment = {0};
    const char *section =
        fw_environment_read(call, &environment, err) ? section_of(&environment, err) : NULL;
    if (!section)
        return false;
    FW_AUTO_JSON json_t *keys = choose_keys(call, &environment);
    FW_AUTO_FREE char *draft = write_down(section, keys);
    if (!try_out(draft, keys, call, err))
        return false;
    FW_AUTO_FREE char *text = write_down(section, keys);
    const char *path =
        fw_args_flag(call->args, "out") ? fw_args_string(call->args, "out") : "matrix.json";
    if (!fw_equal(path, "-") && !save(path, text, call, err))
        return false;
    if (call->document)
        json_object_update_new(call->document,
                               json_pack("{sos{sO}}", "file",
                                         fw_json_text(fw_equal(path, "-") ? NULL : path), "matrix",
                                         section, keys));
    else
        fputs(text, stdout);
    return true;
}

static const fw_option_group init_options = {
    "Matrix",
    (const fw_option[]){
        {"out", "FILE", .help = "Where to write it; - only prints it (default: matrix.json)"},
        {"force", .help = "Replace a file that exists"},
        {"flash-attn", "VERSION", .help = "Or fa3:COMMIT (default: 2.8.3)"},
        {"archs", "LIST", .help = "GPU targets (default: those of this machine's GPUs)"},
        FW_MODEL_OPTION,
        FW_INFERENCE_OPTION,
        {0},
    },
};

const fw_command fw_init_command = {
    .name = "init",
    .summary = "Write a matrix for the current Python environment and GPU",
    .groups = {&init_options, &fw_environment_options},
    .examples =
        {
            {"For the active virtual environment", "init"},
            {"For another machine", "init --python 3.12 --torch 2.9.1 --cuda 12.8 --archs 90"},
        },
    .run = run,
};
