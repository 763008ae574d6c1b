#include "fawheel/executor/image.h"

#include <stdlib.h>

#include "executor/registry/reference.h"
#include "fawheel/base/text.h"

void fw_image_clear(fw_image *image)
{
    free(image->id);
    free(image->repo_digest);
    free(image->platform);
    *image = (fw_image){0};
}

char *fw_image_at(const char *reference, const char *digest)
{
    FW_AUTO(fw_reference_clear) fw_reference parts = {0};
    FW_AUTO_ERROR fw_error told_later = {0};
    return digest && fw_reference_parse(reference, &parts, &told_later)
               ? fw_format("%s@%s", parts.repository, digest)
               : fw_copy(reference);
}

char *fw_image_reference(fw_image_request request)
{
    return fw_image_at(request.name, request.base ? NULL : request.digest);
}
