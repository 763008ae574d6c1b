#include "suite.h"

#include <stdlib.h>

#include "fawheel/base/json.h"
#include "fawheel/base/sha256.h"
#include "fawheel/base/units.h"

TEST(replace_does_not_rescan_its_own_output)
{
    FW_AUTO_FREE char *doubled = fw_replace("a{x}{x}", "{x}", "{x}{x}");
    FW_AUTO_FREE char *untouched = fw_replace("abc", "", "x");
    assert_string_equal(doubled, "a{x}{x}{x}{x}");
    assert_string_equal(untouched, "abc");
}

TEST(comparisons_handle_the_edges)
{
    assert_true(fw_equal(NULL, NULL));
    assert_false(fw_equal("", NULL));
    assert_true(fw_starts_with("a", ""));
    assert_false(fw_starts_with("a", "ab"));
    assert_true(fw_ends_with("x.whl", ".whl"));
    assert_false(fw_ends_with("whl", ".whl"));
}

TEST(an_untouched_buffer_can_be_copied)
{
    fw_text empty = {0};
    FW_AUTO_FREE char *copy = fw_copy_n(empty.data, empty.length);
    FW_AUTO_FREE char *taken = fw_text_take(&empty);
    assert_string_equal(copy, "");
    assert_string_equal(taken, "");
}

TEST(nearest_finds_typos_but_not_other_words)
{
    static const char *const words[] = {"plan", "build", "upload", "tag", "python-version"};
    static const char *const cases[][2] = {
        {"paln", "plan"},
        {"BUILD", "build"},
        {"tga", "tag"},
        {"python_version", "python-version"},
        {"pyth", "python-version"},
        {"push", NULL},
        {"alias", NULL},
        {"", NULL},
    };
    for (size_t i = 0; i < FW_COUNT(cases); i++) {
        const char *found = fw_nearest(cases[i][0], words, FW_COUNT(words));
        assert_string_equal(found ? found : "none", cases[i][1] ? cases[i][1] : "none");
    }
}

TEST(a_buffer_behaves_like_a_queue_of_bytes)
{
    uint64_t seed = 1;
    static char stream[50000];
    for (size_t i = 0; i < sizeof stream; i++)
        stream[i] = (char)random_below(&seed, 256);
    FW_AUTO_TEXT fw_text text = {0};
    for (size_t head = 0, tail = 0; tail + 100 < sizeof stream;) {
        size_t added = random_below(&seed, 100);
        size_t dropped = random_below(&seed, 100);
        fw_text_add_n(&text, stream + tail, added);
        fw_text_consume(&text, dropped);
        tail += added;
        head = head + dropped < tail ? head + dropped : tail;
        assert_int_equal(text.length, tail - head);
        assert_memory_equal(text.data, stream + head, text.length);
        assert_int_equal(text.data[text.length], '\0');
    }
}

TEST(split_drops_empty_runs_and_join_restores_the_rest)
{
    FW_AUTO_STRINGS fw_strings list = {0};
    fw_strings_split(&list, ";90, 80;;120 ", ";, ");
    fw_strings_sort(&list);
    FW_AUTO_FREE char *joined = fw_strings_join(&list, "+");
    assert_string_equal(joined, "120+80+90");
    assert_true(fw_strings_contain(&list, "80"));
    assert_false(fw_strings_contain(&list, "8"));
}

TEST(an_array_keeps_its_items_as_it_grows_and_shrinks)
{
    uint64_t seed = 2;
    FW_ARRAY(size_t) array = {0};
    for (int step = 0; step < 2000; step++) {
        if (array.count > 2 && random_below(&seed, 4) == 0)
            array.count -= 2;
        size_t *item = FW_APPEND(array);
        assert_int_equal(*item, 0);
        *item = array.count;
    }
    for (size_t i = 0; i < array.count; i++)
        assert_int_equal(array.items[i], i + 1);
    free(array.items);
}

TEST(errors_gain_context_and_may_quote_themselves)
{
    FW_AUTO_ERROR fw_error err = {0};
    assert_false(fw_fail(&err, FW_ERROR_USAGE, "cause"));
    assert_false(fw_error_hint(&err, "mend it"));
    assert_false(fw_error_wrap(&err, "step %d", 1));
    fw_error_copy(&err, &err);
    assert_string_equal(err.message, "step 1: cause");
    assert_string_equal(err.hint, "mend it");
    fw_fail(&err, FW_ERROR_FAILED, "%s, so %s", err.message, err.hint);
    assert_string_equal(err.message, "step 1: cause, so mend it");
    assert_null(err.hint);
}

/* What `parse` makes of the text, or -1 if it refuses it. */
static int64_t amount_of(bool (*parse)(const char *, int64_t *), const char *text)
{
    int64_t amount;
    return parse(text, &amount) ? amount : -1;
}

