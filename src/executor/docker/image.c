#include "image.h"

#include "api.h"
#include "executor/platform.h"
#include "executor/registry/reference.h"
#include "fawheel/http/url.h"

/* An image that was pulled under several names has a digest for each. */
static const char *repo_digest(const json_t *digests, const char *repository)
{
    FW_AUTO_FREE char *prefix = fw_format("%s@", repository);
    FW_EACH_ITEM (digest, digests)
        if (json_is_string(digest) && fw_starts_with(json_string_value(digest), prefix))
            return json_string_value(digest);
    return json_string_value(json_array_get(digests, 0));
}

bool fw_image_inspect(fw_engine *engine, const char *reference, fw_image *image,
                      const fw_cancel *cancel, fw_error *err)
{
    FW_AUTO(fw_reference_clear) fw_reference parts = {0};
    if (!fw_reference_parse(reference, &parts, err))
        return false;
    FW_AUTO_FREE char *path = fw_format("/images/%s/json", reference);
    FW_AUTO_JSON json_t *answer = NULL;
    fw_api_request call = {.path = path, .may_be_absent = true, .cancel = cancel};
    if (!fw_api_call(engine, &call, &answer, err))
        return fw_error_wrap(err, "inspecting the image %s", reference);
    if (!answer)
        return true;

    const char *os = fw_json_string(answer, "Os");
    const char *architecture = fw_json_string(answer, "Architecture");
    /* containerd's store leaves both empty when it holds only another platform's image. */
    image->platform = fw_platform_for_wheel(
        os && *os ? os : "unknown", architecture && *architecture ? architecture : "unknown");
    image->id = fw_copy(fw_json_string(answer, "Id"));
    image->repo_digest =
        fw_copy(repo_digest(json_object_get(answer, "RepoDigests"), parts.repository));
    return true;
}

bool fw_image_offer_name(fw_engine *engine, const char *id, const char *name,
                         const fw_cancel *cancel, fw_error *err)
{
    FW_AUTO(fw_reference_clear) fw_reference parts = {0};
    FW_AUTO(fw_image_clear) fw_image holder = {0};
    if (!fw_reference_parse(name, &parts, err) ||
        !fw_image_inspect(engine, name, &holder, cancel, err))
        return false;
    FW_AUTO_TEXT fw_text path = {0};
    fw_text_printf(&path, "/images/%s/tag", id);
    fw_url_add_query(&path, "repo", parts.repository);
    fw_url_add_query(&path, "tag", parts.version);
    fw_api_request call = {.method = "POST", .path = path.data, .cancel = cancel};
    return holder.id || fw_api_call(engine, &call, NULL, err) ||
           fw_error_wrap(err, "naming the image %s", name);
}

bool fw_image_check(fw_engine *engine, const char *reference, const char *platform,
                    const fw_cancel *cancel, fw_error *err)
{
    FW_AUTO(fw_image_clear) fw_image image = {0};
    if (!fw_image_inspect(engine, reference, &image, cancel, err))
        return false;
    if (!image.id)
        return fw_fail(err, FW_ERROR_FAILED, "the engine has no image %s", reference);
    /* Of an image for several platforms, inspecting shows only one. */
    if (!platform || fw_equal(image.platform, platform) || engine->info.multi_platform_images)
        return true;
    fw_fail(err, FW_ERROR_FAILED, "the image %s is for %s, not %s", reference, image.platform,
            platform);
    return fw_error_hint(err, "choose an image that is made for %s", platform);
}
