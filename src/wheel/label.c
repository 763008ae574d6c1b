#include "fawheel/wheel/label.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "fawheel/wheel/name.h"

#define DIGITS "0123456789"
#define LOCAL "local"

/* Published names hold these letters, so none may change its meaning. */
static const char *const segment_of_letter['z' - 'a' + 1] = {
    ['a' - 'a'] = "noappendkv",   ['b' - 'a'] = "nobackward",    ['c' - 'a'] = "nocluster",
    ['d' - 'a'] = "nohdimdiff64", ['e' - 'a'] = "nohdimdiff192", ['g' - 'a'] = "nopackgqa",
    ['i' - 'a'] = "noalibi",      ['l' - 'a'] = "nolocal",       ['o' - 'a'] = "nodropout",
    ['p' - 'a'] = "nopagedkv",    ['s' - 'a'] = "nosoftcap",     ['t' - 'a'] = "nosplit",
    ['u' - 'a'] = "nounevenk",    ['v' - 'a'] = "novarlen",
};

static char letter_of(const char *segment)
{
    for (size_t i = 0; i < FW_COUNT(segment_of_letter); i++)
        if (fw_equal(segment, segment_of_letter[i]))
            return (char)('a' + i);
    return '\0';
}

char *fw_label_shorten(const char *label)
{
    FW_AUTO_STRINGS fw_strings segments = {0}, kept = {0};
    FW_AUTO_TEXT fw_text letters = {0};
    fw_strings_split(&segments, label, ".");
    FW_EACH (segment, segments) {
        char letter = letter_of(*segment);
        if (letter)
            fw_text_add_n(&letters, &letter, 1);
        else
            fw_strings_add(&kept, *segment);
    }
    if (letters.length)
        fw_strings_take(&kept, fw_format("no%zu%s", letters.length, letters.data));
    return fw_strings_join(&kept, ".");
}

/* The letters of a short segment, or NULL. The count tells one from a user's own word. */
static const char *letters_in(const char *segment)
{
    if (!fw_starts_with(segment, "no") || !isdigit((unsigned char)segment[2]))
        return NULL;
    char *letters;
    unsigned long count = strtoul(segment + 2, &letters, 10);
    for (const char *letter = letters; *letter; letter++)
        if (*letter < 'a' || *letter > 'z' || !segment_of_letter[*letter - 'a'])
            return NULL;
    return count && count == strlen(letters) ? letters : NULL;
}

char *fw_label_expand(const char *label)
{
    FW_AUTO_STRINGS fw_strings segments = {0}, expanded = {0};
    fw_strings_split(&segments, label, ".");
    FW_EACH (segment, segments) {
        const char *letter = letters_in(*segment);
        if (!letter)
            fw_strings_add(&expanded, *segment);
        for (; letter && *letter; letter++)
            fw_strings_add(&expanded, segment_of_letter[*letter - 'a']);
    }
    return fw_strings_join(&expanded, ".");
}

static bool is_like(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

fw_label_limits fw_label_read_limits(const char *label)
{
    fw_label_limits limits = {0};
    FW_AUTO_FREE char *whole = fw_label_expand(label);
    FW_AUTO_STRINGS fw_strings segments = {0};
    fw_strings_split(&segments, whole, ".");
    FW_EACH (segment, segments) {
        if (is_like("+(sm[0-9]+([0-9])?([af]))", *segment)) {
            fw_strings_split(&limits.archs, *segment, "sm");
        } else if (is_like("+(gfx+([0-9a-f]))", *segment)) {
            FW_AUTO_FREE char *apart = fw_replace(*segment, "gfx", " gfx");
            fw_strings_split(&limits.archs, apart, " ");
        } else if (is_like("hdim+([0-9])", *segment)) {
            fw_strings_add(&limits.head_dims, *segment + strlen("hdim"));
        } else if (is_like("@(fp16|bf16|fp8)", *segment)) {
            fw_strings_add(&limits.dtypes, *segment);
        } else if (letter_of(*segment)) {
            fw_strings_add(&limits.without, *segment + strlen("no"));
        } else {
            fw_strings_add(&limits.others, *segment);
        }
    }
    return limits;
}

void fw_label_limits_clear(fw_label_limits *limits)
{
    fw_strings *lists[] = {&limits->archs, &limits->head_dims, &limits->dtypes, &limits->without,
                           &limits->others};
    for (size_t i = 0; i < FW_COUNT(lists); i++)
        fw_strings_clear(lists[i]);
}

/* The label names the toolkit anyway. A vendor's commit after it matters only before a release. */
static bool names_only_toolkit(const char *local, bool is_pre_release)
{
    size_t word = fw_starts_with(local, "cu") ? 2 : fw_starts_with(local, "rocm") ? 4 : 0;
    size_t number = strspn(local + word, DIGITS ".");
    return word && number && !(is_pre_release && local[word + number]);
}

char *fw_label_torch_mark(const char *torch)
{
    FW_AUTO_FREE char *normal = fw_pep440_normalize(torch);
    char *local = normal;
    const char *version = strsep(&local, "+");
    const char *suffix = version ? version + strspn(version, DIGITS ".") : "";
    const char *date = strstr(suffix, "dev");
    int length = (int)(date ? (size_t)(date - suffix) : strlen(suffix));
    bool adds_local = local && !names_only_toolkit(local, length && *suffix != 'p');
    FW_AUTO_FREE char *mark =
        fw_format("%.*s%s%s", length, suffix, adds_local ? LOCAL : "", adds_local ? local : "");
    return fw_replace(mark, ".", "");
}

size_t fw_label_torch_mark_length(const char *text)
{
    static const char *const numbered[] = {"a", "b", "rc", "post"};
    bool is_mark = fw_starts_with(text, LOCAL);
    for (size_t i = 0; i < FW_COUNT(numbered); i++)
        is_mark |=
            fw_starts_with(text, numbered[i]) && isdigit((unsigned char)text[strlen(numbered[i])]);
    return is_mark ? strcspn(text, ".") : 0;
}
