#include "args.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "fawheel/base/units.h"
#include "fawheel/matrix/keys.h"
#include "fawheel/matrix/targets.h"

void fw_args_clear(fw_args *args)
{
    FW_EACH (given, args->options)
        fw_strings_clear(&given->values);
    free(args->options.items);
    fw_strings_clear(&args->operands);
    *args = (fw_args){0};
}

static const fw_given_option *find(const fw_args *args, const char *name)
{
    FW_EACH (given, args->options)
        if (fw_equal(given->option->name, name))
            return given;
    return NULL;
}

bool fw_args_flag(const fw_args *args, const char *name)
{
    return find(args, name) != NULL;
}

const fw_strings *fw_args_list(const fw_args *args, const char *name)
{
    static const fw_strings none;
    const fw_given_option *given = find(args, name);
    return given ? &given->values : &none;
}

const char *fw_args_string(const fw_args *args, const char *name)
{
    const fw_strings *values = fw_args_list(args, name);
    return values->count ? values->items[values->count - 1] : NULL;
}

static bool refuse_value(const char *name, const char *text, const char *expected, fw_error *err)
{
    fw_fail(err, FW_ERROR_USAGE, "--%s cannot be '%s'", name, text);
    return fw_error_hint(err, "give %s", expected);
}

bool fw_args_integer(const fw_args *args, const char *name, int64_t least, int64_t most,
                     int64_t *value, fw_error *err)
{
    const char *text = fw_args_string(args, name);
    if (!text || fw_parse_integer(text, least, most, value))
        return true;
    FW_AUTO_FREE char *range =
        fw_format("a whole number from %" PRId64 " to %" PRId64, least, most);
    return refuse_value(name, text, range, err);
}

bool fw_args_size(const fw_args *args, const char *name, int64_t *bytes, fw_error *err)
{
    const char *text = fw_args_string(args, name);
    return !text || fw_parse_size(text, bytes) ||
           refuse_value(name, text, "a size such as 16G or 512M", err);
}

bool fw_args_duration(const fw_args *args, const char *name, int64_t *seconds, fw_error *err)
{
    const char *text = fw_args_string(args, name);
    return !text || fw_parse_duration(text, seconds) ||
           refuse_value(name, text, "a time with its unit, such as 90m, 5h30m or 7d", err);
}

bool fw_args_targets(const fw_args *args, const char *name, fw_strings *targets, fw_error *err)
{
    FW_AUTO_STRINGS fw_strings words = {0};
    FW_EACH (list, *fw_args_list(args, name))
        fw_strings_split(&words, *list, ",; ");
    FW_EACH (word, words) {
        FW_AUTO_FREE char *plain = fw_key_plain_word(FW_KEY_ARCHS, *word);
        if (!plain || fw_equal(plain, "native")) {
            fw_fail(err, FW_ERROR_USAGE, "--%s: '%s' is not a GPU target", name, *word);
            return fw_error_hint(err, "write them as in '80;90', 8.6, sm_120 or gfx942");
        }
        FW_AUTO_FREE char *target = fw_target_without_suffix(plain);
        bool is_specific = *target != 'g' && strpbrk(*word, "aA") && fw_equal(name, "archs");
        fw_strings_take(targets, fw_format("%s%s", target, is_specific ? "a" : ""));
    }
    return true;
}

bool fw_args_require(const fw_args *args, const char *name, fw_error *err)
{
    if (fw_args_flag(args, name))
        return true;
    fw_fail(err, FW_ERROR_USAGE, "'%s' needs --%s", args->command->name, name);
    return fw_error_hint(err, "see 'fawheel %s --help'", args->command->name);
}

bool fw_args_exclude(const fw_args *args, const char *name, const char *other, fw_error *err)
{
    if (!fw_args_flag(args, name) || !fw_args_flag(args, other))
        return true;
    fw_fail(err, FW_ERROR_USAGE, "--%s and --%s do not go together", name, other);
    return fw_error_hint(err, "keep one of them");
}
