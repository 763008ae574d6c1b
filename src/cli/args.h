/* A parsed command line. Options are named without their dashes, and results are borrowed.
 * An option that the command does not have reads as not given. Errors are FW_ERROR_USAGE. */
#pragma once

#include <stdint.h>

#include "command.h"

typedef struct {
    const fw_option *option;
    fw_strings values; /* Empty for a switch. */
} fw_given_option;

/* All zeroes is empty. */
struct fw_args {
    const fw_command *command; /* NULL when none was named. */
    const char *family;        /* The first word of the command, as typed; may be NULL. */
    FW_ARRAY(fw_given_option) options;
    fw_strings operands;
};

/* Reads `words`, which come after the program's name, end with NULL and outlive `args`.
 * Accepts `--name value`, `--name=value` and `--`, but no abbreviation. Reports the first mistake
 * and reads on, so that `args` still tells how to print it. Succeeds without a command only for
 * --help or --version. */
FW_MUST_USE bool fw_args_parse(fw_args *args, const fw_command *const *commands,
                               const char *const *words, fw_error *err);
void fw_args_clear(fw_args *args);

/* Whether the option was given, with or without a value. */
bool fw_args_flag(const fw_args *args, const char *name);
/* The value, or NULL. */
const char *fw_args_string(const fw_args *args, const char *name);
/* Every value of a repeatable option, in order; never NULL. */
const fw_strings *fw_args_list(const fw_args *args, const char *name);

/* Each of these leaves its result alone when the option was not given. */
FW_MUST_USE bool fw_args_integer(const fw_args *args, const char *name, int64_t least, int64_t most,
                                 int64_t *value, fw_error *err);
FW_MUST_USE bool fw_args_size(const fw_args *args, const char *name, int64_t *bytes, fw_error *err);
FW_MUST_USE bool fw_args_duration(const fw_args *args, const char *name, int64_t *seconds,
                                  fw_error *err);
/* Appends GPU targets as a matrix spells them, without a suffix: "90" for 9.0+PTX. For --archs,
 * "90a" stays. */
FW_MUST_USE bool fw_args_targets(const fw_args *args, const char *name, fw_strings *targets,
                                 fw_error *err);

/* Fails unless the option was given. */
FW_MUST_USE bool fw_args_require(const fw_args *args, const char *name, fw_error *err);
/* Fails if both were given. */
FW_MUST_USE bool fw_args_exclude(const fw_args *args, const char *name, const char *other,
                                 fw_error *err);
