#include "fawheel/matrix/paths.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "fawheel/base/files.h"

char *fw_folder_of(const char *path)
{
    FW_AUTO_FREE char *folder = fw_format("%.*s.", (int)(fw_base_name(path) - path), path);
    char *absolute = realpath(folder, NULL);
    return absolute ? absolute : FW_STEAL(folder);
}

char *fw_key_locate(fw_key key, const char *text, const char *folder)
{
    if (strcasecmp(text, "pypi") == 0)
        return fw_copy("pypi");
    if (key == FW_KEY_TORCH_INDEX && fw_starts_with(text, "file:///"))
        return fw_copy(text + strlen("file://"));
    /* A colon before any slash is a scheme, or git's user@host:path. */
    if (*text == '/' || text[strcspn(text, ":/")] == ':')
        return fw_copy(text);
    if (fw_starts_with(text, "~/") && fw_getenv("HOME"))
        return fw_format("%s%s", fw_getenv("HOME"), text + 1);
    while (fw_starts_with(text, "./"))
        text += 2;
    return fw_equal(text, ".") || !*text ? fw_copy(folder) : fw_format("%s/%s", folder, text);
}

bool fw_names_project_file(const char *text)
{
    return strchr(text, '/') || fw_ends_with(text, ".json");
}
