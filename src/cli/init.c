/* `fawheel init`: a first matrix, for the current Python environment and GPU. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"
#include "environment.h"
#include "fawheel/base/files.h"
#include "fawheel/base/markup.h"
#include "fawheel/host/host.h"
#include "fawheel/pages/wheel_traits.h"
#include "fawheel/wheel/name.h"
#include "following.h"
#include "planning.h"
#include "project_draft.h"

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

/* One key on each line, as people write them. */
static void add_members(fw_text *text, const json_t *keys, int indent)
{
    const char *separator = "{";
    FW_EACH_MEMBER (key, values, keys) {
        FW_AUTO_FREE char *list = json_dumps(values, JSON_ENCODE_ANY);
        fw_text_printf(text, "%s\n%*s\"%s\": %s", separator, indent + 2, "", key, list);
        separator = ",";
    }
    fw_text_printf(text, "\n%*s}\n", indent, "");
}

static char *write_down(const char *section, json_t *keys)
{
    fw_text text = {0};
    fw_text_printf(&text, "{\n  \"%s\": ", section);
    add_members(&text, keys, 2);
    fw_text_add(&text, "}\n");
    return fw_text_take(&text);
}

/* The keys that name the project and its version. A new project stands there as its object. */
static json_t *choose_project(const fw_call *call, fw_error *err)
{
    const char *which = fw_args_string(call->args, "project");
    const char *version = fw_args_string(
        call->args, fw_args_flag(call->args, "flash-attn") ? "flash-attn" : FW_PROJECT_VERSION);
    FW_AUTO_STRINGS fw_strings built_in = fw_project_built_in_names();
    FW_AUTO_FREE char *name = which ? fw_project_normalize(which) : NULL;
    if (!which)
        return json_pack("{s[o]}", fw_keys[FW_KEY_VERSION].name,
                         fw_json_text(version ? version : fw_project_default()->usual_version));
    if (!fw_strings_contain(&built_in, name) && !fw_ends_with(which, ".json")) {
        FW_AUTO_DRAFT fw_project_draft draft = {0};
        return fw_project_draft_make(call, which, version, &draft, err)
                   ? json_pack("{sOs[s]}", "project", draft.file, FW_PROJECT_VERSION, draft.version)
                   : NULL;
    }
    FW_AUTO_PROJECT fw_project *project = fw_project_load(which, NULL, NULL, err);
    version = version || !project ? version : project->usual_version;
    if (project && (version || fw_args_require(call->args, FW_PROJECT_VERSION, err)))
        return json_pack("{sos[o]}", "project", fw_json_text(which), FW_PROJECT_VERSION,
                         fw_json_text(version));
    return NULL;
}

static void add_environment(const fw_call *call, const fw_environment *environment, json_t *keys)
{
    json_object_update_new(keys, json_pack("{s[s]s[s]s[s]}", "python-version", environment->python,
                                           "torch-version", fw_environment_torch(environment),
                                           environment->rocm ? "rocm-version" : "cuda-version",
                                           environment->toolkit));
    json_object_set_new(keys, fw_keys[FW_KEY_PIN_TORCH].name, json_true());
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
}

/* Adds the keys that the models call for. A matrix that cannot be read is an error, and a refused
 * cell is still a start. */
static bool try_out(const char *text, json_t *keys, const fw_call *call, fw_error *err)
{
    FW_AUTO_PLAN_OPTIONS fw_plan_options options = {0};
    if (!fw_planning_read_models(call, &options.model, err))
        return false;
    FW_AUTO_FACTS fw_facts *facts = fw_facts_load(NULL, NULL, err);
    FW_AUTO_FOLLOWING fw_following following = {call, .facts = facts};
    const fw_selecting selecting = fw_following_selecting(&following);
    FW_AUTO_MATRIX fw_matrix *matrix = facts ? fw_matrix_parse(text, strlen(text), "the new matrix",
                                                               (fw_key_flags){0}, &selecting, err)
                                             : NULL;
    FW_AUTO_PLAN fw_plan *plan = matrix && fw_facts_add_matrix(facts, matrix, err)
                                     ? fw_plan_make(matrix, facts, &options, err)
                                     : NULL;
    for (size_t i = 0; plan && i < plan->refused.count; i++)
        fw_cli_warn(call, "as it stands, the cell is refused: %s", plan->refused.items[i].reason);
    for (fw_key key = FW_KEY_HEAD_DIMS; plan && plan->jobs.count && key <= FW_KEY_DISABLE; key++) {
        json_t *words = json_object_get(plan->jobs.items[0].choices, fw_keys[key].name);
        if (words)
            json_object_set(keys, fw_keys[key].name, words);
    }
    return plan != NULL;
}

