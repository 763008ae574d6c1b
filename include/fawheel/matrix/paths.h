/* The paths that a matrix or a project file holds. Every text returned is the caller's. */
#pragma once

#include "fawheel/matrix/keys.h"

/* The absolute path of the folder that holds `path`. */
char *fw_folder_of(const char *path);
/* A URL or `pypi` as it is, and a path as from `folder`. */
char *fw_key_locate(fw_key key, const char *text, const char *folder);
/* Whether a value of `project` is a path, and not the name of a built-in project. */
bool fw_names_project_file(const char *text);
