#include "volume.h"

#include <ctype.h>

#include "api.h"

/* NULL, with `err` filled, for a name that Docker would refuse or take for a path. */
static char *volume_path(const char *name, fw_error *err)
{
    bool valid = isalnum((unsigned char)name[0]) && name[1];
    for (const char *letter = name; valid && *letter; letter++)
        valid =
            isalnum((unsigned char)*letter) || *letter == '_' || *letter == '.' || *letter == '-';
    if (valid)
        return fw_format("/volumes/%s", name);
    fw_fail(err, FW_ERROR_USAGE, "'%s' cannot be the name of a volume", name);
    fw_error_hint(err, "use two or more letters, digits and _.-, starting with a letter or digit");
    return NULL;
}

bool fw_volume_inspect(fw_engine *engine, const char *name, fw_volume *volume,
                       const fw_cancel *cancel, fw_error *err)
{
    FW_AUTO_FREE char *path = volume_path(name, err);
    if (!path)
        return false;
    FW_AUTO_JSON json_t *answer = NULL;
    fw_api_request call = {.path = path, .may_be_absent = true, .cancel = cancel};
    if (!fw_api_call(engine, &call, &answer, err))
        return fw_error_wrap(err, "inspecting the volume %s", name);
    volume->exists = answer != NULL;
    fw_json_to_pairs(json_object_get(answer, "Labels"), &volume->labels);
    return true;
}

void fw_volume_clear(fw_volume *volume)
{
    fw_strings_clear(&volume->labels);
    volume->exists = false;
}

bool fw_volume_ensure(fw_engine *engine, const char *name, const fw_strings *labels,
                      const fw_cancel *cancel, fw_error *err)
{
    FW_AUTO(fw_volume_clear) fw_volume volume = {0};
    if (!fw_volume_inspect(engine, name, &volume, cancel, err))
        return false;
    if (volume.exists)
        return true;

    FW_AUTO_JSON json_t *body =
        json_pack("{s:s, s:o}", "Name", name, "Labels", fw_json_from_pairs(labels));
    fw_api_request call = {
        .method = "POST", .path = "/volumes/create", .json = body, .cancel = cancel};
    FW_AUTO_ERROR fw_error refusal = {0};
    if (fw_api_call(engine, &call, NULL, &refusal))
        return true;
    /* Podman refuses the loser of a race to create it. */
    if (fw_volume_inspect(engine, name, &volume, cancel, err) && volume.exists)
        return true;
    fw_error_copy(err, &refusal);
    return fw_error_wrap(err, "creating the volume %s", name);
}
