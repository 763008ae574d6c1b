/* The keys that describe a cell. One table serves the file reader and the command line. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    /* Axes: a section lists values, and each cell has one string. */
    FW_KEY_VERSION,
    FW_KEY_PYTHON,
    FW_KEY_TORCH,
    FW_KEY_CUDA,
    FW_KEY_ROCM,
    FW_KEY_ROCM_BACKEND,
    /* Arrays of strings. */
    FW_KEY_ARCHS,
    FW_KEY_HEAD_DIMS,
    FW_KEY_DTYPES,
    FW_KEY_DISABLE,
    /* Strings. */
    FW_KEY_SOURCE,
    FW_KEY_PROJECT,
    FW_KEY_IMAGE,
    FW_KEY_TORCH_INDEX,
    FW_KEY_LABEL,
    FW_KEY_TIMEOUT,
    FW_KEY_PLATFORM,
    FW_KEY_PIN_TORCH, /* "true" or "false". */
    /* A string or an array of them, an object of strings, and an array of objects. */
    FW_KEY_RUNNER,
    FW_KEY_ENV,
    FW_KEY_PATCHES,
    FW_KEY_COUNT,
} fw_key;

#define FW_AXIS_COUNT ((fw_key)(FW_KEY_ROCM_BACKEND + 1))

/* The name and the flag of FW_KEY_VERSION that suit any project. */
#define FW_PROJECT_VERSION "project-version"
/* With a commit after it, the version of a project's second package. */
#define FW_COMMIT_PREFIX "fa3:"

/* Values of a version axis that stand for others, as does a range that begins with a comparison. */
#define FW_LATEST "latest"
#define FW_ALL "all"
#define FW_GIT_PREFIX "git:" /* With a branch, tag or short hash after it. */
/* What follows FW_GIT_PREFIX in a project's version; NULL if it has none. */
const char *fw_git_ref_of(const char *version);

/* The most that MAX_JOBS or NVCC_THREADS may be. */
enum {
    FW_MOST_THREADS = 4096
};

typedef struct {
    const char *name;        /* In a file: "python-version". */
    const char *flag;        /* Without its dashes: "python". NULL if only a file can give it. */
    const char *placeholder; /* For help texts: "VERSION". NULL for a switch. */
    const char *help;        /* One line. */
} fw_key_info;

extern const fw_key_info fw_keys[FW_KEY_COUNT];

/* The one plain spelling of a word that the key takes, for the caller to free: linux_x86_64 for
 * linux/amd64. NULL if it is not valid there, or the key takes free text. */
char *fw_key_plain_word(fw_key key, const char *word);

/* That of FW_KEY_VERSION, and also of the shorter and earlier versions that other projects have. */
char *fw_any_project_version(const char *word);

/* A key given on the command line. Lists split at commas, semicolons and spaces, and a repeated
 * flag adds to its list. `env` is one NAME=VALUE a flag. */
typedef struct {
    const char *key; /* A `name` or a `flag` of fw_keys, or FW_PROJECT_VERSION. */
    const char *text;
} fw_key_flag;

typedef struct {
    const fw_key_flag *items;
    size_t count;
} fw_key_flags;
