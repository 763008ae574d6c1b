/* What needs no server. tests/cli/publish/ has the rest. */
#include "suite.h"

#include <stdlib.h>

#include "store/github/releases.h"

#define HEX "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

/* Single quotes stand for double ones. */
static bool parse(const char *text, fw_releases *releases, fw_error *err)
{
    FW_AUTO_FREE char *quoted = fw_replace(text, "'", "\"");
    FW_AUTO_JSON json_t *array = fw_json_parse(quoted, strlen(quoted), err);
    assert_non_null(array);
    return fw_releases_parse(array, releases, err);
}

TEST(a_listing_gives_releases_and_assets)
{
    FW_AUTO_ERROR fw_error err = {0};
    FW_AUTO_RELEASES fw_releases releases = {0};
    assert_true(parse("[{'id': 7, 'tag_name': 'v1', 'draft': true, 'upload_url': 'u{?name,label}',"
                      "  'assets': ["
                      "   {'name': 'a', 'size': 5000000000, 'browser_download_url': 'd',"
                      "    'state': 'uploaded', 'digest': 'sha256:" HEX "'},"
                      "   {'name': 'b', 'browser_download_url': 'd', 'digest': 'sha256:12'},"
                      "   {'name': 'c', 'state': 'starter', 'digest': null}]},"
                      " {'tag_name': 'v0', 'immutable': true}]",
                      &releases, &err));
    assert_int_equal(releases.count, 2);
    assert_true(releases.items[0].draft && releases.items[1].immutable);
    assert_string_equal(releases.items[0].own_url, "u");
    const fw_asset *assets = releases.items[0].assets.items;
    assert_int_equal(assets[0].size, 5000000000);
    assert_string_equal(assets[0].sha256.hex, HEX);
    assert_string_equal(assets[1].sha256.hex, "");
    assert_true(!assets[0].incomplete && !assets[1].incomplete && assets[2].incomplete);
}

TEST(a_wrong_listing_says_what_is_missing)
{
    static const char *const cases[][2] = {
        {"{'message': 'Not Found'}", "array of releases"},
        {"[{'tag_name': 'v1'}, 5]", "release 2 has no \"tag_name\""},
        {"[{'tag_name': 'v1', 'assets': {}}]", "release v1: \"assets\""},
        {"[{'tag_name': 'v1', 'assets': [{'name': 'a'}]}]", "browser_download_url"},
    };
    for (size_t i = 0; i < FW_COUNT(cases); i++) {
        FW_AUTO_ERROR fw_error err = {0};
        FW_AUTO_RELEASES fw_releases releases = {0};
        assert_false(parse(cases[i][0], &releases, &err));
        assert_contains(err.message, cases[i][1]);
    }
}

static fw_store *store_for(const char *host, fw_error *err)
{
    unsetenv("GITHUB_API_URL");
    unsetenv("GITHUB_TOKEN");
    setenv("GH_HOST", host, 1);
    setenv("FAWHEEL_WAIT_PERCENT", "0", 1);
    return fw_store_open(&(fw_store_options){.address = "a/b"}, err);
}

TEST(each_kind_of_host_has_its_addresses_and_token)
{
    static const char *const cases[][4] = {
        {"", "https://api.github.com", "https://uploads.github.com", "cloud"},
        {"github.com", "https://api.github.com", "https://uploads.github.com", "cloud"},
        {"x.ghe.com", "https://api.x.ghe.com", "https://uploads.x.ghe.com", "cloud"},
        {"git.example", "https://git.example/api/v3", "https://uploads.git.example/api/v3", "own"},
    };
    setenv("GH_TOKEN", "cloud", 1);
    setenv("GH_ENTERPRISE_TOKEN", "own", 1);
    for (size_t i = 0; i < FW_COUNT(cases); i++) {
        FW_AUTO_ERROR fw_error err = {0};
        FW_AUTO(fw_store_close) fw_store *store = store_for(cases[i][0], &err);
        fw_github *github = (fw_github *)store;
        assert_non_null(github);
        assert_string_equal(github->api_url, cases[i][1]);
        assert_string_equal(github->uploads_url, cases[i][2]);
        assert_string_equal(github->token, cases[i][3]);
    }
}

TEST(without_a_token_only_short_limits_are_waited_out)
{
    unsetenv("GH_TOKEN");
    setenv("GH_ENTERPRISE_TOKEN", "not for github.com", 1);
    FW_AUTO_ERROR fw_error err = {0};
    FW_AUTO(fw_store_close) fw_store *store = store_for("", &err);
    fw_github *github = (fw_github *)store;
    assert_non_null(github);
    fw_reply reply = {.rate_limited = true, .least_wait = 60};
    assert_true(fw_backoff_wait(github, &(fw_backoff){0}, &reply, &err));
    reply.least_wait = 1800;
    assert_false(fw_backoff_wait(github, &(fw_backoff){0}, &reply, &err));
    assert_contains(err.message, "30m");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_listing_gives_releases_and_assets),
        cmocka_unit_test(a_wrong_listing_says_what_is_missing),
        cmocka_unit_test(each_kind_of_host_has_its_addresses_and_token),
        cmocka_unit_test(without_a_token_only_short_limits_are_waited_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
