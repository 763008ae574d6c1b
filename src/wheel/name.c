#include "fawheel/wheel/name.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "fawheel/base/text.h"

#define DIGITS "0123456789"
#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz"
#define WORD DIGITS LOWER_CASE "ABCDEFGHIJKLMNOPQRSTUVWXYZ_"
#define SEPARATORS "-_."
#define SPACES " \t\r\n\f\v"

typedef struct {
    const char *written;
    const char *normal;
} spelling;

/* A spelling comes before those that are a prefix of it. */
static const spelling pre_release[] = {{"alpha", "a"}, {"a", "a"},        {"beta", "b"},
                                       {"b", "b"},     {"preview", "rc"}, {"pre", "rc"},
                                       {"rc", "rc"},   {"c", "rc"}};
static const spelling post_release[] = {{"post", ".post"}, {"rev", ".post"}, {"r", ".post"}};
static const spelling dev_release[] = {{"dev", ".dev"}};

static const char *past_separator(const char *at)
{
    return *at && strchr(SEPARATORS, *at) ? at + 1 : at;
}

/* Each take_ function moves `*at` past what it recognises, and adds that to `normal`. */

static bool take_number(const char **at, fw_text *normal)
{
    size_t length = strspn(*at, DIGITS);
    if (length == 0)
        return false;
    size_t zeroes = strspn(*at, "0");
    if (zeroes == length)
        zeroes--;
    fw_text_add_n(normal, *at + zeroes, length - zeroes);
    *at += length;
    return true;
}

static void take_epoch(const char **at, fw_text *normal)
{
    size_t length = strspn(*at, DIGITS);
    if (length == 0 || (*at)[length] != '!')
        return;
    const char *epoch = *at;
    if (strspn(epoch, "0") < length && take_number(&epoch, normal))
        fw_text_add(normal, "!");
    *at += length + 1;
}

/* Takes `mark` and a number, written as `normal_mark` and that number. */
static bool take_marked_number(const char **at, char mark, const char *normal_mark, fw_text *normal)
{
    if (**at != mark || !isdigit((unsigned char)(*at)[1]))
        return false;
    (*at)++;
    fw_text_add(normal, normal_mark);
    return take_number(at, normal);
}

static void take_suffix(const char **at, const spelling *spellings, size_t count, fw_text *normal)
{
    const char *word = past_separator(*at);
    for (size_t i = 0; i < count; i++) {
        if (!fw_starts_with(word, spellings[i].written))
            continue;
        *at = past_separator(word + strlen(spellings[i].written));
        fw_text_add(normal, spellings[i].normal);
        if (!take_number(at, normal))
            fw_text_add(normal, "0");
        return;
    }
}

static void take_label(const char **at, fw_text *normal)
{
    if (**at != '+')
        return;
    const char *mark = "+";
    do {
        size_t length = strspn(*at + 1, DIGITS LOWER_CASE);
        if (length == 0)
            return;
        const char *segment = *at + 1;
        *at = segment + length;
        fw_text_add(normal, mark);
        if (strspn(segment, DIGITS) == length)
            take_number(&segment, normal);
        else
            fw_text_add_n(normal, segment, length);
        mark = ".";
    } while (past_separator(*at) != *at);
}

char *fw_pep440_normalize(const char *version)
{
    FW_AUTO_FREE char *lower = fw_lower_case(version);
    FW_AUTO_TEXT fw_text normal = {0};
    const char *at = lower + strspn(lower, SPACES);
    if (*at == 'v')
        at++;
    take_epoch(&at, &normal);
    if (!take_number(&at, &normal))
        return NULL;
    while (take_marked_number(&at, '.', ".", &normal))
        continue;
    take_suffix(&at, pre_release, FW_COUNT(pre_release), &normal);
    if (!take_marked_number(&at, '-', ".post", &normal))
        take_suffix(&at, post_release, FW_COUNT(post_release), &normal);
    take_suffix(&at, dev_release, FW_COUNT(dev_release), &normal);
    take_label(&at, &normal);
    return at[strspn(at, SPACES)] == '\0' ? fw_text_take(&normal) : NULL;
}

char *fw_project_normalize(const char *project)
{
    FW_AUTO_FREE char *lower = fw_lower_case(project);
    FW_AUTO_STRINGS fw_strings words = {0};
    fw_strings_split(&words, lower, SEPARATORS);
    return fw_strings_join(&words, "-");
}

/* Words of letters, digits and underscores, with single dots between them. */
static bool is_dotted_words(const char *text)
{
    for (size_t length; (length = strspn(text, WORD)) > 0; text += length + 1)
        if (text[length] != '.')
            return text[length] == '\0';
    return false;
}

