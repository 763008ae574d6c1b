/* The versions that a wheel is wanted for: from options, and else from the current Python. */
#pragma once

#include "args.h"
#include "fawheel/wheel/label.h"

/* Spelt as in a matrix. All zeroes is empty. */
typedef struct {
    char *python;      /* "3.12", "3.13t" */
    char *torch;       /* "2.9.1", "2.9.0.dev20250909" */
    char *whole_torch; /* With its local version, if it has one. */
    char *toolkit;     /* "12.8" */
    bool rocm;
    char *platform;      /* "linux_x86_64", or a wheel's tag. */
    int glibc;           /* The minor version; 0 if unknown. */
    fw_cxx_abi abi;      /* Known only of an installed torch. */
    json_t *interpreter; /* How the Python that was asked describes itself; NULL if none was. */
} fw_environment;

#define FW_AUTO_ENVIRONMENT FW_AUTO(fw_environment_clear)

#define FW_INTERPRETER_OPTION \
    { \
        "interpreter", "PATH", .help = "The environment's Python (default: the active one)" \
    }

extern const fw_option_group fw_environment_options;

/* Runs Python, without importing torch, only if an option is missing. Errors are FW_ERROR_USAGE. */
FW_MUST_USE bool fw_environment_read(const fw_call *call, fw_environment *environment,
                                     fw_error *err);
/* As a cell names it: with its local version where that tells it from the release. Borrowed. */
const char *fw_environment_torch(const fw_environment *environment);
void fw_environment_clear(fw_environment *environment);
