#include "suite.h"

#include <stdlib.h>

#include "fawheel/matrix/matrix.h"
#include "fawheel/matrix/version.h"

#define CELL "'flash-attn': '2.8.3', 'python': '3.12', 'torch': '2.9.1', 'cuda': '12.8'"

static const fw_key_flags no_flags = {0};

/* The tests write JSON with single quotes, to spare the backslashes. */
static fw_matrix *parse(const char *text, fw_key_flags flags, fw_error *err)
{
    FW_AUTO_FREE char *json = fw_replace(text, "'", "\"");
    return fw_matrix_parse(json, strlen(json), "m.json", flags, NULL, err);
}

/* Each cell's value of `key`, with spaces between and "-" for none. */
static void assert_column(const char *text, fw_key_flags flags, fw_key key, const char *expected)
{
    FW_AUTO_ERROR fw_error err = {0};
    FW_AUTO_MATRIX fw_matrix *matrix = parse(text, flags, &err);
    assert_string_equal(err.message ? err.message : "", "");
    FW_AUTO_STRINGS fw_strings column = {0};
    FW_EACH (cell, matrix->cells) {
        const json_t *value = cell->values[key];
        FW_AUTO_FREE char *json = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
        fw_strings_take(&column, fw_replace(json ? json : "-", "\"", ""));
    }
    FW_AUTO_FREE char *joined = fw_strings_join(&column, " ");
    assert_string_equal(joined, expected);
}

TEST(the_first_axis_varies_slowest)
{
    const char *text = "{'linux': {'flash-attn': '2.8.3', 'python': [3.10, 3.11],"
                       "'torch': ['2.8.0', '2.9.1'], 'cuda': 13.0}}";
    assert_column(text, no_flags, FW_KEY_PYTHON, "3.10 3.10 3.11 3.11");
    assert_column(text, no_flags, FW_KEY_TORCH, "2.8.0 2.9.1 2.8.0 2.9.1");
    assert_column(text, no_flags, FW_KEY_CUDA, "13.0 13.0 13.0 13.0");
}

TEST(exclude_compares_strings_and_a_missing_key_does_not_match)
{
    const char *text = "{'flash-attn': '2.8.3', 'python': '3.12', 'torch': '2.9.1',"
                       "'linux': {'cuda': ['12.8', '12.8.1']}, 'rocm': {'rocm': '7.2'},"
                       "'exclude': [{'torch': '2.9.1', 'cuda': '12.8'}]}";
    assert_column(text, no_flags, FW_KEY_CUDA, "12.8.1 -");
}

TEST(a_sections_exclude_stays_in_it)
{
    assert_column("{" CELL ", 'linux': {'exclude': {'python': ['3.11', '3.12']}}, 'windows': {}}",
                  no_flags, FW_KEY_PLATFORM, "windows_x86_64");
}

TEST(include_works_as_in_actions)
{
    const char *text =
        "{'linux': {'flash-attn': '2.8.3', 'python': ['3.11', '3.12'], 'torch': '2.9.1',"
        "'cuda': '12.8', 'archs': 90, 'include': [{'label': 'all'},"
        "{'python': '3.12', 'label': 'one'},"
        "{'flash-attn': '2.7.4', 'python': '3.9', 'torch': '2.8.0', 'cuda': '12.6'},"
        "{'runner': 'big'}]}}";
    assert_column(text, no_flags, FW_KEY_LABEL, "all one -");
    assert_column(text, no_flags, FW_KEY_RUNNER, "big big ubuntu-24.04");
    assert_column(text, no_flags, FW_KEY_ARCHS, "[90] [90] [90]");
}

TEST(include_brings_back_an_excluded_cell)
{
    assert_column("{'linux': {" CELL "}, 'exclude': [{'cuda': '12.8'}], 'include': [{" CELL "}]}",
                  no_flags, FW_KEY_CUDA, "12.8");
}

TEST(an_include_at_the_top_goes_to_the_sections_of_its_toolkit)
{
    const char *text =
        "{" CELL ", 'linux': {}, 'windows': {}, 'include': [{'flash-attn': '2.8.3',"
        "'python': '3.13', 'torch': '2.9.1', 'rocm': '7.2'},"
        "{'flash-attn': '2.8.3', 'python': '3.14', 'torch': '2.9.1', 'cuda': '13.0'}]}";
    assert_column(text, no_flags, FW_KEY_PYTHON, "3.12 3.14 3.12 3.14 3.13");
    assert_column(text, no_flags, FW_KEY_ROCM_BACKEND, "- - - - ck");
}

