#include "suite.h"

#include "fawheel/base/redact.h"

TEST(logins_go_and_the_rest_stays)
{
    static const char *const cases[][2] = {
        {"me:secret@proxy:3128", "proxy:3128"},
        {"DOMAIN\\me:p/s@proxy", "proxy"},
        {"https://me:p@ss@a.test/x@1", "https://a.test/x@1"},
        {"https://me:p/s#s@a.test/x", "https://a.test/x"},
        {"https://t@a.test https://me:p@b.test/", "https://a.test https://b.test/"},
        {"https://a.test/x?token=abc&b=1 -v", "https://a.test/x -v"},
        {"get(\"https://a.test/x?abc\")", "get(\"https://a.test/x\")"},
        {"a.test/x?sig=abc", "a.test/x"},
        {"--proxy=me:p@proxy -DAPI_TOKEN=abc -O3", "--proxy=proxy -DAPI_TOKEN=*** -O3"},
        {"-H 'Authorization: Bearer abc'", "-H 'Authorization: Bearer ***'"},
        {"use ghp_0123456789abcdefghij", "use ***"},
        {"https://a.test:8443/x@1", NULL},
        {"http://[::1]:80/x@1", NULL},
        {"git@a.test:me/x.git", NULL},
        {"/home/me@work/x", NULL},
        {"-gencode arch=compute_90,code=sm_90 -Xcompiler @flags", NULL},
        {"y = x[1:n]@w if token==1 else a ? b : c", NULL},
    };
    for (size_t i = 0; i < FW_COUNT(cases); i++) {
        FW_AUTO_FREE char *shown = fw_redact(cases[i][0]);
        assert_string_equal(shown, cases[i][cases[i][1] != NULL]);
    }
}

TEST(members_named_like_secrets_are_hidden)
{
    FW_AUTO_JSON json_t *given = json_pack("[{sssssssi}]", "HF_TOKEN", "a", "AWS_SECRET_ACCESS_KEY",
                                           "b", "TOKENIZERS_PARALLELISM", "me:p@c", "n", 1);
    FW_AUTO_JSON json_t *wanted =
        json_pack("[{sssssssi}]", "HF_TOKEN", "***", "AWS_SECRET_ACCESS_KEY", "***",
                  "TOKENIZERS_PARALLELISM", "c", "n", 1);
    FW_AUTO_JSON json_t *shown = fw_redact_json(given);
    assert_true(json_equal(shown, wanted));
    assert_string_equal(fw_json_string(json_array_get(given, 0), "HF_TOKEN"), "a");
}

TEST(no_mix_of_addresses_keeps_a_secret)
{
    static const char *const words[] = {
        "me:HUSH@p:3128", "http://HUSH@a.test",    "https://me:HUSH@a.test/x", "-O3",
        "a.test?k=HUSH",  "https://a.test/x?HUSH", "--password=HUSH",          "https://a.test/",
    };
    uint64_t seed = 1;
    for (int round = 0; round < 500; round++) {
        FW_AUTO_TEXT fw_text text = {0};
        for (uint32_t left = 1 + random_below(&seed, 4); left; left--)
            fw_text_printf(&text, "%s%c", words[random_below(&seed, FW_COUNT(words))],
                           " ,;\n\""[random_below(&seed, 5)]);
        FW_AUTO_FREE char *shown = fw_redact(text.data);
        if (strstr(shown, "HUSH"))
            fail_msg("%s became %s", text.data, shown);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(logins_go_and_the_rest_stays),
        cmocka_unit_test(members_named_like_secrets_are_hidden),
        cmocka_unit_test(no_mix_of_addresses_keeps_a_secret),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
