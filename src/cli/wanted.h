/* The wheel that an environment wants, for `which` and `install`: finding it among published ones,
 * and the cell that builds it. */
#pragma once

#include "environment.h"
#include "fawheel/pages/which.h"

/* All zeroes is empty. */
typedef struct {
    fw_environment environment;
    fw_needs needs;
    fw_facts *facts;
    const fw_project *project; /* One of the facts. */
    const char *which;         /* As --project names it, or NULL. */
    const char *facts_path;
    bool is_installed;          /* The cell is to be built against the environment's own torch. */
    const char *own_toolkit;    /* Borrowed. If set, the cell has it in place of the torch's. */
    FW_ARRAY(fw_key_flag) cell; /* From fw_wanted_choose_cell(). */
    fw_strings texts;           /* Those of `cell`. */
} fw_wanted;

#define FW_AUTO_WANTED FW_AUTO(fw_wanted_clear)
void fw_wanted_clear(fw_wanted *wanted);

#define FW_WANTED_OPTIONS \
    {"project", "PROJECT", .help = "Another extension: a built-in one, or its project file"}, \
        {FW_PROJECT_VERSION, "VERSION", .help = "The version of that project"}, \
        {"flash-attn", "VERSION", .help = "2.8.3, fa3 or fa3:COMMIT (default: the newest 2.x)"}, \
    { \
        "rocm-backend", "ck|triton", .help = "Default: ck if it serves the GPU" \
    }

/* `gpu_option` names the GPUs. Without it they are this machine's, unless a version is given for
 * another machine. Errors are FW_ERROR_USAGE. */
FW_MUST_USE bool fw_wanted_read(const fw_call *call, const char *gpu_option, fw_wanted *wanted,
                                fw_error *err);

/* The published wheel that fits, or NULL. It borrows from `matches`, which gets what fw_which()
 * gives. Prints what the user should know of that wheel, or else the nearest ones, and adds
 * "wheel" and "nearest" to the call's document. */
const fw_entry *fw_wanted_find(const fw_call *call, const fw_wanted *wanted,
                               const fw_catalog *catalog, fw_matches *matches);

/* Fills `cell` for the version that was asked for; else for the newest in `catalog`, which may be
 * NULL, that can be built. False if none can, and the error says why. */
FW_MUST_USE bool fw_wanted_choose_cell(fw_wanted *wanted, const fw_catalog *catalog, fw_error *err);
void fw_wanted_add_flag(fw_wanted *wanted, const char *name, const char *text);
