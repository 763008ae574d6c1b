#include "suite.h"

#include <stdlib.h>

#include "cli/help.h"
#include "fawheel/base/units.h"

static const fw_command send = {
    .name = "send",
    .summary = "Send files",
    .operands = "PATH...",
    .groups = {&fw_publishing_options},
};
static const fw_command show = {
    .name = "show", .summary = "Show cells", .groups = {&fw_matrix_options, &fw_cell_options}};
static const fw_command cache_size = {.name = "cache size", .summary = "Measure"};
static const fw_command cache_export = {
    .name = "cache export", .summary = "Pack", .operands = "FILE"};
static const fw_command *const commands[] = {&send, &show, &cache_size, &cache_export, NULL};

typedef struct {
    fw_strings words;
    fw_args args;
    fw_error err;
    bool valid;
} parsed;

static void parsed_clear(parsed *line)
{
    fw_args_clear(&line->args);
    fw_strings_clear(&line->words);
    fw_error_clear(&line->err);
}

#define AUTO_PARSED FW_AUTO(parsed_clear)

static parsed parse(const char *text)
{
    parsed line = {0};
    fw_strings_split(&line.words, text, " ");
    fw_strings_take(&line.words, NULL);
    line.valid =
        fw_args_parse(&line.args, commands, (const char *const *)line.words.items, &line.err);
    return line;
}

TEST(options_and_operands_mix_freely)
{
    AUTO_PARSED parsed line = parse("--color never send a --tag=v=1 - --clobber -- --draft");
    FW_AUTO_FREE char *operands = fw_strings_join(&line.args.operands, " ");
    assert_true(line.valid);
    assert_ptr_equal(line.args.command, &send);
    assert_string_equal(operands, "a - --draft");
    assert_string_equal(fw_args_string(&line.args, "tag"), "v=1");
    assert_true(fw_args_flag(&line.args, "clobber"));
    assert_false(fw_args_flag(&line.args, "draft"));
}

TEST(values_are_checked_by_their_getters)
{
    AUTO_PARSED parsed line = parse("show --only a --only b --cpus 8 --memory 2G --timeout 90");
    int64_t value = -1;
    assert_int_equal(fw_args_list(&line.args, "only")->count, 2);
    assert_int_equal(fw_args_list(&line.args, "skip")->count, 0);
    assert_true(fw_args_size(&line.args, "absent", &value, &line.err) && value == -1);
    assert_true(fw_args_size(&line.args, "memory", &value, &line.err) && value == 2 * FW_GIB);
    assert_true(fw_args_integer(&line.args, "cpus", 1, 8, &value, &line.err) && value == 8);
    assert_false(fw_args_integer(&line.args, "cpus", 1, 7, &value, &line.err));
    assert_string_equal(line.err.hint, "give a whole number from 1 to 7");
    assert_false(fw_args_duration(&line.args, "timeout", &value, &line.err));
    assert_string_equal(line.err.message, "--timeout cannot be '90'");
    assert_false(fw_args_require(&line.args, "matrix", &line.err));
    assert_string_equal(line.err.message, "'show' needs --matrix");
}

