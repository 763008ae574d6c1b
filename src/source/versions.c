#include "versions.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define EACH_SIDE 3
#define NUMBER "@(0|[1-9]?([0-9])?([0-9])?([0-9]))"

static int compare(const void *left, const void *right)
{
    const char *a = *(const char *const *)left, *b = *(const char *const *)right;
    return strverscmp(a + (*a == 'v'), b + (*b == 'v'));
}

bool fw_is_final_release(const char *version)
{
    return fnmatch(NUMBER "." NUMBER "?(." NUMBER "?(.post" NUMBER "))", version, FNM_EXTMATCH) ==
           0;
}

char *fw_versions_near(const char *wanted, fw_strings *names)
{
    if (names->count > 0)
        qsort(names->items, names->count, sizeof *names->items, compare);
    size_t place = 0;
    while (place < names->count && compare(&names->items[place], &wanted) < 0)
        place++;
    size_t first = place > EACH_SIDE ? place - EACH_SIDE : 0;
    fw_text near = {0};
    for (size_t i = first; i < names->count && i < place + EACH_SIDE; i++)
        fw_text_printf(&near, "%s%s", i > first ? ", " : "", names->items[i]);
    return fw_text_take(&near);
}