TEST(sizes_are_read_as_people_type_them)
{
    assert_int_equal(amount_of(fw_parse_size, "16G"), 16 * FW_GIB);
    assert_int_equal(amount_of(fw_parse_size, "1.5 GiB"), 1536 * FW_MIB);
    assert_int_equal(amount_of(fw_parse_size, "512mb"), 512 * FW_MIB);
    assert_int_equal(amount_of(fw_parse_size, "7"), 7);
    static const char *const bad[] = {"",    "G",   "-1G",  "1e3",  "0x10",    "1..2G",
                                      "1GG", "inf", "1,5G", "1 iB", "9999999T"};
    for (size_t i = 0; i < FW_COUNT(bad); i++)
        assert_int_equal(amount_of(fw_parse_size, bad[i]), -1);
}

TEST(durations_need_a_unit)
{
    static const char *const bad[] = {"", "90", "5h30", "h", "-1s", "5ms", "1w"};
    for (size_t i = 0; i < FW_COUNT(bad); i++)
        assert_int_equal(amount_of(fw_parse_duration, bad[i]), -1);
    assert_int_equal(amount_of(fw_parse_duration, "5h30m"), 19800);
    assert_int_equal(amount_of(fw_parse_duration, "2d 1h"), 176400);
    assert_int_equal(amount_of(fw_parse_duration, "1.1h"), 3960);
    assert_int_equal(amount_of(fw_parse_duration, "0.2s"), 1);
}

TEST(integers_are_whole_and_in_range)
{
    static const char *const bad[] = {"",    "-",  "4x", "4.0",
                                      "0x4", "11", "-2", "99999999999999999999"};
    int64_t value = 0;
    assert_true(fw_parse_integer("010", -1, 10, &value));
    for (size_t i = 0; i < FW_COUNT(bad); i++)
        assert_false(fw_parse_integer(bad[i], -1, 10, &value));
    assert_int_equal(value, 10);
}

TEST(labels_read_back_as_nearly_the_same_amount)
{
    assert_string_equal(fw_size_label(1536 * FW_MIB).text, "1.5 GiB");
    assert_string_equal(fw_duration_label(59.6).text, "1m00s");
    assert_string_equal(fw_duration_label(-3).text, "0s");
    uint64_t seed = 3;
    for (int i = 0; i < 2000; i++) {
        int64_t amount = (int64_t)random_below(&seed, 1 << 20) << random_below(&seed, 30);
        int64_t read;
        assert_true(fw_parse_size(fw_size_label(amount).text, &read));
        assert_true(llabs(read - amount) <= amount / 20);
        amount %= 1000000;
        assert_true(fw_parse_duration(fw_duration_label((double)amount).text, &read));
        assert_in_range(amount - read, 0, amount < 3600 ? 0 : 59);
    }
}

TEST(json_getters_accept_anything)
{
    FW_AUTO_ERROR fw_error err = {0};
    static const char text[] = "{\"big\": 9007199254740993, \"real\": 2.5, \"huge\": 1e300}";
    FW_AUTO_JSON json_t *value = fw_json_parse(text, strlen(text), &err);
    assert_int_equal(fw_json_integer(value, "big"), 9007199254740993);
    assert_int_equal(fw_json_integer(value, "real"), 2);
    assert_int_equal(fw_json_integer(value, "huge"), 0);
    assert_null(fw_json_string(value, "big"));
    assert_false(fw_json_flag(NULL, "big"));
    assert_null(fw_json_parse("{\n]", 3, &err));
    assert_contains(err.message, "line 2, column 1");
    assert_null(fw_json_parse(NULL, 0, &err));
}

TEST(any_bytes_become_a_json_string)
{
    FW_AUTO_JSON json_t *mended = fw_json_text("é\xFF\xE2\x82");
    assert_string_equal(json_string_value(mended), "é\uFFFD\uFFFD\uFFFD");
    uint64_t seed = 4;
    for (int round = 0; round < 1000; round++) {
        char bytes[9] = "";
        for (size_t i = 0; i < sizeof bytes - 1; i++)
            bytes[i] = (char)(1 + random_below(&seed, 255));
        FW_AUTO_JSON json_t *text = fw_json_text(bytes);
        assert_true(json_string_length(text) >= sizeof bytes - 1);
    }
}

TEST(sha256_matches_the_standard)
{
    assert_string_equal(fw_sha256("abc", 3).hex,
                        "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    assert_string_equal(fw_sha256(NULL, 0).hex,
                        "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(replace_does_not_rescan_its_own_output),
        cmocka_unit_test(comparisons_handle_the_edges),
        cmocka_unit_test(an_untouched_buffer_can_be_copied),
        cmocka_unit_test(nearest_finds_typos_but_not_other_words),
        cmocka_unit_test(a_buffer_behaves_like_a_queue_of_bytes),
        cmocka_unit_test(split_drops_empty_runs_and_join_restores_the_rest),
        cmocka_unit_test(an_array_keeps_its_items_as_it_grows_and_shrinks),
        cmocka_unit_test(errors_gain_context_and_may_quote_themselves),
        cmocka_unit_test(sizes_are_read_as_people_type_them),
        cmocka_unit_test(durations_need_a_unit),
        cmocka_unit_test(integers_are_whole_and_in_range),
        cmocka_unit_test(labels_read_back_as_nearly_the_same_amount),
        cmocka_unit_test(json_getters_accept_anything),
        cmocka_unit_test(any_bytes_become_a_json_string),
        cmocka_unit_test(sha256_matches_the_standard),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
