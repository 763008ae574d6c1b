/* A project: all that fawheel knows about one torch extension. It is data, read from a project
 * file, which docs/projects.md describes. No code outside docker/driver/projects/ may ask which
 * project it has; what differs between two becomes a key of that file.
 *
 * A loaded project has been checked: each way of building that its rules name has the variable,
 * switch or patch that it needs. It never changes, so threads may read it at once.
 * tests/contract/test_project.py is what every project passes. */
#pragma once

#include "fawheel/matrix/cells.h"
#include "fawheel/project/tables.h"

/* What torch itself reads the CUDA targets from. */
#define FW_TORCH_ARCHS "TORCH_CUDA_ARCH_LIST"

/* The variables by which setup.py is told each thing. NULL where it has none. */
typedef struct {
    const char *label;      /* Without one, the driver writes the label into the finished wheel. */
    const char *cuda_archs; /* Never NULL: FW_TORCH_ARCHS by default. */
    const char *rocm_archs;
    const char *head_dims;
    const char *toolkit; /* Takes "cuda" or "rocm". */
    const char *triton;  /* Takes TRUE or FALSE. */
} fw_project_variables;

/* How kernels and features are left out. NULL where there is no such way. */
typedef struct {
    const char *prefix;      /* Of the variables that are off unless they are exactly TRUE. */
    const char *disable;     /* With a feature in capitals after it, the variable that omits it; */
    const char *macro;       /* and likewise the macro. */
    const json_t *archs;     /* The targets that have a switch. */
    const char *fixed_dtype; /* The type that has none. */
    const char *head_dim_feature; /* With a size after it, a feature that goes with that size. */
    const char *uneven_feature;   /* Only heads that are smaller than their kernel need it. */
} fw_project_switches;

/* Everything belongs to the project. Only the first six texts are never NULL. */
typedef struct {
    const char *name;      /* As on PyPI, normalised. */
    const char *title;     /* For prose. */
    const char *id_prefix; /* What precedes the version in ids and kernel groups. */
    const char *source;    /* For a cell that names none. */
    const char *pypi_name; /* Whose source distribution `pypi` means. */
    const char *tag_prefix;
    const char *usual_version; /* To offer where nothing names one. */
    const char *version_file;  /* The file of the source that has __version__. */
    const char *test;          /* A Python script that tries a wheel on a GPU. */
    const char *before_import; /* One that runs just before a wheel is imported to test it. */
    bool
        tags_in_clones; /* The path of a git repository means its tags, and not its working tree. */
    bool imports_package; /* Its tests import it by name, and not only load its libraries. */
    bool is_ordinary;     /* It has no variable of its own for targets, so the driver sets them. */

    fw_project_variables variables;
    fw_project_switches switches;
    json_t *env;              /* What every job sets. */
    json_t *reserved;         /* By the start of a name that a matrix must not set, the advice. */
    json_t *patches;          /* By name, with their conditions. */
    const json_t *arch_patch; /* Takes the target {arch} out of a fixed list. */

    const json_t *kernels;      /* Their names, kinds and costs. May be NULL. */
    const json_t *wheel_checks; /* For `projects` in wheel/verdict.h. */
    const json_t *index;        /* What a pip index of its wheels must add. */

    /* Private. */
    json_t *file;
    fw_strings versions; /* Oldest first. */
    size_t holders;
} fw_project;

/* Reads a built-in project by its name, a project file by its path, or an object of `matrix` by a
 * cell's value. That and `changes` may be NULL; the latter is the part of a facts file that extends
 * the default project. Every failure is an FW_ERROR_USAGE. */
FW_MUST_USE fw_project *fw_project_load(const char *which, const fw_matrix *matrix, json_t *changes,
                                        fw_error *err);
FW_MUST_USE fw_strings fw_project_built_in_names(void);
/* The default project as it is built in, for what has no matrix. Borrowed. */
const fw_project *fw_project_default(void);

/* Returns `project`, which now needs one more release. For one thread at a time. */
FW_MUST_USE fw_project *fw_project_hold(fw_project *project);
#define FW_AUTO_PROJECT FW_AUTO(fw_project_release)
void fw_project_release(fw_project **project);

/* The rules of a version, with all that it inherits; each backend's are under its name. `version`
 * is a release, or FW_COMMIT_PREFIX and a commit. Only for the latter can the entry be NULL: the
 * project has no second package. */
fw_table_entry fw_project_rules(const fw_project *project, const char *version);
/* The last commit of its second package that it knows and that begins with `start`, or NULL. */
const char *fw_project_known_commit(const fw_project *project, const char *start);
/* The normalised name of its wheels, or of those of its second package, which it may lack. */
const char *fw_project_wheel_name(const fw_project *project, bool second);
/* The first release after `version` whose `backend` takes this toolkit, or NULL. */
const char *fw_project_later_version(const fw_project *project, const char *version,
                                     const char *backend, const char *toolkit);

/* The driver's part, for "project" in job.json. `modules` is that of the job's rules. */
FW_MUST_USE json_t *fw_project_for_driver(const fw_project *project, json_t *modules);
