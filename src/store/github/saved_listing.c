/* Listings of releases that someone saved in a file. */
#include <string.h>

#include "fawheel/base/encoding.h"
#include "fawheel/base/files.h"
#include "fawheel/base/units.h"
#include "releases.h"

#define LARGEST_LISTING (512 * FW_MIB)
#define BLANKS " \t\r\n"

/* `gh api --slurp` gives an array of pages, and asking for one release gives an object. */
static bool add_value(const json_t *value, fw_releases *releases, fw_error *err)
{
    if (!json_is_array(value))
        return fw_release_parse(value, releases, err);
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!add_value(json_array_get(value, i), releases, err))
            return false;
    return true;
}

static int count_lines(const char *start, const char *end)
{
    int lines = 0;
    for (; start < end; start++)
        lines += *start == '\n';
    return lines;
}

static bool add_text(const char *start, fw_releases *releases, fw_error *err)
{
    const char *end = start + strlen(start);
    const char *text = start;
    do {
        json_error_t problem;
        FW_AUTO_JSON json_t *value =
            json_loadb(text, (size_t)(end - text), JSON_DISABLE_EOF_CHECK, &problem);
        if (!value)
            return fw_fail(err, FW_ERROR_USAGE, "line %d, column %d: %s",
                           count_lines(start, text) + problem.line, problem.column, problem.text);
        if (!add_value(value, releases, err))
            return false;
        text += problem.position;
    } while (text[strspn(text, BLANKS)]);
    return true;
}

bool fw_releases_read_file(const char *path, fw_releases *releases, fw_error *err)
{
    FW_AUTO_TEXT fw_text bytes = {0};
    if (fw_file_read(path, LARGEST_LISTING, &bytes, err)) {
        FW_AUTO_FREE char *text = fw_decode_text(bytes.data, bytes.length);
        fw_text_clear(&bytes);
        if (text ? add_text(text, releases, err) : fw_fail(err, FW_ERROR_USAGE, "it is not text"))
            return true;
        fw_error_wrap(err, "%s", path);
    }
    err->kind = FW_ERROR_USAGE;
    return fw_error_hint(err, "save a listing with `gh api --paginate repos/OWNER/NAME/releases`");
}
