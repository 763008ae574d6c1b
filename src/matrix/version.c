#include "fawheel/matrix/version.h"

#include <stdlib.h>
#include <string.h>

#include "fawheel/base/text.h"

enum {
    MAX_DIGITS = 6,
    ALL_PARTS = 4
};

/* Reads `prefix` and a number with no needless zero, or leaves `*text` where it was. */
static bool take_number(const char **text, const char *prefix, int *number)
{
    if (!fw_starts_with(*text, prefix))
        return false;
    const char *start = *text + strlen(prefix);
    size_t digits = strspn(start, "0123456789");
    if (!digits || digits > MAX_DIGITS || (digits > 1 && *start == '0'))
        return false;
    *number = (int)strtol(start, NULL, 10);
    *text = start + digits;
    return true;
}

fw_version fw_version_parse(const char *text)
{
    fw_version version = {.rest = text};
    while (version.count < 3 &&
           take_number(&version.rest, version.count ? "." : "", &version.parts[version.count]))
        version.count++;
    if (version.count == 3 && take_number(&version.rest, ".post", &version.parts[3]))
        version.parts[version.count++]++;
    return version;
}

int fw_version_compare(fw_version a, fw_version b, int parts)
{
    for (int i = 0; i < parts; i++)
        if (a.parts[i] != b.parts[i])
            return a.parts[i] < b.parts[i] ? -1 : 1;
    return 0;
}

int fw_version_order(const char *a, const char *b)
{
    return fw_version_compare(fw_version_parse(a), fw_version_parse(b), ALL_PARTS);
}

char *fw_minor_version(const char *version)
{
    fw_version parsed = fw_version_parse(version);
    return fw_format("%d.%d", parsed.parts[0], parsed.parts[1]);
}

/* Returns whether the range is well formed, and says in `holds` whether `version` is in it. */
static bool evaluate(const char *range, fw_version version, bool *holds)
{
    static const struct {
        const char *sign;
        bool accepts[3]; /* Less, equal, greater. */
    } operators[] = {
        {">=", {false, true, true}},  {"<=", {true, true, false}}, {"!=", {true, false, true}},
        {"==", {false, true, false}}, {">", {false, false, true}}, {"<", {true, false, false}},
        {"", {false, true, false}},
    };
    *holds = true;
    do {
        range += strspn(range, " ");
        size_t i = 0;
        while (!fw_starts_with(range, operators[i].sign))
            i++;
        range += strlen(operators[i].sign);
        fw_version bound = fw_version_parse(range + strspn(range, " "));
        if (!bound.count)
            return false;
        *holds &= operators[i].accepts[fw_version_compare(version, bound, bound.count) + 1];
        range = bound.rest + strspn(bound.rest, " ");
    } while (*range++ == ',');
    return range[-1] == '\0';
}

bool fw_range_valid(const char *range)
{
    bool holds;
    return evaluate(range, (fw_version){0}, &holds);
}

bool fw_range_holds(const char *range, const char *version)
{
    bool holds;
    return evaluate(range, fw_version_parse(version), &holds) && holds;
}
