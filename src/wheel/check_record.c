#include <inttypes.h>
#include <string.h>

#include "checks.h"
#include "fawheel/base/base64.h"
#include "fawheel/base/units.h"

/* Reads one CSV field, and stops at the comma or line ending after it. */
static char *read_field(const char **cursor)
{
    fw_text field = {0};
    const char *at = *cursor;
    for (bool quoted = false; *at && (quoted || !strchr(",\r\n", *at)); at++) {
        if (*at == '"' && quoted && at[1] == '"')
            fw_text_add_n(&field, at++, 1);
        else if (*at == '"' && (quoted || at == *cursor))
            quoted = !quoted;
        else
            fw_text_add_n(&field, at, 1);
    }
    *cursor = at;
    return fw_text_take(&field);
}

static void read_row(const char **cursor, fw_strings *row)
{
    for (fw_strings_take(row, read_field(cursor)); **cursor == ',';) {
        ++*cursor;
        fw_strings_take(row, read_field(cursor));
    }
}

static bool has_hash(const fw_wheel_file *file, const char *listed)
{
    FW_AUTO_FREE char *encoded = fw_base64url_encode(file->sha256, sizeof file->sha256);
    if (!strchr(listed, '=')) /* As the specification has it; some tools keep the padding. */
        encoded[strcspn(encoded, "=")] = '\0';
    return fw_equal(encoded, listed);
}

static bool lists_itself(const char *name)
{
    return fw_ends_with(name, ".dist-info/RECORD") || fw_ends_with(name, ".dist-info/RECORD.jws") ||
           fw_ends_with(name, ".dist-info/RECORD.p7s");
}

static void check_row(const fw_examination *exam, const fw_wheel_file *file, const char *hash,
                      const char *size_text)
{
    int64_t size = -1;
    if (!*hash && lists_itself(file->name))
        return;
    if (!fw_starts_with(hash, "sha256="))
        fw_add_problem(exam, "RECORD has no SHA-256 for %s", file->name);
    else if (!has_hash(file, hash + strlen("sha256=")))
        fw_add_problem(exam, "%s does not have the hash that RECORD gives", file->name);
    else if (*size_text &&
             (!fw_parse_integer(size_text, 0, INT64_MAX, &size) || size != file->size))
        fw_add_problem(exam, "%s has %" PRId64 " bytes, and RECORD says %.20s", file->name,
                       file->size, size_text);
}

void fw_check_record(const fw_examination *exam)
{
    const fw_wheel_contents *contents = exam->contents;
    if (!contents->record.data) {
        fw_add_problem(exam, "it has no RECORD");
        return;
    }
    FW_AUTO_FREE bool *listed = fw_alloc(contents->files.count * sizeof *listed);
    for (const char *at = contents->record.data; *(at += strspn(at, "\r\n"));) {
        FW_AUTO_STRINGS fw_strings row = {0};
        read_row(&at, &row);
        /* Older tools on Windows wrote backslashes. */
        FW_AUTO_FREE char *name = fw_replace(row.items[0], "\\", "/");
        const fw_wheel_file *file = fw_wheel_contents_find(contents, name);
        if (file)
            listed[file - contents->files.items] = true;
        if (row.count != 3)
            fw_add_problem(exam, "RECORD's row for %.200s has %zu fields, not 3", name, row.count);
        else if (file)
            check_row(exam, file, row.items[1], row.items[2]);
        else if (!fw_ends_with(name, "/"))
            fw_add_problem(exam, "RECORD lists %.200s, which is not in the wheel", name);
    }
    for (size_t i = 0; i < contents->files.count; i++)
        if (!listed[i] && !lists_itself(contents->files.items[i].name))
            fw_add_problem(exam, "%s is not in RECORD", contents->files.items[i].name);
}
