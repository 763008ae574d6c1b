#include "fawheel/base/redact.h"

#include <pthread.h>
#include <regex.h>
#include <stdlib.h>

#define HIDDEN "***"
#define END "[:space:]\"'"
#define SECRET_NAME \
    "(token|secret|password|passwd|credentials?|[_-]auth|(api|access|secret)[_-]?key)"

/* A match becomes its first group and then `replacement`. */
static const struct {
    const char *pattern;
    const char *replacement;
} rules[] = {
    /* A colon that starts no port starts a password, which may hold an unescaped slash. */
    {"(://)([^/[:space:]]*|[^[/:[:space:]]*:[0-9]*[^0-9/@[:space:]][^@[:space:]]*)@", ""},
    {"(^|[=,;(" END "])[[:alnum:]._%+~\\-]+:([^/[:space:]]+|[^/@[:space:]][^@[:space:]]*)@", ""},
    {"(://[^?" END "]*)\\?[^" END "]*", ""},
    {"([[:alnum:]/])\\?[[:alnum:]._-]+=[^=" END "][^" END "]*", ""},
    {"(" SECRET_NAME "=[\"']?)[^=" END "][^" END "]*", HIDDEN},
    {"(authorization[:= \"']+(bearer|basic|token) +)[^" END "]+", HIDDEN},
    {"(^|[^[:alnum:]_])(gh[opsur]_|github_pat_|glpat-)[[:alnum:]_-]{20,}", HIDDEN},
};

static regex_t compiled[FW_COUNT(rules)];
static regex_t secret_name;

static void compile(void)
{
    const int flags = REG_EXTENDED | REG_ICASE;
    for (size_t i = 0; i < FW_COUNT(rules); i++)
        if (regcomp(&compiled[i], rules[i].pattern, flags) != 0)
            abort();
    if (regcomp(&secret_name, SECRET_NAME "($|_)", flags | REG_NOSUB) != 0)
        abort();
}

static void compile_once(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, compile);
}

static char *apply(size_t rule, const char *text)
{
    fw_text out = {0};
    regmatch_t match[2];
    for (int flags = 0; regexec(&compiled[rule], text, 2, match, flags) == 0; flags = REG_NOTBOL) {
        fw_text_add_n(&out, text, (size_t)match[1].rm_eo);
        fw_text_add(&out, rules[rule].replacement);
        text += match[0].rm_eo;
    }
    fw_text_add(&out, text);
    return fw_text_take(&out);
}

char *fw_redact(const char *text)
{
    compile_once();
    char *result = fw_copy(text);
    /* A removal can join two parts into something that a rule matches. */
    for (size_t rule = 0, in_vain = 0; in_vain < FW_COUNT(rules); rule++) {
        FW_AUTO_FREE char *before = result;
        result = apply(rule % FW_COUNT(rules), before);
        in_vain = fw_equal(result, before) ? in_vain + 1 : 0;
    }
    return result;
}

json_t *fw_redact_json(const json_t *value)
{
    compile_once();
    if (json_is_string(value)) {
        FW_AUTO_FREE char *text = fw_redact(json_string_value(value));
        return fw_json_text(text);
    }
    json_t *copy = json_copy((json_t *)value);
    for (size_t i = 0; i < json_array_size(value); i++)
        json_array_set_new(copy, i, fw_redact_json(json_array_get(value, i)));
    FW_EACH_MEMBER (name, member, value) {
        bool secret = regexec(&secret_name, name, 0, NULL, 0) == 0;
        json_object_set_new(copy, name, secret ? json_string(HIDDEN) : fw_redact_json(member));
    }
    return copy;
}