TEST(variables_add_up_and_other_keys_replace)
{
    const char *text = "{" CELL ", 'env': {'A': 1, 'B': true}, 'archs': [80, 90],"
                       "'linux': {'env': {'A': '2'}, 'archs': '9.0'}, 'windows': true}";
    assert_column(text, no_flags, FW_KEY_ENV, "{A:2,B:TRUE} {A:1,B:TRUE}");
    assert_column(text, no_flags, FW_KEY_ARCHS, "[90] [80,90]");
}

TEST(flags_override_the_file_and_its_includes)
{
    const fw_key_flag items[] = {{"python", "3.10, 3.11"}, {"python", "3.13t"}, {"archs", "80;90"}};
    const char *text = "{'linux': {" CELL ", 'include': [{'archs': 120}]}}";
    fw_key_flags flags = {items, FW_COUNT(items)};
    assert_column(text, flags, FW_KEY_PYTHON, "3.10 3.11 3.13t");
    assert_column(text, flags, FW_KEY_ARCHS, "[80,90] [80,90] [80,90]");
}

TEST(matrices_with_no_cells_are_valid)
{
    assert_column("{}", no_flags, FW_KEY_PYTHON, "");
    assert_column("{" CELL ", 'linux': false, 'mine': null}", no_flags, FW_KEY_PYTHON, "");
    assert_column("{'linux': false, 'include': [{'label': 'a'}]}", no_flags, FW_KEY_PYTHON, "");
}

TEST(errors_give_the_place_the_cause_and_the_fix)
{
    static const struct {
        const char *text, *message, *hint;
    } cases[] = {
        {"", "m.json:1:1: the file is empty", "one JSON object"},
        {"{'linux': {\n  'pyton-version': 1}}", "m.json:2:3: unknown key", "\"python-version\""},
        {"{'linx': {" CELL "}}", "1:2: unknown key \"linx\"", "\"linux\""},
        {"{'linux': false,\r\n'linux': false}", "2:1: the key \"linux\" is repeated", "keep one"},
        {"{'python': '3.12', 'python_version': '3.13'}", "1:20: the key", "keep one"},
        {"{'python': ['3.12' '3.13']}", "1:20: expected a comma", "comma between"},
        {"{'python': 3.1}", "1:12: \"3.1\" is not a valid python-version", "3.10"},
        {"{'torch': '2.9.1+'}", "not a valid torch-version", "names itself"},
        {"{'cuda': 13}", "not a valid cuda-version", "13.0"},
        {"{'timeout': 90}", "not a valid timeout", "90m"},
        {"{'image': 'a:{cdua}'}", "unknown placeholder", "{cuda}"},
        {"{'env': ['A=1']}", "expected an object, found a list", "\"env\": {...}"},
        {"{'env': {'MAX_JOBS': 0}}", "MAX_JOBS is \"0\"", "whole number"},
        {"{'exclude': [{}]}", "would match every cell", "remove it"},
        {"{'exclude': [{'archs': 80}]}", "cannot match on", "versions"},
        {"{'linux': {'python': '3.12'}}", "has no \"flash-attn-version\"", "add it"},
        {"{'linux': {" CELL ", 'rocm': '7.2'}}", "both a CUDA and a ROCm", "own section"},
        {"{'linux': {'platform': 'windows'}}", "is for linux_x86_64", "name of your own"},
        {"{" CELL ", 'include': [{'python': '3.9'}]}", "fits no cell", "all four"},
        {"{'patches': [{'file': '../x', 'find': 'a', 'replace': ''}]}", "outside", "root"},
        {"{'patches': [{'file': 'x', 'find': 'a'}]}", "has no \"replace\"", "needs"},
        {"{'patches': [{'when': {'torch': '~2'}}]}", "not a range", ">=2.14"},
        {"{'source': 'C:\\work'}", "invalid string", "backslash"},
        {"{'schema': 2}", "only schema 1", "upgrade"},
        {"{} {}", "1:4: expected the end", "remove"},
        {"{/* ", "never ends", "*/"},
    };
    for (size_t i = 0; i < FW_COUNT(cases); i++) {
        FW_AUTO_ERROR fw_error err = {0};
        FW_AUTO_MATRIX fw_matrix *matrix = parse(cases[i].text, no_flags, &err);
        assert_contains(err.message, cases[i].message);
        assert_contains(err.hint, cases[i].hint);
        assert_int_equal(err.kind, FW_ERROR_USAGE);
        assert_null(matrix);
    }
}

