#include "fawheel/base/embedded.h"

#include "fawheel/base/text.h"

const fw_embedded_file *fw_embedded_find(const char *path)
{
    for (const fw_embedded_file *file = fw_embedded_files; file->path; file++)
        if (fw_equal(file->path, path))
            return file;
    return NULL;
}
