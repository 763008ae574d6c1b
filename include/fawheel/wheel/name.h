/* Wheel file names, and the normal forms of the project names and versions in them. Pure. */
#pragma once

#include "fawheel/base/error.h"

/* All zeroes is empty. The three tags are as written, and may be sets joined by dots. */
typedef struct {
    char *project;  /* Normalised: "causal-conv1d". */
    char *version;  /* Normalised, with the label: "2.8.3+cu128torch2.9". */
    char *label;    /* What follows the "+", or NULL. */
    char *build;    /* The build tag, or NULL. */
    char *python;   /* "cp312" */
    char *abi;      /* "cp312", "abi3", "none" */
    char *platform; /* "manylinux_2_24_x86_64.manylinux_2_28_x86_64" */
} fw_wheel_name;

#define FW_AUTO_WHEEL_NAME FW_AUTO(fw_wheel_name_clear)

/* `file_name` has no folder. A failure is an FW_ERROR_FAILED that says which part is wrong. */
FW_MUST_USE bool fw_wheel_name_parse(const char *file_name, fw_wheel_name *name, fw_error *err);
void fw_wheel_name_clear(fw_wheel_name *name);

/* Whether the file name `twin` is what a manylinux repair makes of the linux_* wheel `plain`. */
bool fw_wheel_is_twin(const char *twin, const char *plain);
/* Whether two file names stand for one build: equal once normalised, but for linux_* and
 * manylinux tags of one CPU. False if either is not a wheel's name. */
bool fw_wheel_same_build(const char *a, const char *b);
/* A text that is equal for two file names just when they are the same build, to look many up in
 * a table. The caller frees it. NULL if `file_name` is not a wheel's. */
FW_MUST_USE char *fw_wheel_build_key(const char *file_name);

/* The PEP 440 normal form, for the caller to free; NULL if `version` is not valid. */
FW_MUST_USE char *fw_pep440_normalize(const char *version);
/* The PEP 503 normal form, for the caller to free. */
FW_MUST_USE char *fw_project_normalize(const char *project);
