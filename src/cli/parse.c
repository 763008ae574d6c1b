/* From words to fw_args. getopt_long() cannot be told to refuse abbreviations, which would
 * change their meaning whenever an option is added. */
#include <string.h>

#include "args.h"

typedef struct {
    fw_args *args;
    const fw_command *const *commands;
    const char *const *next;
    bool options_ended;
} parser;

static bool point_to_help(const fw_args *args, fw_error *err)
{
    const char *topic = args->command ? args->command->name : args->family;
    return fw_error_hint(err, "see 'fawheel %s%s--help'", topic ? topic : "", topic ? " " : "");
}

static bool suggest(const fw_args *args, const char *word, const fw_strings *names, fw_error *err)
{
    const char *nearest = fw_nearest(word, (const char *const *)names->items, names->count);
    return nearest ? fw_error_hint(err, "did you mean '%s'?", nearest) : point_to_help(args, err);
}

/* The words that may come next: first words, or the verbs of the family already read. */
static void list_command_words(const parser *self, fw_strings *words)
{
    const char *family = self->args->family;
    for (const fw_command *const *command = self->commands; *command; command++) {
        FW_AUTO_STRINGS fw_strings parts = {0};
        fw_strings_split(&parts, (*command)->name, " ");
        if (!family)
            fw_strings_add(words, parts.items[0]);
        else if (parts.count == 2 && fw_equal(parts.items[0], family))
            fw_strings_add(words, parts.items[1]);
    }
}

static bool read_command_word(parser *self, const char *word, fw_error *err)
{
    fw_args *args = self->args;
    FW_AUTO_FREE char *name = args->family ? fw_format("%s %s", args->family, word) : fw_copy(word);
    FW_AUTO_STRINGS fw_strings expected = {0};
    list_command_words(self, &expected);
    if (!fw_strings_contain(&expected, word)) {
        fw_fail(err, FW_ERROR_USAGE, "unknown command '%s'", name);
        return suggest(args, word, &expected, err);
    }
    if (!args->family)
        args->family = word;
    for (const fw_command *const *command = self->commands; *command; command++)
        if (fw_equal((*command)->name, name))
            args->command = *command;
    return true;
}

static bool refuse_option(const parser *self, const char *typed, fw_error *err)
{
    const fw_command *command = self->args->command;
    const char *name = typed + strspn(typed, "-");
    fw_fail(err, FW_ERROR_USAGE, "unknown option '%s'", typed);

    FW_AUTO_STRINGS fw_strings names = {0};
    const fw_option_group *group;
    for (size_t i = 0; (group = fw_command_group(command, i)); i++)
        for (const fw_option *option = group->options; option->name; option++)
            fw_strings_add(&names, option->name);
    const char *nearest = fw_nearest(name, (const char *const *)names.items, names.count);

    for (const fw_command *const *other = self->commands; *other; other++)
        if (!fw_equal(nearest, name) && fw_command_option(*other, name))
            return command ? fw_error_hint(err, "--%s is an option of 'fawheel %s', not of '%s'",
                                           name, (*other)->name, command->name)
                           : fw_error_hint(err, "name the command first: fawheel %s --%s ...",
                                           (*other)->name, name);
    return nearest ? fw_error_hint(err, "did you mean '--%s'?", nearest)
                   : point_to_help(self->args, err);
}

static bool check_value(const fw_args *args, const fw_option *option, const char *value,
                        fw_error *err)
{
    if (!value || !*value) {
        fw_fail(err, FW_ERROR_USAGE, "--%s needs a value", option->name);
        return fw_error_hint(err, "write --%s %s", option->name, option->argument);
    }
    FW_AUTO_STRINGS fw_strings choices = {0};
    fw_strings_split(&choices, option->argument, "|");
    if (choices.count > 1 && !fw_strings_contain(&choices, value)) {
        FW_AUTO_FREE char *allowed = fw_strings_join(&choices, ", ");
        fw_fail(err, FW_ERROR_USAGE, "--%s cannot be '%s'", option->name, value);
        return fw_error_hint(err, "use one of: %s", allowed);
    }
    const char *earlier = fw_args_string(args, option->name);
    if (earlier && !option->repeatable && !fw_equal(earlier, value)) {
        fw_fail(err, FW_ERROR_USAGE, "--%s is given twice: '%s' and '%s'", option->name, earlier,
                value);
        return fw_error_hint(err, "keep one of them");
    }
    return true;
}

