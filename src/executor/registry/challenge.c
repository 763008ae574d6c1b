#include "challenge.h"

#include <string.h>
#include <strings.h>

#include "fawheel/base/text.h"

char *fw_challenge_value(const char *challenge, const char *name)
{
    const char *at = challenge + strcspn(challenge, " ");
    for (;;) {
        const char *key = at + strspn(at, ", \t");
        size_t key_length = strcspn(key, "=");
        if (!key[key_length])
            return NULL;
        bool quoted = key[key_length + 1] == '"';
        const char *value = key + key_length + 1 + quoted;
        size_t length = strcspn(value, quoted ? "\"" : ", \t");
        if (key_length == strlen(name) && strncasecmp(key, name, key_length) == 0)
            return fw_copy_n(value, length);
        at = value + length + (value[length] == '"');
    }
}
