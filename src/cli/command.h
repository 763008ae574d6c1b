/* The description of the command line. Parsing, help, completions and the man page come from it.
 *
 * To add a command, define its fw_command in a file of its own, declare it below and list it in
 * src/cli/commands.c. */
#pragma once

#include "fawheel/base/cancel.h"
#include "fawheel/base/json.h"
#include "fawheel/term/progress.h"

#define FW_MOST_GROUPS 8
#define FW_MOST_EXAMPLES 5

typedef struct {
    const char *name;     /* Without the dashes. */
    const char *argument; /* NULL for a switch; "FILE"; or "a|b|c", which allows only those. */
    const char *help;
    bool repeatable; /* Otherwise a second, different value is an error. */
} fw_option;

typedef struct {
    const char *title;        /* The heading in the help. */
    const fw_option *options; /* Ends with {0}. */
} fw_option_group;

typedef struct {
    const char *purpose;
    const char *arguments; /* What follows "fawheel ". */
} fw_example;

typedef struct fw_args fw_args; /* See cli/args.h. */

/* What a command is given. All of it is borrowed. */
typedef struct {
    const fw_args *args;
    const fw_cancel *cancel; /* Fires on SIGINT, SIGTERM or SIGHUP. */
    fw_color_choice color;
    fw_progress_mode progress;
    /* With --json, the one document to print: add members to it and keep stdout silent. It is
     * printed when the command returns, with "error" if it failed. NULL without --json. */
    json_t *document;
} fw_call;

typedef struct {
    const char *name;        /* One word, or two for a command with verbs: "cache size". */
    const char *summary;     /* One line, for the list of commands. */
    const char *description; /* Paragraphs, which the help wraps; may be NULL. */
    const char *operands;    /* NULL for none; else "FILE", "PATH...", "[FILE]" or "[PATH...]". */
    const fw_option_group *groups[FW_MOST_GROUPS]; /* fw_output_options is always added. */
    fw_example examples[FW_MOST_EXAMPLES];
    /* Writes data to stdout with stdio, unchecked: the caller reports a failed write. On false,
     * the caller prints `err` and takes the exit code from its kind. */
    bool (*run)(const fw_call *call, fw_error *err);
} fw_command;

#define FW_MODEL_OPTION \
    { \
        "model", "PATH", \
            .help = "Only what this model needs: its config.json, or the folder of that", \
            .repeatable = true \
    }
#define FW_INFERENCE_OPTION \
    { \
        "inference", .help = "Leave out what only training needs" \
    }

#define FW_STORE_OPTION(text) \
    { \
        "store", "WHERE", .help = (text) \
    }
#define FW_SIGNERS_OPTION(text) \
    { \
        "allowed-signers", "FILE", .help = (text) \
    }

/* Option groups that commands share. Read their options through fw_command_group(). */
extern const fw_option_group fw_matrix_options;     /* --matrix, --only, --cpus, ... */
extern const fw_option_group fw_cell_options;       /* --python, --torch and the matrix keys */
extern const fw_option_group fw_publishing_options; /* --repo, --tag, --clobber, ... */
extern const fw_option_group fw_listing_options;    /* --repo, --store, --assets */
extern const fw_option_group fw_engine_options;     /* --engine, --network, --cache */
extern const fw_option_group fw_output_options;     /* --json, --color, --progress, --help */

extern const fw_command fw_install_command;
extern const fw_command fw_doctor_command;
extern const fw_command fw_init_command;
extern const fw_command fw_facts_command;
extern const fw_command fw_plan_command;
extern const fw_command fw_build_command;
extern const fw_command fw_upload_command;
extern const fw_command fw_release_command;
extern const fw_command fw_verify_command;
extern const fw_command fw_pages_command;
extern const fw_command fw_which_command;
extern const fw_command fw_bundle_command;
extern const fw_command fw_cache_size_command;
extern const fw_command fw_cache_prune_command;
extern const fw_command fw_cache_clean_command;
extern const fw_command fw_cache_export_command;
extern const fw_command fw_cache_import_command;
extern const fw_command fw_cache_audit_command;
extern const fw_command fw_completion_command;
extern const fw_command fw_man_command;

/* In the order of the help; ends with NULL. */
extern const fw_command *const fw_commands[];

/* Group number `index` of the command, with fw_output_options last; then NULL.
 * A NULL command has only that group. */
const fw_option_group *fw_command_group(const fw_command *command, size_t index);
/* NULL if the command has no such option. */
const fw_option *fw_command_option(const fw_command *command, const char *name);
