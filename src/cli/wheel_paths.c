#include "wheel_paths.h"

#include <unistd.h>

#include "cli.h"
#include "fawheel/base/files.h"

static bool add_folder(const fw_call *call, const char *folder, fw_strings *paths, fw_error *err)
{
    FW_AUTO_STRINGS fw_strings names = {0};
    if (!fw_folder_list(folder, &names, err))
        return false;
    size_t before = paths->count;
    const char *slash = fw_ends_with(folder, "/") ? "" : "/";
    FW_EACH (name, names)
        if (fw_ends_with(*name, ".whl") && !fw_starts_with(*name, "."))
            fw_strings_take(paths, fw_format("%s%s%s", folder, slash, *name));
    if (paths->count == before)
        fw_cli_warn(call, "%s holds no wheel", folder);
    return true;
}

static bool add_path(const fw_call *call, const char *path, fw_strings *paths, fw_error *err)
{
    if (fw_is_folder(path))
        return add_folder(call, path, paths, err);
    fw_strings_add(paths, path);
    return access(path, F_OK) == 0 || fw_fail_errno(err, "%s", path);
}

bool fw_wheel_paths(const fw_call *call, fw_strings *paths, fw_error *err)
{
    FW_EACH (path, call->args->operands) {
        if (!add_path(call, *path, paths, err)) {
            err->kind = FW_ERROR_USAGE;
            return fw_error_hint(err, "name wheels or folders of them; nothing was done");
        }
    }
    if (paths->count > 0)
        return true;
    fw_fail(err, FW_ERROR_USAGE, "there is no wheel to %s", call->args->command->name);
    return fw_error_hint(err, "name the folder that holds the .whl files; its subfolders are not "
                              "searched");
}
