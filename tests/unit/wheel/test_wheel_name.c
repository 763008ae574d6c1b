#include "suite.h"

#include <stdlib.h>

#include "fawheel/base/files.h"
#include "fawheel/wheel/name.h"

#define STEM "flash_attn-2.8.3+cu128torch2.9-cp312-cp312-"
#define PLAIN STEM "linux_x86_64.whl"

TEST(a_name_is_split_and_normalised)
{
    FW_AUTO_ERROR fw_error err = {0};
    FW_AUTO_WHEEL_NAME fw_wheel_name name = {0};
    assert_true(
        fw_wheel_name_parse("Flash_Attn_3-3.0.0B1+CU128.09-1a-cp39-abi3-a_1.b_2.whl", &name, &err));
    assert_string_equal(name.project, "flash-attn-3");
    assert_string_equal(name.version, "3.0.0b1+cu128.9");
    assert_string_equal(name.label, "cu128.9");
    assert_string_equal(name.build, "1a");
    assert_string_equal(name.python, "cp39");
    assert_string_equal(name.abi, "abi3");
    assert_string_equal(name.platform, "a_1.b_2");
}

TEST(a_wrong_name_says_which_part)
{
    static const char *const cases[][2] = {
        {"a-1-py3-none-any.zip", "end in .whl"},
        {".whl", "PROJECT-VERSION"},
        {"a-1-none-any.whl", "PROJECT-VERSION"},
        {"a-1-x-py3-none-any.whl", "build tag"},
        {"a-2.8.3.cu128torch2.9-py3-none-any.whl", "not a version"},
        {"a- 1-py3-none-any.whl", "not a version"},
        {"a-1-py3--any.whl", "the part \"\""},
        {"a-1-py3-none-any (1).whl", "the part \"any (1)\""},
        {"../a-1-py3-none-any.whl", "the part \"../a\""},
    };
    for (size_t i = 0; i < FW_COUNT(cases); i++) {
        FW_AUTO_ERROR fw_error err = {0};
        FW_AUTO_WHEEL_NAME fw_wheel_name name = {0};
        assert_false(fw_wheel_name_parse(cases[i][0], &name, &err));
        assert_contains(err.message, cases[i][1]);
    }
}

TEST(versions_take_their_normal_form)
{
    static const char *const cases[][2] = {
        {" V02.8.00\n", "2.8.0"},
        {"0!1", "1"},
        {"01!1", "1!1"},
        {"1.0-ALPHA_01", "1.0a1"},
        {"1.0c", "1.0rc0"},
        {"1.0.preview2", "1.0rc2"},
        {"1.0-3", "1.0.post3"},
        {"1.0rev", "1.0.post0"},
        {"1.0b2post1dev", "1.0b2.post1.dev0"},
        {"1+CU128-torch2_09.0a", "1+cu128.torch2.9.0a"},
        {"1.99999999999999999999999", "1.99999999999999999999999"},
    };
    for (size_t i = 0; i < FW_COUNT(cases); i++) {
        FW_AUTO_FREE char *normal = fw_pep440_normalize(cases[i][0]);
        assert_non_null(normal);
        assert_string_equal(normal, cases[i][1]);
    }
    static const char *const invalid[] = {"", "v", "1.", "1..2", "1+", "1+a.", "1+a+b", "1dev1a1"};
    for (size_t i = 0; i < FW_COUNT(invalid); i++)
        assert_null(fw_pep440_normalize(invalid[i]));
}

TEST(normalising_twice_changes_nothing)
{
    static const char *const pieces[] = {"0", "1", "07", ".",  ".", "-",    "_",
                                         "!", "+", "a",  "RC", "r", "post", "dev"};
    uint64_t seed = 440;
    int valid = 0;
    for (int round = 0; round < 20000; round++) {
        FW_AUTO_TEXT fw_text version = {0};
        fw_text_add(&version, "1");
        for (uint32_t left = random_below(&seed, 7); left > 0; left--)
            fw_text_add(&version, pieces[random_below(&seed, FW_COUNT(pieces))]);
        FW_AUTO_FREE char *once = fw_pep440_normalize(version.data);
        FW_AUTO_FREE char *twice = once ? fw_pep440_normalize(once) : NULL;
        assert_true(fw_equal(once, twice));
        valid += once != NULL;
    }
    assert_true(valid > 2000);
}

TEST(twins_differ_only_in_the_kind_of_linux)
{
    assert_true(fw_wheel_is_twin(STEM "manylinux_2_24_x86_64.manylinux_2_28_x86_64.whl", PLAIN));
    assert_true(fw_wheel_is_twin(STEM "manylinux2014_x86_64.manylinux_2_17_x86_64.whl", PLAIN));
    assert_false(fw_wheel_is_twin(PLAIN, PLAIN));
    assert_false(fw_wheel_is_twin(PLAIN, STEM "manylinux_2_28_x86_64.whl"));
    assert_true(fw_wheel_same_build(PLAIN, STEM "manylinux_2_28_x86_64.whl"));
    assert_true(
        fw_wheel_same_build(PLAIN, "Flash.Attn-2.8.3+CU128torch2.09-cp312-cp312-linux_x86_64.whl"));

    static const char *const others[] = {
        STEM "manylinux_2_34_aarch64.whl",
        STEM "musllinux_1_2_x86_64.whl",
        STEM "win_amd64.whl",
        PLAIN ".fawheel-new",
        "flash_attn-2.8.3+cu128torch2.9.sm90-cp312-cp312-manylinux_2_28_x86_64.whl",
        "flash_attn-2.8.3+cu128torch2.9-cp312-cp312t-manylinux_2_28_x86_64.whl",
    };
    for (size_t i = 0; i < FW_COUNT(others); i++)
        assert_false(fw_wheel_same_build(others[i], PLAIN));
    assert_false(fw_wheel_same_build("notes.txt", "notes.txt"));
}

static void read_names_in(const char *folder)
{
    FW_AUTO_ERROR fw_error err = {0};
    FW_AUTO_FREE char *path = fw_format("%s/wheel-names.txt", folder);
    FW_AUTO_TEXT fw_text content = {0};
    assert_true(fw_file_read(path, SIZE_MAX, &content, &err));
    FW_AUTO_STRINGS fw_strings lines = {0};
    fw_strings_split(&lines, content.data, "\n");
    assert_true(lines.count > 0);
    FW_EACH (line, lines) {
        (*line)[strcspn(*line, "\t")] = '\0';
        FW_AUTO_WHEEL_NAME fw_wheel_name name = {0};
        if (!fw_wheel_name_parse(*line, &name, &err))
            fail_msg("%s: %s", *line, err.message);
    }
}

TEST(every_published_name_is_read)
{
    read_names_in("tests/sample/reference");
    if (fw_getenv("FAWHEEL_REFERENCE_DATA"))
        read_names_in(fw_getenv("FAWHEEL_REFERENCE_DATA"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_is_split_and_normalised),
        cmocka_unit_test(a_wrong_name_says_which_part),
        cmocka_unit_test(versions_take_their_normal_form),
        cmocka_unit_test(normalising_twice_changes_nothing),
        cmocka_unit_test(twins_differ_only_in_the_kind_of_linux),
        cmocka_unit_test(every_published_name_is_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