static void assert_over_limit(const char *start, const char *piece, int times, const char *end)
{
    FW_AUTO_TEXT fw_text text = {0};
    fw_text_add(&text, start);
    while (times--)
        fw_text_add(&text, piece);
    fw_text_add(&text, end);
    FW_AUTO_ERROR fw_error err = {0};
    assert_null(parse(text.data, no_flags, &err));
    assert_contains(err.message, "limit");
}

TEST(input_past_a_limit_is_refused)
{
    assert_over_limit("{", " ", FW_MATRIX_MAX_BYTES, "}");
    assert_over_limit("{'include': [", "{'env': {'A': 1}},", FW_MATRIX_MAX_EDITS + 1, "]}");
    assert_over_limit("{'env': ", "[", 100000, "");
    assert_over_limit("{'exclude': [", "{'cuda': 12.8},", FW_MATRIX_MAX_RULES + 1, "]}");
    assert_over_limit("{" CELL ", 'linux': {'python': [", "3.12,", FW_MATRIX_MAX_CELLS + 1, "]}}");
}

TEST(a_damaged_file_gives_a_matrix_or_a_placed_error)
{
    static const char clean[] =
        "{\"linux\": {\"flash-attn\": [\"2.8.3\"], \"python\": [3.10, \"3.13t\"], /* c */\n"
        "\"torch\": \"2.9.1\", \"cuda\": 12.8, \"env\": {\"A\": \"\\u00e9\"}, // c\n"
        "\"patches\": [{\"file\": \"f\", \"find\": \"a\", \"replace\": \"\", \"when\": {\"cuda\": "
        "\">=12\"}}]},\n\"include\": [{\"label\": \"{label}.x\"}], \"exclude\": [{\"python\": "
        "3.9}]}";
    static const char likely[] = "{}[]\",:\\/*0.\n";
    uint64_t seed = 7;
    size_t valid = 0;
    for (int round = 0; round < 5000; round++) {
        size_t length = round % 8 ? sizeof clean - 1 : random_below(&seed, sizeof clean);
        FW_AUTO_FREE char *text = fw_copy_n(clean, length);
        for (uint32_t edits = random_below(&seed, 3); edits && length; edits--)
            text[random_below(&seed, (uint32_t)length)] =
                (char)(round % 2 ? (uint32_t)likely[random_below(&seed, sizeof likely)]
                                 : random_below(&seed, 256));
        FW_AUTO_ERROR fw_error err = {0};
        FW_AUTO_MATRIX fw_matrix *matrix =
            fw_matrix_parse(text, length, "m.json", no_flags, NULL, &err);
        valid += matrix != NULL;
        assert_true(matrix || fw_starts_with(err.message, "m.json:"));
    }
    assert_in_range(valid, 1000, 4000);
}

TEST(ranges_compare_as_many_numbers_as_they_have)
{
    assert_true(fw_range_holds(">=2.14", "2.14.0.dev20260101"));
    assert_true(fw_range_holds(">=2.9", "2.10.0"));
    assert_true(fw_range_holds("<=2.8", "2.8.3"));
    assert_true(fw_range_holds(">= 12.3, <13", "12.9.1"));
    assert_true(fw_range_holds("2.7.4", "2.7.4.post1"));
    assert_false(fw_range_holds("2.7.4.post1", "2.7.4"));
    assert_false(fw_range_holds(">2.8", "2.8.3"));
    assert_false(fw_range_holds("!=3", "3.0.0"));
    assert_false(fw_range_valid(">=2.8,"));
    assert_false(fw_range_valid("2.x"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_axis_varies_slowest),
        cmocka_unit_test(exclude_compares_strings_and_a_missing_key_does_not_match),
        cmocka_unit_test(a_sections_exclude_stays_in_it),
        cmocka_unit_test(include_works_as_in_actions),
        cmocka_unit_test(include_brings_back_an_excluded_cell),
        cmocka_unit_test(an_include_at_the_top_goes_to_the_sections_of_its_toolkit),
        cmocka_unit_test(variables_add_up_and_other_keys_replace),
        cmocka_unit_test(flags_override_the_file_and_its_includes),
        cmocka_unit_test(matrices_with_no_cells_are_valid),
        cmocka_unit_test(errors_give_the_place_the_cause_and_the_fix),
        cmocka_unit_test(input_past_a_limit_is_refused),
        cmocka_unit_test(a_damaged_file_gives_a_matrix_or_a_placed_error),
        cmocka_unit_test(ranges_compare_as_many_numbers_as_they_have),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
