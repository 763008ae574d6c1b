/* The table of commands, and the options that they share. */
#include "command.h"

#include <pthread.h>

#include "fawheel/matrix/keys.h"

const fw_command *const fw_commands[] = {
    &fw_install_command,      &fw_doctor_command,       &fw_init_command,
    &fw_facts_command,        &fw_plan_command,         &fw_build_command,
    &fw_upload_command,       &fw_release_command,      &fw_verify_command,
    &fw_pages_command,        &fw_which_command,        &fw_bundle_command,
    &fw_cache_size_command,   &fw_cache_prune_command,  &fw_cache_clean_command,
    &fw_cache_export_command, &fw_cache_import_command, &fw_cache_audit_command,
    &fw_completion_command,   &fw_man_command,          NULL,
};

const fw_option_group fw_matrix_options = {
    "Matrix and selection",
    (const fw_option[]){
        {"matrix", "FILE", .help = "The matrix file; - reads standard input"},
        {"only", "GLOB", .help = "Take only the jobs whose id matches", .repeatable = true},
        {"skip", "GLOB", .help = "Leave out the jobs whose id matches", .repeatable = true},
        {"section", "NAME", .help = "Take only this section of the matrix", .repeatable = true},
        {"facts", "FILE", .help = "Use these facts about torch builds, images and tags"},
        {"cpus", "N", .help = "Use at most this many CPUs"},
        {"memory", "SIZE", .help = "Use at most this much memory, e.g. 16G"},
        {0},
    },
};

/* The matrix's own table of keys says what these are. */
static fw_option cell_options[FW_KEY_COUNT + 4];

const fw_option_group fw_cell_options = {"Cells (separate several values with commas)",
                                         cell_options};

static void derive_cell_options(void)
{
    fw_option *option = cell_options;
    for (size_t key = 0; key < FW_KEY_COUNT; key++) {
        const fw_key_info *info = &fw_keys[key];
        bool repeatable = key <= FW_KEY_DISABLE || key == FW_KEY_ENV;
        if (info->flag)
            *option++ = (fw_option){info->flag, info->placeholder, info->help, repeatable};
        if (key == FW_KEY_DISABLE) {
            *option++ = (fw_option)FW_MODEL_OPTION;
            *option++ = (fw_option)FW_INFERENCE_OPTION;
        }
        if (key == FW_KEY_PROJECT)
            *option++ =
                (fw_option){FW_PROJECT_VERSION, "VERSION", "The version of that project", true};
    }
}

const fw_option_group fw_publishing_options = {
    "Publishing",
    (const fw_option[]){
        {"repo", "OWNER/NAME", .help = "The repository (default with --tag: $GITHUB_REPOSITORY)"},
        {"tag", "TAG", .help = "Upload to this release, which is created if need be"},
        FW_STORE_OPTION("Or to this folder or s3://BUCKET/PREFIX, which needs no tag"),
        {"sign-key", "FILE", .help = "Sign provenance and packs with this SSH key"},
        {"sidecars",
         .help = "In a release too, put each wheel's metadata and provenance beside it"},
        {"clobber", .help = "Replace an asset that has the same name and other bytes"},
        {"draft", .help = "Create the release as a draft"},
        {"no-notes", .help = "Leave the release's notes as they are"},
        {"dry-run", .help = "Say what would be done, and change nothing"},
        {0},
    },
};

const fw_option_group fw_listing_options = {
    "Releases",
    (const fw_option[]){
        {"repo", "OWNER/NAME", .help = "Read its releases (default: $GITHUB_REPOSITORY)"},
        FW_STORE_OPTION("Or this folder, s3://BUCKET/PREFIX or web address"),
        {"assets", "FILE", .help = "Or read a saved listing, as the API gives it"},
        {0},
    },
};

const fw_option_group fw_engine_options = {
    "Engine",
    (const fw_option[]){
        {"engine", "WHERE",
         .help = "local, a Docker address or context, or k8s://CONTEXT/NAMESPACE (default: as for "
                 "docker)",
         .repeatable = true},
        {"network", "NAME", .help = "The network of jobs' containers, e.g. host"},
        {"cache", "NAME", .help = "Which of the engine's kernel caches to use"},
        {0},
    },
};

const fw_option_group fw_output_options = {
    "Output",
    (const fw_option[]){
        {"json", .help = "Print one JSON document, also on failure"},
        {"color", "auto|always|never", .help = "auto colours a terminal, unless NO_COLOR is set"},
        {"progress", "auto|tty|plain|none", .help = "auto is tty on a terminal, else plain"},
        {"help", .help = "Show this help"},
        {"version", .help = "Show fawheel's version"},
        {0},
    },
};

const fw_option_group *fw_command_group(const fw_command *command, size_t index)
{
    static pthread_once_t derived = PTHREAD_ONCE_INIT;
    pthread_once(&derived, derive_cell_options);

    size_t own = 0;
    while (command && own < FW_MOST_GROUPS && command->groups[own])
        own++;
    if (index < own)
        return command->groups[index];
    return index == own ? &fw_output_options : NULL;
}

const fw_option *fw_command_option(const fw_command *command, const char *name)
{
    const fw_option_group *group;
    for (size_t i = 0; (group = fw_command_group(command, i)); i++)
        for (const fw_option *option = group->options; option->name; option++)
            if (fw_equal(option->name, name))
                return option;
    return NULL;
}
