/* Files of the source tree that travel inside the binary; CMakeLists.txt says which. */
#pragma once

#include <stddef.h>

typedef struct {
    const char *path; /* As in the source tree, e.g. "matrix/facts.json". */
    const char *data; /* Followed by a NUL. */
    size_t size;
} fw_embedded_file;

/* Sorted by path; ends with an entry whose path is NULL. */
extern const fw_embedded_file fw_embedded_files[];

/* NULL if there is no such file. */
const fw_embedded_file *fw_embedded_find(const char *path);
