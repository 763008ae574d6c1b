#include "fawheel/base/units.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LARGEST_AMOUNT 1e18

/* Reads digits with an optional fraction and the spaces after them. */
static bool read_amount(const char **cursor, double *amount)
{
    size_t length = strspn(*cursor, "0123456789.");
    char *end;
    *amount = strtod(*cursor, &end);
    if (length == 0 || end != *cursor + length)
        return false;
    *cursor = end + strspn(end, " ");
    return true;
}

bool fw_parse_size(const char *text, int64_t *bytes)
{
    static const char prefixes[] = "kmgt";
    double amount;
    if (!read_amount(&text, &amount))
        return false;
    const char *prefix = *text ? strchr(prefixes, tolower((unsigned char)*text)) : NULL;
    if (prefix) {
        amount = ldexp(amount, 10 * (int)(prefix - prefixes + 1));
        text += tolower((unsigned char)text[1]) == 'i' ? 2 : 1;
    }
    if ((*text && strcasecmp(text, "b") != 0) || amount > LARGEST_AMOUNT)
        return false;
    *bytes = (int64_t)amount;
    return true;
}

bool fw_parse_duration(const char *text, int64_t *seconds)
{
    static const char units[] = "smhd";
    static const double unit_seconds[] = {1, 60, 3600, 86400};
    double total = 0;
    do {
        double amount;
        if (!read_amount(&text, &amount) || !*text)
            return false;
        const char *unit = strchr(units, tolower((unsigned char)*text++));
        if (!unit)
            return false;
        total += amount * unit_seconds[unit - units];
        text += strspn(text, " ");
    } while (*text);
    if (total > LARGEST_AMOUNT)
        return false;
    *seconds = (int64_t)ceil(total - 1e-6); /* In binary, 1.1h is a hair over 3960s. */
    return true;
}

bool fw_parse_integer(const char *text, int64_t least, int64_t most, int64_t *value)
{
    char *end;
    errno = 0;
    long long parsed = strtoll(text, &end, 10);
    if (errno || end == text || *end || parsed < least || parsed > most)
        return false;
    *value = parsed;
    return true;
}

fw_label fw_size_label(int64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    double amount = (double)bytes;
    int unit = 0;
    for (; amount >= 1024 && unit < 4; unit++)
        amount /= 1024;
    fw_label label;
    snprintf(label.text, sizeof label.text, "%.*f %s", unit > 0 && amount < 100, amount,
             units[unit]);
    return label;
}

fw_label fw_duration_label(double seconds)
{
    int whole = (int)lround(fmin(fmax(seconds, 0), INT32_MAX));
    fw_label label;
    if (whole < 60)
        snprintf(label.text, sizeof label.text, "%ds", whole);
    else if (whole < 3600)
        snprintf(label.text, sizeof label.text, "%dm%02ds", whole / 60, whole % 60);
    else
        snprintf(label.text, sizeof label.text, "%dh%02dm", whole / 3600, whole / 60 % 60);
    return label;
}

const char *fw_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}
