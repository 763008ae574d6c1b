#include "spelling.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "fawheel/base/units.h"
#include "fawheel/matrix/version.h"
#include "names.h"

#define DIGITS "0123456789"
#define HEX DIGITS "abcdef"
#define ALPHANUMERIC DIGITS "abcdefghijklmnopqrstuvwxyz"

enum {
    COMMIT_LENGTH = 40,
    LONGEST_TORCH = 64
};

/* In lower case, and without `prefix` if it has that. */
static char *lowered(const char *word, const char *prefix)
{
    char *text = fw_lower_case(word);
    if (fw_starts_with(text, prefix))
        memmove(text, text + strlen(prefix), strlen(text) - strlen(prefix) + 1);
    return text;
}

/* Returns `text` if it is valid, and frees it otherwise. */
static char *keep_if(bool valid, char *text)
{
    if (valid)
        return text;
    free(text);
    return NULL;
}

static bool is_commit_after(const char *prefix, const char *text)
{
    return fw_starts_with(text, prefix) && strlen(text) == strlen(prefix) + COMMIT_LENGTH &&
           fw_made_of(text + strlen(prefix), HEX);
}

static char *project_version(const char *word)
{
    char *text = lowered(word, "v");
    fw_version version = fw_version_parse(text);
    bool release = version.count >= 3 && (!*version.rest || is_commit_after("@", version.rest));
    return keep_if(release || is_commit_after(FW_COMMIT_PREFIX, text), text);
}

char *fw_any_project_version(const char *word)
{
    char *text = lowered(word, "v");
    fw_version version = fw_version_parse(text);
    const char *commit = strchrnul(version.rest, '@');
    FW_AUTO_FREE char *early = fw_copy_n(version.rest, (size_t)(commit - version.rest));
    bool release =
        version.count >= 2 &&
        fnmatch("?(@(a|b|rc)+([0-9]))?(.post+([0-9]))?(.dev+([0-9]))", early, FNM_EXTMATCH) == 0 &&
        (!*commit || is_commit_after("@", commit));
    return keep_if(release || is_commit_after(FW_COMMIT_PREFIX, text), text);
}

static char *python(const char *word)
{
    FW_AUTO_FREE char *given = lowered(word, "v");
    FW_AUTO_FREE char *text =
        fw_starts_with(given, "cp3") ? fw_format("3.%s", given + 3) : fw_copy(given);
    fw_version version = fw_version_parse(text);
    /* Python 3.1 is what other tools make of 3.10. */
    if (version.count < 2 || version.count > 3 || version.parts[0] < 3 ||
        (version.parts[0] == 3 && version.parts[1] < 6) ||
        (*version.rest && !fw_equal(version.rest, "t")))
        return NULL;
    return fw_format("%d.%d%s", version.parts[0], version.parts[1], version.rest);
}

/* Moves past `word` and a number, if they come next. */
static bool skip_numbered(const char **at, const char *word)
{
    size_t digits = fw_starts_with(*at, word) ? strspn(*at + strlen(word), DIGITS) : 0;
    *at += digits ? strlen(word) + digits : 0;
    return digits;
}

/* PEP 440's normal form, in which a torch names itself. */
static char *torch(const char *word)
{
    char *text = lowered(word, "v");
    fw_version version = fw_version_parse(text);
    const char *at = version.rest;
    if (version.count < 3)
        return keep_if(version.count == 2 && !*at, text);
    if (version.count == 3 &&
        (skip_numbered(&at, "a") || skip_numbered(&at, "b") || skip_numbered(&at, "rc")))
        skip_numbered(&at, ".post");
    skip_numbered(&at, ".dev");
    for (const char *separators = "+";
         *at && strchr(separators, *at) && isalnum((unsigned char)at[1]); separators = "._-")
        at += 1 + strspn(at + 1, ALPHANUMERIC);
    return keep_if(!*at && at - text <= LONGEST_TORCH, text);
}

static char *toolkit(const char *word)
{
    char *text = lowered(word, "v");
    fw_version version = fw_version_parse(text);
    return keep_if(version.count >= 2 && version.count <= 3 && !*version.rest, text);
}

static char *rocm_backend(const char *word)
{
    char *text = lowered(word, "");
    return keep_if(fw_equal(text, "ck") || fw_equal(text, "triton"), text);
}

static char *arch(const char *word)
{
    FW_AUTO_FREE char *text = lowered(word, "sm");
    if (fw_equal(text, "native") ||
        fnmatch("gfx+([0-9a-f])*(:@(xnack|sramecc)[+-])", text, FNM_EXTMATCH) == 0)
        return FW_STEAL(text);
    fw_version version = fw_version_parse(text + (*text == '_'));
    int number = version.count == 2 ? version.parts[0] * 10 + version.parts[1] : version.parts[0];
    if (version.count > 2 || version.parts[1] > 9 || number < 30 || number > 999 ||
        fnmatch("?([af])?(+ptx)", version.rest, FNM_EXTMATCH) != 0)
        return NULL;
    return fw_format("%d%s", number, version.rest + (*version.rest == 'a'));
}

