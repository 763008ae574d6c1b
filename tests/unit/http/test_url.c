#include "suite.h"

#include "fawheel/http/url.h"

static void assert_owned_equal(char *actual, const char *expected)
{
    FW_AUTO_FREE char *owned = actual;
    assert_non_null(owned);
    assert_string_equal(owned, expected);
}

TEST(escaping_leaves_only_unreserved_bytes)
{
    assert_owned_equal(fw_url_escape("a-1.0+cu_~ /&=%\xc3\xa9"),
                       "a-1.0%2Bcu_~%20%2F%26%3D%25%C3%A9");
    fw_text url = {0};
    fw_url_add_query(&url, "absent", NULL);
    fw_url_add_query(&url, "a", "?");
    fw_url_add_query(&url, "b", "x&y");
    assert_owned_equal(fw_text_take(&url), "?a=%3F&b=x%26y");
}

TEST(an_origin_is_scheme_host_and_port)
{
    assert_true(fw_url_same_origin("https://a.test/x", "HTTPS://me@A.test:443/y?z"));
    assert_false(fw_url_same_origin("https://a.test/", "http://a.test:443/"));
    assert_false(fw_url_same_origin("https://a.test/", "https://a.test:444/"));
    assert_false(fw_url_same_origin("https://a.test/", "https://a.test@b.test/"));
    assert_false(fw_url_same_origin("/x", "/x"));
}

TEST(loopback_is_an_address_not_a_prefix)
{
    assert_true(fw_url_is_loopback("http://127.0.0.2:80/"));
    assert_true(fw_url_is_loopback("http://LocalHost/"));
    assert_true(fw_url_is_loopback("http://[::1]:5000/"));
    assert_false(fw_url_is_loopback("http://127.0.0.1.a.test/"));
}

TEST(a_list_names_hosts_and_domains)
{
    static const char *const naming[] = {"*", "x, git.A.test", ".a.test", "*.a.test", "a.test:443"};
    static const char *const others[] = {"", ".", "t.a.test", "git.a.test:80", "x.git.a.test"};
    for (size_t i = 0; i < FW_COUNT(naming); i++) {
        assert_true(fw_url_is_listed("https://git.a.test/x", naming[i]));
        assert_false(fw_url_is_listed("https://git.a.test/x", others[i]));
    }
}

TEST(links_resolve_as_in_a_browser)
{
    static const char *const cases[][2] = {
        {"c%2Bd.tar.gz#sha256=1", "https://a.test/x/y/c%2Bd.tar.gz#sha256=1"},
        {"../../p q", "https://a.test/p%20q"},
        {"../../../a/./b/..", "https://a.test/a/"},
        {"/p", "https://a.test/p"},
        {"//b.test/p", "https://b.test/p"},
        {"http://b.test/", "http://b.test/"},
        {"?page=2", "https://a.test/x/y/page?page=2"},
        {"#top", "https://a.test/x/y/page?q#top"},
        {"", "https://a.test/x/y/page?q"},
    };
    for (size_t i = 0; i < FW_COUNT(cases); i++)
        assert_owned_equal(fw_url_resolve("https://a.test/x/y/page?q", cases[i][0]), cases[i][1]);
    assert_null(fw_url_resolve("not a url", "x"));
}

TEST(credentials_go_and_the_rest_stays)
{
    static const char *const cases[][2] = {
        {"https://me:p@ss@a.test/x@1", "https://a.test/x@1"},
        {"https://me:p/s#s@a.test/x", "https://a.test/x"},
        {"https://token@a.test", "https://a.test"},
        {"https://a.test:8443/x@1", "https://a.test:8443/x@1"},
        {"http://[::1]:80/x@1", "http://[::1]:80/x@1"},
        {"/home/me@work/x", "/home/me@work/x"},
    };
    for (size_t i = 0; i < FW_COUNT(cases); i++)
        assert_owned_equal(fw_url_without_credentials(cases[i][0]), cases[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(escaping_leaves_only_unreserved_bytes),
        cmocka_unit_test(an_origin_is_scheme_host_and_port),
        cmocka_unit_test(loopback_is_an_address_not_a_prefix),
        cmocka_unit_test(a_list_names_hosts_and_domains),
        cmocka_unit_test(links_resolve_as_in_a_browser),
        cmocka_unit_test(credentials_go_and_the_rest_stays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
