/* Feeds files to a fuzz target, in a build without libFuzzer. */
#include <stdio.h>
#include <string.h>

#include "fawheel/base/files.h"
#include "targets.h"

int main(int count, char **paths)
{
    for (int i = 1; i < count; i++) {
        FW_AUTO_TEXT fw_text content = {0};
        FW_AUTO_ERROR fw_error err = {0};
        if (!fw_file_read(paths[i], SIZE_MAX / 2, &content, &err))
            return 1;
        /* An exact copy, so that the sanitizer sees a read past the end. */
        FW_AUTO_FREE uint8_t *bytes = fw_alloc(content.length);
        memcpy(bytes, fw_text_string(&content), content.length);
        LLVMFuzzerTestOneInput(bytes, content.length);
    }
    printf("%d\n", count - 1);
    return 0;
}
