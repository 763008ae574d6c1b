#include "checksums.h"

#include <string.h>

#define HEX_LENGTH (sizeof(fw_digest) - 1)

/* Where the line's file name starts; NULL if it is no checksum. */
static const char *path_in(const char *line)
{
    if (strspn(line, "0123456789abcdefABCDEF") != HEX_LENGTH || line[HEX_LENGTH] != ' ')
        return NULL;
    const char *path = line + HEX_LENGTH + strspn(line + HEX_LENGTH, " *");
    return *path ? path : NULL;
}

static const char *name_in(const char *line)
{
    const char *path = path_in(line);
    return path && fw_starts_with(path, "./") ? path + strlen("./") : path;
}

fw_digest fw_checksums_find(const char *text, const char *name)
{
    fw_digest digest = {0};
    FW_AUTO_STRINGS fw_strings lines = {0};
    fw_strings_split(&lines, text, "\r\n");
    FW_EACH (line, lines)
        if (fw_equal(name_in(*line), name))
            memcpy(digest.hex, *line, HEX_LENGTH);
    return digest;
}

/* Appends the lines about which `seen` has nothing from another copy. */
static void add_lines(const char *copy, json_t *seen, fw_strings *lines)
{
    FW_AUTO_JSON json_t *earlier = json_copy(seen);
    FW_AUTO_FREE char *text = fw_replace(copy, "\r\n", "\n");
    for (char *rest = text; rest && *rest;) {
        const char *line = strsep(&rest, "\r\n");
        const char *key = name_in(line) ? name_in(line) : line;
        if (!json_object_get(earlier, key))
            fw_strings_add(lines, line);
        json_object_set_new_nocheck(seen, key, json_true());
    }
}

char *fw_checksums_merge(const fw_strings *copies, const json_t *wheels, fw_checksum_test *is_stale,
                         void *context)
{
    FW_AUTO_JSON json_t *seen = json_object();
    FW_AUTO_STRINGS fw_strings lines = {0};
    for (size_t i = copies->count; i--;)
        add_lines(copies->items[i], seen, &lines);
    FW_AUTO_STRINGS fw_strings added = {0};
    FW_EACH_MEMBER (wheel, digest, wheels)
        if (json_is_string(digest) && !json_object_get(seen, wheel))
            fw_strings_add(&added, wheel);
    fw_strings_sort(&added);

    /* A file that is sorted by name stays so. */
    fw_text text = {0};
    size_t next = 0;
    for (size_t i = 0; i <= lines.count; i++) {
        const char *line = i < lines.count ? lines.items[i] : NULL;
        const char *name = line ? name_in(line) : NULL;
        for (; next < added.count && (!line || (name && strcmp(added.items[next], name) < 0));
             next++)
            fw_text_printf(&text, "%s  %s\n", fw_json_string(wheels, added.items[next]),
                           added.items[next]);
        const char *known = name ? fw_json_string(wheels, name) : NULL;
        if (name && (json_object_get(wheels, name) || !is_stale(context, name)))
            fw_text_printf(&text, "%.*s  %s\n", (int)HEX_LENGTH, known ? known : line,
                           path_in(line));
        else if (line && !name)
            fw_text_printf(&text, "%s\n", line);
    }
    return fw_text_take(&text);
}