static bool check_parts(const fw_strings *parts, fw_error *err)
{
    for (size_t i = 0; i < parts->count; i++)
        if (i != 1 && !is_dotted_words(parts->items[i]))
            return fw_fail(err, FW_ERROR_FAILED,
                           "the part \"%s\" is not made of letters, digits, _ and .",
                           parts->items[i]);
    if (parts->count == 6 && !isdigit((unsigned char)parts->items[2][0]))
        return fw_fail(err, FW_ERROR_FAILED, "the build tag \"%s\" does not start with a digit",
                       parts->items[2]);
    return true;
}

static bool read_name(const char *file_name, fw_wheel_name *name, fw_error *err)
{
    if (!fw_ends_with(file_name, ".whl"))
        return fw_fail(err, FW_ERROR_FAILED, "it does not end in .whl");
    FW_AUTO_FREE char *stem = fw_copy_n(file_name, strlen(file_name) - strlen(".whl"));
    FW_AUTO_STRINGS fw_strings parts = {0};
    for (char *rest = stem; rest;)
        fw_strings_add(&parts, strsep(&rest, "-"));
    if (parts.count != 5 && parts.count != 6)
        return fw_fail(err, FW_ERROR_FAILED, "it is not PROJECT-VERSION-PYTHON-ABI-PLATFORM.whl");
    if (!check_parts(&parts, err))
        return false;
    char *version = strpbrk(parts.items[1], SPACES) ? NULL : fw_pep440_normalize(parts.items[1]);
    if (!version)
        return fw_fail(err, FW_ERROR_FAILED, "\"%s\" is not a version", parts.items[1]);
    const char *plus = strchr(version, '+');
    char **tags = &parts.items[parts.count - 3];
    *name = (fw_wheel_name){
        .project = fw_project_normalize(parts.items[0]),
        .version = version,
        .label = plus ? fw_copy(plus + 1) : NULL,
        .build = parts.count == 6 ? fw_copy(parts.items[2]) : NULL,
        .python = fw_copy(tags[0]),
        .abi = fw_copy(tags[1]),
        .platform = fw_copy(tags[2]),
    };
    return true;
}

bool fw_wheel_name_parse(const char *file_name, fw_wheel_name *name, fw_error *err)
{
    if (read_name(file_name, name, err))
        return true;
    fw_error_hint(err, "give the file the name that it was built with, such as "
                       "flash_attn-2.8.3+cu128torch2.9-cp312-cp312-linux_x86_64.whl");
    return fw_error_wrap(err, "not the name of a wheel");
}

void fw_wheel_name_clear(fw_wheel_name *name)
{
    free(name->project);
    free(name->version);
    free(name->label);
    free(name->build);
    free(name->python);
    free(name->abi);
    free(name->platform);
    *name = (fw_wheel_name){0};
}

/* "x86_64" for linux_x86_64, manylinux2014_x86_64 and manylinux_2_28_x86_64; else NULL. Of a set
 * of tags the first counts. */
static char *linux_cpu(const char *platform)
{
    if (!fw_starts_with(platform, "linux_") && !fw_starts_with(platform, "manylinux"))
        return NULL;
    const char *cpu = platform + strspn(platform, LOWER_CASE);
    cpu += strspn(cpu, DIGITS "_");
    return fw_copy_n(cpu, strcspn(cpu, "."));
}

char *fw_wheel_build_key(const char *file_name)
{
    FW_AUTO_ERROR fw_error ignored = {0};
    FW_AUTO_WHEEL_NAME fw_wheel_name name = {0};
    if (!read_name(file_name, &name, &ignored) || !name.platform)
        return NULL;
    FW_AUTO_FREE char *cpu = linux_cpu(name.platform);
    return fw_format("%s %s %s %s %s %s%s", name.project, name.version,
                     name.build ? name.build : "", name.python, name.abi, cpu ? "linux_" : "",
                     cpu ? cpu : name.platform);
}

bool fw_wheel_same_build(const char *a, const char *b)
{
    FW_AUTO_FREE char *key_a = fw_wheel_build_key(a);
    FW_AUTO_FREE char *key_b = fw_wheel_build_key(b);
    return key_a && fw_equal(key_a, key_b);
}

bool fw_wheel_is_twin(const char *twin, const char *plain)
{
    return fw_wheel_same_build(twin, plain) && fw_starts_with(strrchr(twin, '-'), "-manylinux") &&
           fw_starts_with(strrchr(plain, '-'), "-linux_");
}