static bool may_write(const char *path, const fw_call *call, fw_error *err)
{
    if (access(path, F_OK) != 0 || fw_args_flag(call->args, "force"))
        return true;
    fw_fail(err, FW_ERROR_FAILED, "%s exists", path);
    return fw_error_hint(err, "name another file with --out, or add --force to replace it");
}

/* Paths in the matrix and beside it start from its folder, and the user's from this one. */
static void anchor(json_t *object, const char *key, const char *matrix_path)
{
    const char *path = fw_json_string(object, key);
    FW_AUTO_FREE char *absolute = path && strchr(matrix_path, '/') ? realpath(path, NULL) : NULL;
    if (absolute)
        json_object_set_new(object, key, fw_json_text(absolute));
}

/* Moves a new project into a file of its own, beside the matrix. */
static bool save_project(json_t *keys, const char *matrix_path, const fw_call *call, fw_error *err)
{
    anchor(keys, "project", matrix_path);
    json_t *project = json_object_get(keys, "project");
    if (!json_is_object(project))
        return true;
    anchor(project, "source", matrix_path);
    FW_AUTO_FREE char *name = fw_project_normalize(fw_json_string(project, "name"));
    FW_AUTO_FREE char *path =
        fw_format("%.*s%s.json", (int)(fw_base_name(matrix_path) - matrix_path), matrix_path,
                  fw_base_name(name));
    FW_AUTO_TEXT fw_text text = {0};
    add_members(&text, project, 0);
    if (!may_write(path, call, err) || !fw_file_write(path, text.data, text.length, err))
        return false;
    fw_cli_note(call, "wrote the project file %s", path);
    json_object_update_new(call->document, json_pack("{sosO}", "project_file", fw_json_text(path),
                                                     "project", project));
    json_object_set_new(keys, "project", fw_json_text(fw_base_name(path)));
    return true;
}

static bool save(const char *path, const char *text, const fw_call *call, fw_error *err)
{
    if (!fw_file_write(path, text, strlen(text), err))
        return false;
    FW_AUTO_TEXT fw_text word = {0};
    fw_add_shell_word(&word, path);
    fw_cli_note(call, "wrote %s; next: fawheel plan --matrix %s", path, word.data);
    return true;
}

static bool run(const fw_call *call, fw_error *err)
{
    const char *path =
        fw_args_flag(call->args, "out") ? fw_args_string(call->args, "out") : "matrix.json";
    bool saves = !fw_equal(path, "-");
    FW_AUTO_ENVIRONMENT fw_environment environment = {0};
    FW_AUTO_ERROR fw_error no_versions = {0};
    FW_AUTO_JSON json_t *keys = choose_project(call, err);
    if (!keys)
        return false;
    if (!fw_environment_read(call, &environment, &no_versions)) {
        /* A project file is worth having without a matrix. */
        if (!saves || !environment.interpreter || !json_is_object(json_object_get(keys, "project")))
            return fw_error_copy(err, &no_versions);
        fw_cli_note(call, "there is no matrix yet, since %s; %s", no_versions.message,
                    no_versions.hint);
        return save_project(keys, path, call, err);
    }
    const char *section = section_of(&environment, err);
    if (!section)
        return false;
    add_environment(call, &environment, keys);
    FW_AUTO_FREE char *draft = write_down(section, keys);
    if (!try_out(draft, keys, call, err) ||
        (saves && !(may_write(path, call, err) && save_project(keys, path, call, err))))
        return false;
    FW_AUTO_FREE char *text = write_down(section, keys);
    if (saves && !save(path, text, call, err))
        return false;
    if (call->document)
        json_object_update_new(call->document,
                               json_pack("{sos{sO}}", "file", fw_json_text(saves ? path : NULL),
                                         "matrix", section, keys));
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
        {"project", "WHAT",
         .help = "A built-in project or project file; or a name on PyPI, git URL or folder, for "
                 "which it writes such a file"},
        {FW_PROJECT_VERSION, "VERSION", .help = "Its version (default: the usual or newest one)"},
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
            {"For the extension in this folder", "init --project ."},
            {"For another machine", "init --python 3.12 --torch 2.9.1 --cuda 12.8 --archs 90"},
        },
    .run = run,
};
