/* A job: everything that is decided about one wheel before any container starts. */
#pragma once

#include <stdint.h>

#include "fawheel/project/project.h"

typedef enum {
    FW_BACKEND_CUDA,
    FW_BACKEND_CK,
    FW_BACKEND_TRITON
} fw_backend;

typedef enum {
    FW_INDEX_SIMPLE, /* A package index. */
    FW_INDEX_FLAT,   /* A page of links to wheels. */
    FW_INDEX_FOLDER, /* A folder of wheels on this machine. */
    FW_INDEX_PYPI,   /* The user's default index; it has no location. */
} fw_index_kind;

/* Owns its fields, but jobs share JSON values, so nobody may edit those. Only the fields that say
 * so can be NULL. */
typedef struct {
    char *id;
    char *wheel;   /* The plain wheel's file name. */
    char *label;   /* Its local version. */
    char *section; /* Of the cell that the job builds. */
    size_t cells;  /* How many cells it stands for. */

    fw_project *project;
    fw_backend backend;
    fw_index_kind index_kind;
    char *platform; /* "linux_x86_64", "linux_aarch64" or "windows_x86_64". */
    char *python;   /* "3.12", "3.13t". */
    char *torch;    /* "2.9.1", "2.9.0.dev20250909". */
    char *toolkit;  /* The CUDA or ROCm version, as in the cell. */

    char *source;  /* A git URL, an absolute path, or "pypi". */
    char *ref;     /* A git tag ("v2.8.3") or a commit. */
    char *version; /* The wheel's public version: "2.8.3". */
    bool is_of_commit;
    bool pins_torch;                /* Its wheel requires the torch that it is built with. */
    bool version_is_guess;          /* Only the source can tell it; see run/source_version.h. */
    fw_strings submodules;          /* Paths that the build needs, */
    fw_strings unneeded_submodules; /* and those that it does not. */

    char *image;      /* NULL for a Windows job that names none, which runs from a bundle. */
    char *base_image; /* NULL, or `image` is built from docker/cuda.Dockerfile with this BASE. */
    bool names_image; /* The cell has an `image` of its own. */
    int max_gcc;      /* 0 if there is no known limit. */
    char *index;      /* A URL (which may hold a password) or an absolute path; NULL for PyPI. */
    int64_t timeout;  /* Seconds; 0 for none. */
    json_t *runner;   /* A label, or an array of them. */

    char *directory; /* Where setup.py is: "." for the top. */
    char *package;   /* What Python imports. */
    char *module;    /* The first extension that the project names, or else the package; */
    json_t *modules; /* and all that it names. Both are NULL for Triton. */
    fw_strings remove;
    fw_strings archs; /* What the binary must hold: "90" (90a too), "gfx942". */
    fw_strings defines;
    fw_strings head_dims; /* Both lists are filled when the driver must leave out kernel files, */
    fw_strings dtypes;    /* and both are empty otherwise. */
    /* NULL for a complete wheel. Else FW_PROJECT_VERSION and the keys that trim it, as lists. */
    json_t *choices;
    fw_strings repair_excludes;
    json_t *env;      /* An object of strings: every build variable but the label's. */
    json_t *user_env; /* The part of `env` that the matrix gave. */
    json_t *patches;  /* An array of {name, file, find, replace}. */
    /* The same with `compiler`: the driver applies those that its compiler's version line holds. */
    json_t *compiler_patches;

    char *kernel_group; /* Jobs with the same one are expected to share their kernels. */
    char *step_group;   /* Likewise for steps, whatever the targets and torch. NULL for Triton. */
    uint64_t
        ptx_group; /* Likewise for all their PTX; 0 if none is shared beyond the kernel group. */
    json_t *group_basis; /* What else went into that name; NULL for Triton. */
    int units;           /* The expected number of kernel files; 0 if unknown or none. */
    json_t *costs;       /* From fw_step_costs(). */
} fw_job;

const char *fw_backend_name(fw_backend backend); /* "cuda", "ck", "triton" */

/* The job's platform as engines and images call it: "win_amd64" for "windows_x86_64". */
const char *fw_job_image_platform(const fw_job *job);

/* Jobs with the same one are expected to be equally far off their `costs`. The caller frees it. */
FW_MUST_USE char *fw_job_pace_name(const fw_job *job);

/* The document that the driver reads. The caller may edit it, but for the lists of patches. */
FW_MUST_USE json_t *fw_job_document(const fw_job *job);

/* Replaces a guessed version, in the wheel's name too. */
void fw_job_set_version(fw_job *job, const char *version);

void fw_job_clear(fw_job *job);
