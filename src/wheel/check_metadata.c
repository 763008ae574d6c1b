#include <stdlib.h>
#include <string.h>

#include "checks.h"

/* Appends the value of each "Name: value" line before the first blank one. */
static void read_fields(const char *text, const char *name, fw_strings *values)
{
    size_t name_length = strlen(name);
    for (size_t length; (length = strcspn(text, "\r\n")) > 0;) {
        if (strncasecmp(text, name, name_length) == 0 && text[name_length] == ':') {
            const char *value = text + name_length + 1;
            value += strspn(value, " \t");
            const char *end = text + length;
            while (end > value && (end[-1] == ' ' || end[-1] == '\t'))
                end--;
            fw_strings_take(values, fw_copy_n(value, (size_t)(end - value)));
        }
        text += length;
        text += *text == '\r';
        text += *text == '\n';
    }
}

static char *read_field(const fw_text *file, const char *name)
{
    FW_AUTO_STRINGS fw_strings values = {0};
    read_fields(fw_text_string(file), name, &values);
    return values.count ? fw_copy(values.items[0]) : NULL;
}

static void check_identity(const fw_examination *exam, const char *where, const char *project,
                           const char *version)
{
    FW_AUTO_FREE char *normal_project = project ? fw_project_normalize(project) : NULL;
    FW_AUTO_FREE char *normal_version = version ? fw_pep440_normalize(version) : NULL;
    if (!fw_equal(normal_project, exam->name->project))
        fw_add_problem(exam, "the project is %s in the file's name, and %s in %s",
                       exam->name->project, project ? project : "missing", where);
    FW_AUTO_FREE char *public = fw_copy_n(exam->name->version, strcspn(exam->name->version, "+"));
    if (!fw_equal(normal_version, exam->name->version) &&
        !(exam->expected.label_may_be_outside && fw_equal(normal_version, public)))
        fw_add_problem(exam, "the version is %s in the file's name, and %s in %s",
                       exam->name->version, version ? version : "missing", where);
}

/* Appends each PYTHON-ABI-PLATFORM that a tag with dots stands for. */
static void expand_tag(const char *tag, json_t *tags)
{
    FW_AUTO_STRINGS fw_strings parts = {0};
    fw_strings_split(&parts, tag, "-");
    fw_strings sets[3] = {{0}};
    for (size_t i = 0; i < FW_COUNT(sets) && parts.count == FW_COUNT(sets) && strlen(tag) < 256;
         i++)
        fw_strings_split(&sets[i], parts.items[i], ".");
    FW_EACH (python, sets[0]) {
        FW_EACH (abi, sets[1]) {
            FW_EACH (platform, sets[2]) {
                FW_AUTO_FREE char *one = fw_format("%s-%s-%s", *python, *abi, *platform);
                json_object_set_new_nocheck(tags, one, json_true());
            }
        }
    }
    for (size_t i = 0; i < FW_COUNT(sets); i++)
        fw_strings_clear(&sets[i]);
}

static void check_tags(const fw_examination *exam)
{
    enum {
        MOST_TAGS = 64
    };
    const fw_wheel_name *name = exam->name;
    FW_AUTO_FREE char *named = fw_format("%s-%s-%s", name->python, name->abi, name->platform);
    FW_AUTO_STRINGS fw_strings lines = {0};
    read_fields(fw_text_string(&exam->contents->wheel), "Tag", &lines);
    FW_AUTO_JSON json_t *in_name = json_object();
    FW_AUTO_JSON json_t *in_file = json_object();
    expand_tag(named, in_name);
    for (size_t i = 0; i < lines.count && json_object_size(in_file) <= MOST_TAGS; i++)
        expand_tag(lines.items[i], in_file);
    if (json_equal(in_name, in_file))
        return;
    FW_AUTO_FREE char *listed = fw_strings_join(&lines, ", ");
    fw_add_problem(exam, "the tags are %s in the file's name, and %.300s in WHEEL", named,
                   lines.count ? listed : "missing");
}

void fw_check_metadata(const fw_examination *exam)
{
    const fw_wheel_contents *contents = exam->contents;
    if (contents->info_folders.count != 1) {
        fw_add_problem(exam, "it has %zu .dist-info folders, and must have one",
                       contents->info_folders.count);
        return;
    }
    fw_verdict *verdict = exam->verdict;
    verdict->project = read_field(&contents->metadata, "Name");
    verdict->version = read_field(&contents->metadata, "Version");
    size_t problems = verdict->problems.count;
    check_identity(exam, "METADATA", verdict->project, verdict->version);

    /* NAME-VERSION.dist-info. It follows METADATA, so a second complaint would say nothing new. */
    FW_AUTO_FREE char *folder = fw_copy(contents->info_folders.items[0]);
    folder[strlen(folder) - strlen(".dist-info")] = '\0';
    char *dash = strrchr(folder, '-');
    if (dash)
        *dash = '\0';
    if (verdict->problems.count == problems)
        check_identity(exam, "the .dist-info folder's name", folder, dash ? dash + 1 : NULL);

    FW_AUTO_FREE char *format = read_field(&contents->wheel, "Wheel-Version");
    if (!format || !fw_starts_with(format, "1."))
        fw_add_problem(exam, "WHEEL is missing, or its Wheel-Version is not 1.x");
    else
        check_tags(exam);
}