TEST(each_mistake_has_its_message_and_hint)
{
    static const char *const cases[][3] = {
        {"sned a", "unknown command 'sned'", "did you mean 'send'?"},
        {"frobnicate", "unknown command 'frobnicate'", "see 'fawheel --help'"},
        {"cache", "'cache' needs one of: size, export", "see 'fawheel cache --help'"},
        {"cache szie", "unknown command 'cache szie'", "did you mean 'size'?"},
        {"cache export", "'cache export' needs a FILE", "see 'fawheel cache export --help'"},
        {"cache export a b", "unexpected argument 'b'", "see 'fawheel cache export --help'"},
        {"send", "'send' needs a PATH", "see 'fawheel send --help'"},
        {"send a --clob", "unknown option '--clob'", "did you mean '--clobber'?"},
        {"send a -tag v", "unknown option '-tag'", "did you mean '--tag'?"},
        {"send a --token=secret", "unknown option '--token'", "see 'fawheel send --help'"},
        {"send a --only x", "unknown option '--only'",
         "--only is an option of 'fawheel show', not of 'send'"},
        {"--tag v send a", "unknown option '--tag'",
         "name the command first: fawheel send --tag ..."},
        {"send a --tag --draft", "--tag needs a value", "write --tag TAG"},
        {"send a --tag=", "--tag needs a value", "write --tag TAG"},
        {"send a --draft=no", "--draft takes no value", "write --draft alone, or leave it out"},
        {"send a --tag 1 --tag 2", "--tag is given twice: '1' and '2'", "keep one of them"},
        {"show --color red", "--color cannot be 'red'", "use one of: auto, always, never"},
    };
    for (size_t i = 0; i < FW_COUNT(cases); i++) {
        FW_AUTO_FREE char *text = fw_format("%s --json", cases[i][0]);
        AUTO_PARSED parsed line = parse(text);
        assert_false(line.valid);
        assert_int_equal(line.err.kind, FW_ERROR_USAGE);
        assert_string_equal(line.err.message, cases[i][1]);
        assert_string_equal(line.err.hint, cases[i][2]);
        assert_true(fw_args_flag(&line.args, "json"));
    }
}

TEST(any_words_give_a_command_or_help_or_an_explained_error)
{
    static const char *const words[] = {"send", "show",   "cache", "size",    "help",  "-h", "--",
                                        "-",    "--json", "--tag", "--only=", "--=--", "x",  "---"};
    uint64_t seed = 1;
    for (int round = 0; round < 3000; round++) {
        FW_AUTO_TEXT fw_text text = {0};
        for (uint32_t count = random_below(&seed, 6); count > 0; count--)
            fw_text_printf(&text, "%s ", words[random_below(&seed, FW_COUNT(words))]);
        AUTO_PARSED parsed line = parse(fw_text_string(&text));
        if (line.valid)
            assert_true(line.args.command || fw_args_flag(&line.args, "help"));
        else
            assert_true(line.err.kind == FW_ERROR_USAGE && line.err.message && line.err.hint);
    }
}

TEST(a_family_of_commands_lists_its_own)
{
    AUTO_PARSED parsed line = parse("help cache");
    FW_AUTO_FREE char *help = fw_help_text(commands, &line.args, &(fw_terminal){.columns = 80});
    assert_contains(help, "Commands:\n  cache size    Measure\n  cache export  Pack\n\n");
}

TEST(no_real_command_has_an_option_twice)
{
    for (const fw_command *const *command = fw_commands; *command; command++) {
        const fw_option_group *group;
        for (size_t i = 0; (group = fw_command_group(*command, i)); i++)
            for (const fw_option *option = group->options; option->name; option++)
                assert_ptr_equal(fw_command_option(*command, option->name), option);
    }
}

TEST(cell_options_repeat_only_if_their_key_is_a_list)
{
    assert_true(fw_command_option(&show, "python")->repeatable);
    assert_true(fw_command_option(&show, "disable")->repeatable);
    assert_true(fw_command_option(&show, "env")->repeatable);
    assert_false(fw_command_option(&show, "source")->repeatable);
    assert_null(fw_command_option(&show, "patches"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(options_and_operands_mix_freely),
        cmocka_unit_test(values_are_checked_by_their_getters),
        cmocka_unit_test(each_mistake_has_its_message_and_hint),
        cmocka_unit_test(any_words_give_a_command_or_help_or_an_explained_error),
        cmocka_unit_test(a_family_of_commands_lists_its_own),
        cmocka_unit_test(no_real_command_has_an_option_twice),
        cmocka_unit_test(cell_options_repeat_only_if_their_key_is_a_list),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
