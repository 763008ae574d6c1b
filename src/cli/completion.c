/* `fawheel completion`: scripts for shells, derived from the table of commands. */
#include <stdio.h>
#include <string.h>

#include "args.h"
#include "fawheel/base/markup.h"

typedef FW_ARRAY(const fw_option *) option_list;

static option_list options_of(const fw_command *command)
{
    option_list list = {0};
    const fw_option_group *group;
    for (size_t i = 0; (group = fw_command_group(command, i)); i++)
        for (const fw_option *option = group->options; option->name; option++)
            *FW_APPEND(list) = option;
    return list;
}

/* The words that a value can be, with spaces between; NULL if it is free. */
static char *choices_of(const char *argument)
{
    return argument && strchr(argument, '|') ? fw_replace(argument, "|", " ") : NULL;
}

static bool is_path(const char *argument)
{
    return argument && !strchr(argument, '|') &&
           (strstr(argument, "FILE") || strstr(argument, "DIR") || strstr(argument, "PATH"));
}

/* A command's first word, for the caller to free. */
static char *family_of(const fw_command *command)
{
    return fw_copy_n(command->name, strcspn(command->name, " "));
}

static const char *verb_of(const fw_command *command)
{
    const char *space = strchr(command->name, ' ');
    return space ? space + 1 : NULL;
}

static void add_bash_command(fw_text *out, const fw_command *command)
{
    FW_AUTO_ARRAY option_list options = options_of(command);
    FW_AUTO_TEXT fw_text names = {0};
    fw_text_printf(out, "    '%s '*)\n        case $previous in\n", command->name);
    FW_EACH (each, options) {
        const fw_option *option = *each;
        FW_AUTO_FREE char *choices = choices_of(option->argument);
        fw_text_printf(&names, " --%s", option->name);
        if (choices)
            fw_text_printf(out, "        --%s) choices='%s' ;;\n", option->name, choices);
        else if (option->argument)
            fw_text_printf(out, "        --%s) %sreturn ;;\n", option->name,
                           is_path(option->argument) ? "" : "compopt +o default 2>/dev/null; ");
    }
    FW_AUTO_FREE char *operands = choices_of(command->operands);
    fw_text_printf(out, "        *) %schoices='%s%s' ;;\n        esac ;;\n",
                   is_path(command->operands) ? "[[ $word == -* ]] || return; " : "",
                   operands ? operands : "", names.data);
}

static void write_bash(fw_text *out)
{
    fw_text_add(
        out, "_fawheel() {\n"
             "    local word=$2 previous=$3 choices='' typed=\"${COMP_WORDS[*]:1:COMP_CWORD-1} \"\n"
             "    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
             "    case $typed in\n");
    FW_AUTO_STRINGS fw_strings families = {0};
    FW_AUTO_TEXT fw_text verbs = {0};
    for (const fw_command *const *command = fw_commands; *command; command++) {
        FW_AUTO_FREE char *family = family_of(*command);
        add_bash_command(out, *command);
        if (verb_of(*command))
            fw_text_printf(&verbs, "        [[ $typed != '%s ' ]] || choices+=' %s'\n", family,
                           verb_of(*command));
        if (!fw_strings_contain(&families, family))
            fw_strings_add(&families, family);
    }
    FW_AUTO_FREE char *first_words = fw_strings_join(&families, " ");
    fw_text_printf(out,
                   "    ' ') choices='%s --help --version' ;;\n    *)\n%s        ;;\n    esac\n"
                   "    mapfile -t COMPREPLY < <(compgen -W \"$choices\" -- \"$word\")\n"
                   "}\ncomplete -o default -F _fawheel fawheel\n",
                   first_words, fw_text_string(&verbs));
}

static char *zsh_action(const char *argument)
{
    FW_AUTO_FREE char *choices = choices_of(argument);
    if (choices)
        return fw_format("value:(%s)", choices);
    return fw_format("%s:%s", is_path(argument) ? "path" : "value",
                     is_path(argument) ? "_files" : " ");
}

static void add_zsh_command(fw_text *out, const fw_command *command)
{
    FW_AUTO_ARRAY option_list options = options_of(command);
    fw_text_printf(out, "'%s '*)\n  shift %d words; (( CURRENT -= %d ))\n  _arguments",
                   command->name, verb_of(command) ? 2 : 1, verb_of(command) ? 2 : 1);
    FW_EACH (each, options) {
        const fw_option *option = *each;
        FW_AUTO_FREE char *help = fw_replace(option->help, "]", "\\]");
        FW_AUTO_FREE char *action = zsh_action(option->argument);
        FW_AUTO_FREE char *spec =
            fw_format("%s--%s%s[%s]%s%s", option->repeatable ? "*" : "", option->name,
                      option->argument ? "=" : "", help, option->argument ? ":" : "",
                      option->argument ? action : "");
        fw_text_add(out, " \\\n    ");
        fw_add_shell_word(out, spec);
    }
    FW_AUTO_FREE char *operands = zsh_action(command->operands);
    if (command->operands)
        fw_text_printf(out, " \\\n    '*:%s'", operands);
    fw_text_add(out, " ;;\n");
}

