/* A matrix file, read and expanded into cells. Every failure but one of `selecting` is an
 * FW_ERROR_USAGE. */
#pragma once

#include "fawheel/matrix/cells.h"

/* Reads the file at `path` ("-" is standard input), with `flags` overriding its keys. With a NULL
 * path the flags alone make the matrix. Paths in a file are relative to its folder. Without
 * `selecting`, a value such as "latest" is an error. */
FW_MUST_USE fw_matrix *fw_matrix_load(const char *path, fw_key_flags flags,
                                      const fw_selecting *selecting, fw_error *err);
/* The same for a file already read. `path` names it in messages and anchors its relative paths. */
FW_MUST_USE fw_matrix *fw_matrix_parse(const char *bytes, size_t length, const char *path,
                                       fw_key_flags flags, const fw_selecting *selecting,
                                       fw_error *err);

void fw_matrix_free(fw_matrix *matrix);
#define FW_AUTO_MATRIX FW_AUTO(fw_matrix_release)
void fw_matrix_release(fw_matrix **matrix);
