#include "volume.h"

#define IMAGE_LABEL "fawheel.image"

bool fw_volume_find(fw_engine *engine, const char *name, bool *exists, char **image,
                    const fw_cancel *cancel, fw_error *err)
{
    FW_AUTO_FREE char *path = fw_format("/volumes/%s", name);
    FW_AUTO_JSON json_t *answer = NULL;
    fw_api_request call = {.path = path, .may_be_absent = true, .cancel = cancel};
    bool answered = fw_api_call(engine, &call, &answer, err);
    *exists = answer != NULL;
    *image = fw_copy(fw_json_string(json_object_get(answer, "Labels"), IMAGE_LABEL));
    return answered || fw_error_wrap(err, "inspecting the volume %s", name);
}

bool fw_volume_ensure(fw_engine *engine, const char *name, const char *image,
                      const fw_cancel *cancel, fw_error *err)
{
    bool exists = false;
    FW_AUTO_FREE char *earlier = NULL;
    if (!fw_volume_find(engine, name, &exists, &earlier, cancel, err))
        return false;

    FW_AUTO_JSON json_t *body =
        json_pack("{s:s, s:{s:o}}", "Name", name, "Labels", IMAGE_LABEL, fw_json_text(image));
    fw_api_request call = {
        .method = "POST", .path = "/volumes/create", .json = body, .cancel = cancel};
    FW_AUTO_ERROR fw_error refusal = {0};
    if (exists || fw_api_call(engine, &call, NULL, &refusal))
        return true;
    /* Podman refuses the loser of a race to create it. */
    if (fw_volume_find(engine, name, &exists, &earlier, cancel, err) && exists)
        return true;
    fw_error_copy(err, &refusal);
    return fw_error_wrap(err, "creating the volume %s", name);
}
