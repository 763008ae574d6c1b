#include "fawheel/cache/pack_file.h"

#include <string.h>

#include "fawheel/archive/reader.h"
#include "fawheel/base/units.h"

#define DIGEST_LENGTH 32
#define MOST_ENTRIES 1000000

int fw_pack_name_count(const char *name, const char *kernel_group)
{
    if (!fw_starts_with(name, kernel_group) || name[strlen(kernel_group)] != '.')
        return 0;
    const char *number = name + strlen(kernel_group) + 1;
    const char *dot = strchrnul(number, '.');
    FW_AUTO_FREE char *digits = fw_copy_n(number, (size_t)(dot - number));
    int64_t count = 0;
    return *dot && strspn(dot + 1, "0123456789abcdef") == DIGEST_LENGTH &&
                   fw_equal(dot + 1 + DIGEST_LENGTH, FW_PACK_SUFFIX) &&
                   fw_parse_integer(digits, 1, MOST_ENTRIES, &count)
               ? (int)count
               : 0;
}

char *fw_pack_current_name(const char *name, const json_t *groups)
{
    for (size_t i = 0; i < json_array_size(groups); i++) {
        const char *group = json_string_value(json_array_get(groups, i));
        if (fw_pack_name_count(name, group))
            return fw_format("%s%s", json_string_value(json_array_get(groups, 0)),
                             name + strlen(group));
    }
    return NULL;
}

bool fw_pack_is_object(const char *member)
{
    return fw_ends_with(member, ".o");
}

bool fw_pack_name_fits(const char *name, fw_digest digest)
{
    FW_AUTO_FREE char *ending = fw_format(".%.*s" FW_PACK_SUFFIX, DIGEST_LENGTH, digest.hex);
    return fw_ends_with(name, ending);
}

static json_t *read_header(fw_archive *archive, fw_error *err)
{
    fw_member member;
    int found = fw_archive_next(archive, &member, err);
    if (found < 0)
        return NULL;
    if (!found || !fw_equal(member.name, "pack.json") || member.size > 16 * FW_MIB) {
        fw_fail(err, FW_ERROR_FAILED, "it does not begin with pack.json");
        return NULL;
    }
    FW_AUTO_TEXT fw_text text = {0};
    char buffer[4096];
    ssize_t length;
    while ((length = fw_archive_read(archive, buffer, sizeof buffer, err)) > 0)
        fw_text_add_n(&text, buffer, (size_t)length);
    return length < 0 ? NULL : fw_json_parse(fw_text_string(&text), text.length, err);
}

char *fw_pack_read(const char *path, const char *kernel_group, json_t *members, json_t **units,
                   fw_digest *digest, fw_error *err)
{
    FW_AUTO(fw_archive_close) fw_archive *archive = fw_archive_open(path, err);
    FW_AUTO_JSON json_t *header = archive ? read_header(archive, err) : NULL;
    if (!header)
        return NULL;
    const char *group = fw_json_string(header, "group");
    int count = 0;
    int found = 0;
    fw_member member;
    while (group && json_object_size(members) < MOST_ENTRIES &&
           (found = fw_archive_next(archive, &member, err)) > 0) {
        FW_AUTO_FREE char *name = fw_format("%s/%s", group, member.name);
        bool is_entry = fw_pack_is_object(name) || fw_ends_with(name, ".step");
        count += is_entry && !json_object_get(members, name);
        json_object_set_new(members, name, json_true());
    }
    if (found < 0)
        return NULL;
    if (!count || count - fw_json_integer(header, "entries") != fw_json_integer(header, "steps")) {
        fw_fail(err, FW_ERROR_FAILED, "it does not hold the kernels that it lists");
        return NULL;
    }
    *units = json_incref(json_object_get(header, "units"));
    return fw_sha256_file(path, digest, err) ? fw_format("%s.%d.%.*s" FW_PACK_SUFFIX, kernel_group,
                                                         count, DIGEST_LENGTH, digest->hex)
                                             : NULL;
}