static fw_given_option *record(fw_args *args, const fw_option *option)
{
    FW_EACH (given, args->options)
        if (given->option == option)
            return given;
    fw_given_option *given = FW_APPEND(args->options);
    given->option = option;
    return given;
}

static bool read_option(parser *self, const char *word, fw_error *err)
{
    const char *equals = strchr(word, '=');
    FW_AUTO_FREE char *typed = fw_copy_n(word, strcspn(word, "="));
    const fw_option *option =
        fw_starts_with(typed, "--") ? fw_command_option(self->args->command, typed + 2) : NULL;
    if (!option)
        return refuse_option(self, typed, err);
    if (!option->argument) {
        record(self->args, option);
        if (!equals)
            return true;
        fw_fail(err, FW_ERROR_USAGE, "%s takes no value", typed);
        return fw_error_hint(err, "write %s alone, or leave it out", typed);
    }
    /* A forgotten value must not swallow the next option. */
    const char *value = equals ? equals + 1 : NULL;
    if (!value && *self->next && !fw_starts_with(*self->next, "--"))
        value = *self->next++;
    if (!check_value(self->args, option, value, err))
        return false;
    fw_strings_add(&record(self->args, option)->values, value);
    return true;
}

static bool read_word(parser *self, fw_error *err)
{
    const char *word = *self->next++;
    if (!self->options_ended && word[0] == '-' && word[1]) {
        self->options_ended = fw_equal(word, "--");
        return self->options_ended ||
               read_option(self, fw_equal(word, "-h") ? "--help" : word, err);
    }
    if (self->args->command) {
        fw_strings_add(&self->args->operands, word);
        return true;
    }
    if (!self->args->family && fw_equal(word, "help"))
        return read_option(self, "--help", err);
    return read_command_word(self, word, err);
}

static bool check_operands(const fw_args *args, fw_error *err)
{
    const char *shape = args->command->operands;
    size_t most = !shape ? 0 : strstr(shape, "...") ? SIZE_MAX : 1;
    if (args->operands.count > most)
        fw_fail(err, FW_ERROR_USAGE, "unexpected argument '%s'", args->operands.items[most]);
    else if (shape && shape[0] != '[' && args->operands.count == 0)
        fw_fail(err, FW_ERROR_USAGE, "'%s' needs a %.*s", args->command->name,
                (int)strcspn(shape, "."), shape);
    else
        return true;
    return point_to_help(args, err);
}

bool fw_args_parse(fw_args *args, const fw_command *const *commands, const char *const *words,
                   fw_error *err)
{
    parser self = {.args = args, .commands = commands, .next = words};
    FW_AUTO_ERROR fw_error later = {0};
    bool valid = true;
    while (*self.next)
        if (!read_word(&self, valid ? err : &later))
            valid = false;
    if (!valid || fw_args_flag(args, "help") || fw_args_flag(args, "version"))
        return valid;
    if (args->command)
        return check_operands(args, err);
    if (!args->family) {
        fw_fail(err, FW_ERROR_USAGE, "no command given");
        return point_to_help(args, err);
    }
    FW_AUTO_STRINGS fw_strings verbs = {0};
    list_command_words(&self, &verbs);
    FW_AUTO_FREE char *allowed = fw_strings_join(&verbs, ", ");
    fw_fail(err, FW_ERROR_USAGE, "'%s' needs one of: %s", args->family, allowed);
    return point_to_help(args, err);
}
