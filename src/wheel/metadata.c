#include "fawheel/wheel/metadata.h"

#include <fnmatch.h>
#include <string.h>
#include <strings.h>

#include "fawheel/archive/reader.h"
#include "fawheel/base/text.h"
#include "fawheel/base/units.h"

#define LARGEST_METADATA (16 * FW_MIB)
#define FIELD "Requires-Python:"

char *fw_wheel_metadata(const char *path)
{
    FW_AUTO_ERROR fw_error told_by_verify = {0};
    FW_AUTO(fw_archive_close) fw_archive *zip = fw_archive_open_zip(path, &told_by_verify);
    fw_member member;
    while (zip && fw_archive_next(zip, &member, &told_by_verify) > 0) {
        if (fnmatch("*.dist-info/METADATA", member.name, FNM_PATHNAME) != 0)
            continue;
        FW_AUTO_TEXT fw_text text = {0};
        char block[16384];
        ssize_t length;
        while ((length = fw_archive_read(zip, block, sizeof block, &told_by_verify)) > 0 &&
               text.length < LARGEST_METADATA)
            fw_text_add_n(&text, block, (size_t)length);
        return length == 0 && text.length && strlen(text.data) == text.length ? fw_text_take(&text)
                                                                              : NULL;
    }
    return NULL;
}

char *fw_metadata_requires_python(const char *metadata)
{
    for (const char *line = metadata; line && *line && *line != '\r' && *line != '\n';) {
        if (strncasecmp(line, FIELD, strlen(FIELD)) == 0) {
            line += strlen(FIELD) + strspn(line + strlen(FIELD), " \t");
            return strcspn(line, "\r\n") ? fw_copy_n(line, strcspn(line, "\r\n")) : NULL;
        }
        line = strchr(line, '\n');
        line = line ? line + 1 : NULL;
    }
    return NULL;
}
