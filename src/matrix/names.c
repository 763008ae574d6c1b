#include "names.h"

#include <ctype.h>

const char *const fw_platforms[3] = {"linux_x86_64", "linux_aarch64", "windows_x86_64"};

static int fold(char letter)
{
    return letter == '_' ? '-' : tolower((unsigned char)letter);
}

bool fw_same_name(const char *a, const char *b)
{
    for (; *a && fold(*a) == fold(*b); a++)
        b++;
    return !*a && !*b;
}

fw_key fw_key_find(const char *name)
{
    if (fw_same_name(name, FW_PROJECT_VERSION))
        return FW_KEY_VERSION;
    fw_key key = 0;
    while (key < FW_KEY_COUNT && !fw_same_name(name, fw_keys[key].name) &&
           !(fw_keys[key].flag && fw_same_name(name, fw_keys[key].flag)))
        key++;
    return key;
}

bool fw_fail_respelt(fw_error *err, const fw_node *member, const char *name)
{
    fw_fail_at(err, member->key_place, "the key \"%s\" is repeated here as \"%s\"", name,
               member->key);
    return fw_error_hint(err, "keep one of the two, or join their values");
}