static char *head_dim(const char *word)
{
    fw_version number = fw_version_parse(word); /* Which also takes 128.0. */
    bool whole = number.count <= 2 && !number.parts[1] && !*number.rest;
    return whole && number.parts[0] ? fw_format("%d", number.parts[0]) : NULL;
}

/* Each row is a plain spelling and its synonyms. */
static char *look_up(const char *word, const char *const rows[][4], size_t count)
{
    for (size_t row = 0; row < count; row++)
        for (size_t i = 0; i < FW_COUNT(rows[row]) && rows[row][i]; i++)
            if (fw_same_name(word, rows[row][i]))
                return fw_copy(rows[row][0]);
    return NULL;
}

static char *dtype(const char *word)
{
    static const char *const rows[][4] = {
        {"fp16", "float16", "half"}, {"bf16", "bfloat16"}, {"fp8", "e4m3"}};
    return look_up(word, rows, FW_COUNT(rows));
}

static char *platform(const char *word)
{
    static const char *const rows[][4] = {
        {"linux_x86_64", "linux_amd64", "linux/amd64", "linux"},
        {"linux_aarch64", "linux_arm64", "linux/arm64"},
        {"windows_x86_64", "win_amd64", "windows/amd64", "windows"},
    };
    return look_up(word, rows, FW_COUNT(rows));
}

static char *feature(const char *word)
{
    FW_AUTO_FREE char *text = lowered(word, "");
    return fw_made_of(text, ALPHANUMERIC "_-") ? fw_replace(text, "-", "_") : NULL;
}

/* PEP 440 separates a local version's segments with dots only. */
static char *label(const char *word)
{
    char *text = lowered(word, "+");
    for (char *letter = text; (letter = strpbrk(letter, "-_"));)
        *letter = '.';
    return keep_if(fw_made_of(text, ALPHANUMERIC ".{}") && *text != '.' &&
                       !fw_ends_with(text, ".") && !strstr(text, ".."),
                   text);
}

static char *timeout(const char *word)
{
    int64_t seconds;
    return fw_parse_duration(word, &seconds) && seconds > 0 ? fw_copy(word) : NULL;
}

static char *truth(const char *word)
{
    static const char *const rows[][4] = {{"true"}, {"false"}};
    return look_up(word, rows, FW_COUNT(rows));
}

bool fw_is_selector(const char *word)
{
    return fw_same_name(word, FW_LATEST) || fw_same_name(word, FW_ALL) || fw_git_ref_of(word) ||
           strspn(word, "<>=!");
}

char *fw_plain_selector(fw_key key, const char *word)
{
    const char *ref = fw_git_ref_of(word);
    if (ref)
        return keep_if(key == FW_KEY_VERSION && *ref != '-' &&
                           fw_made_of(ref, FW_ALPHANUMERIC "._/+@#-"),
                       fw_copy(word));
    char *text = strspn(word, "<>=!") ? fw_replace(word, " ", "") : fw_lower_case(word);
    return keep_if(isalpha((unsigned char)*word) || fw_range_valid(word), text);
}

const fw_spelling fw_spellings[FW_KEY_COUNT] = {
    [FW_KEY_VERSION] = {project_version,
                        "a release like 2.8.3 or 2.7.4.post1, latest, git:BRANCH, or "
                        "with a commit's 40 digits, fa3:COMMIT or 2.8.4@COMMIT"},
    [FW_KEY_PYTHON] = {python, "it like \"3.10\" or \"3.13t\"; the quotes keep other tools from "
                               "turning 3.10 into 3.1"},
    [FW_KEY_TORCH] = {torch, "it like 2.9.1, or as a torch names itself, in up to 64 "
                             "characters: 2.9.0.dev20250909, 2.8.0a0+5228986c39.nv25.5"},
    [FW_KEY_CUDA] = {toolkit, "it like \"13.0\" or \"12.8.1\""},
    [FW_KEY_ROCM] = {toolkit, "it like \"7.2\" or \"7.1.1\""},
    [FW_KEY_ROCM_BACKEND] = {rocm_backend, "ck, triton or both"},
    [FW_KEY_ARCHS] = {arch, "targets like 80, 9.0, sm_120 or gfx942, or native"},
    [FW_KEY_HEAD_DIMS] = {head_dim, "whole numbers like 64 or 128"},
    [FW_KEY_DTYPES] = {dtype, "fp16 or bf16, or fp8 for FlashAttention-3"},
    [FW_KEY_DISABLE] = {feature, "features like alibi or softcap"},
    [FW_KEY_LABEL] = {label, "letters and digits, with single dots between"},
    [FW_KEY_TIMEOUT] = {timeout, "a time with its unit, like 90m or 5h30m"},
    [FW_KEY_PLATFORM] = {platform, "linux_x86_64, linux_aarch64 or windows_x86_64"},
    [FW_KEY_PIN_TORCH] = {truth, "true or false"},
};

char *fw_key_plain_word(fw_key key, const char *word)
{
    return fw_spellings[key].plain ? fw_spellings[key].plain(word) : NULL;
}