static void write_zsh(fw_text *out)
{
    FW_AUTO_TEXT fw_text lists = {0};
    fw_text_add(out, "#compdef fawheel\nlocal -a names\nlocal typed=\"${words[2,CURRENT-1]} "
                     "\"\ncase $typed in\n");
    for (const fw_command *const *command = fw_commands; *command; command++) {
        FW_AUTO_FREE char *family = family_of(*command);
        const char *verb = verb_of(*command);
        FW_AUTO_FREE char *entry = fw_format("%s:%s", verb ? verb : family, (*command)->summary);
        add_zsh_command(out, *command);
        if (verb)
            fw_text_printf(&lists, "  [[ $typed == ' ' ]] && names+=(%s)\n", family);
        fw_text_printf(&lists, "  [[ $typed == '%s ' ]] && names+=(", verb ? family : "");
        fw_add_shell_word(&lists, entry);
        fw_text_add(&lists, ")\n");
    }
    fw_text_printf(out, "*)\n%s  _describe command names ;;\nesac\n", fw_text_string(&lists));
}

static void add_fish_line(fw_text *out, const char *condition, const char *rest, const char *help)
{
    FW_AUTO_FREE char *quoted = fw_replace(help, "'", "\\'");
    fw_text_printf(out, "complete -c fawheel -n '__fawheel_typed \"%s\"' %s -d '%s'\n", condition,
                   rest, quoted);
}

static void add_fish_command(fw_text *out, const fw_command *command)
{
    FW_AUTO_FREE char *family = family_of(command);
    FW_AUTO_FREE char *inside = fw_format("%s *", command->name);
    FW_AUTO_FREE char *before = fw_format("%s ", verb_of(command) ? family : "");
    FW_AUTO_FREE char *last = fw_format("-a %s", verb_of(command) ? verb_of(command) : family);
    FW_AUTO_FREE char *first = fw_format("-a %s", family);
    add_fish_line(out, before, last, command->summary);
    if (verb_of(command))
        add_fish_line(out, " ", first, "");
    FW_AUTO_FREE char *operands = choices_of(command->operands);
    FW_AUTO_FREE char *offer = operands ? fw_format("-a \"%s\"", operands) : fw_copy("-F");
    if (command->operands)
        add_fish_line(out, inside, offer, "");
    FW_AUTO_ARRAY option_list options = options_of(command);
    FW_EACH (each, options) {
        FW_AUTO_FREE char *choices = choices_of((*each)->argument);
        FW_AUTO_TEXT fw_text rest = {0};
        fw_text_printf(&rest, "-l %s", (*each)->name);
        if (choices)
            fw_text_printf(&rest, " -x -a \"%s\"", choices);
        else if ((*each)->argument)
            fw_text_add(&rest, is_path((*each)->argument) ? " -r -F" : " -x");
        add_fish_line(out, inside, rest.data, (*each)->help);
    }
}

static void write_fish(fw_text *out)
{
    fw_text_add(out, "function __fawheel_typed\n"
                     "    set -l words (commandline -opc)\n"
                     "    string match -q -- $argv[1] \"$words[2..] \"\n"
                     "end\ncomplete -c fawheel -f\n");
    for (const fw_command *const *command = fw_commands; *command; command++)
        add_fish_command(out, *command);
}

static bool run(const fw_call *call, fw_error *err)
{
    const char *shell = call->args->operands.items[0];
    FW_AUTO_TEXT fw_text script = {0};
    if (fw_equal(shell, "bash"))
        write_bash(&script);
    else if (fw_equal(shell, "zsh"))
        write_zsh(&script);
    else if (fw_equal(shell, "fish"))
        write_fish(&script);
    else
        return fw_fail(err, FW_ERROR_USAGE, "there is no completion for '%s'", shell) ||
               fw_error_hint(err, "name bash, zsh or fish");
    if (call->document)
        json_object_set_new(call->document, "script", fw_json_text(script.data));
    else
        fputs(script.data, stdout);
    return true;
}

const fw_command fw_completion_command = {
    .name = "completion",
    .summary = "Print a shell's completion script",
    .description = "Installing fawheel installs all three.",
    .operands = "bash|zsh|fish",
    .examples = {{"A script for bash to source", "completion bash"}},
    .run = run,
};
