#include "suite.h"

#include <stdlib.h>

#include "fawheel/wheel/label.h"

TEST(any_set_of_features_survives_the_short_form)
{
    static const char *const features[] = {
        "alibi", "appendkv", "backward", "cluster", "dropout", "hdimdiff64", "hdimdiff192",
        "local", "packgqa",  "pagedkv",  "softcap", "split",   "unevenk",    "varlen"};
    uint64_t seed = 1;
    for (int round = 0; round < 500; round++) {
        FW_AUTO_TEXT fw_text label = {0};
        fw_text_add(&label, "cu128torch2.9.sm90.nosuchthing");
        size_t stem = label.length;
        for (size_t i = 0; i < FW_COUNT(features); i++)
            if (random_below(&seed, 2))
                fw_text_printf(&label, ".no%s", features[i]);
        FW_AUTO_FREE char *shortened = fw_label_shorten(label.data);
        FW_AUTO_FREE char *expanded = fw_label_expand(shortened);
        assert_true(strlen(shortened) <= stem + strlen(".no14") + FW_COUNT(features));
        assert_string_equal(expanded, label.data);
    }
}

TEST(a_users_own_words_are_not_expanded)
{
    const char *label = "no.no0.no1.no2b.no1z.noble.no99999999999999999999a";
    FW_AUTO_FREE char *expanded = fw_label_expand(label);
    assert_string_equal(expanded, label);
}

TEST(a_mark_is_read_back_whole_whatever_the_torch)
{
    static const char *const pieces[] = {"2.9.1", "a0",    "rc1", ".post3", ".dev7", "+",
                                         "cu128", "rocm7", ".",   "-",      "x",     "07"};
    uint64_t seed = 2;
    for (int round = 0; round < 5000; round++) {
        FW_AUTO_TEXT fw_text torch = {0};
        fw_text_add(&torch, round % 10 ? "2.9.1" : "");
        for (uint32_t left = random_below(&seed, 6); left; left--)
            fw_text_add(&torch, pieces[random_below(&seed, FW_COUNT(pieces))]);
        FW_AUTO_FREE char *mark = fw_label_torch_mark(fw_text_string(&torch));
        assert_int_equal(fw_label_torch_mark_length(mark), strlen(mark));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_set_of_features_survives_the_short_form),
        cmocka_unit_test(a_users_own_words_are_not_expanded),
        cmocka_unit_test(a_mark_is_read_back_whole_whatever_the_torch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
