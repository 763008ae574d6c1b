#include "suite.h"

#include "source/address.h"
#include "source/listing.h"
#include "source/versions.h"

TEST(credentials_are_kept_apart)
{
    static const char *const cases[][4] = {
        {"https://host/a@b", "https://host/a@b", "", ""},
        {"https://token@host/a", "https://host/a", "token", ""},
        {"https://a%40b:c%3Ad%2@host:1/a", "https://host:1/a", "a@b", "c:d%2"},
        {"https://me:p@ss@host/a", "https://host/a", "me", "p@ss"},
        {"https://me:pa/ss@host/a", "https://host/a", "me", "pa/ss"},
        {"me:pass@host/a", "host/a", "", ""},
        {"git@host:a/b", "git@host:a/b", "", ""},
    };
    for (size_t i = 0; i < FW_COUNT(cases); i++) {
        FW_AUTO_ADDRESS fw_address address = fw_address_parse(cases[i][0]);
        FW_AUTO_FREE char *user = fw_address_user(&address);
        FW_AUTO_FREE char *password = fw_address_password(&address);
        assert_string_equal(address.url, cases[i][1]);
        assert_string_equal(user, cases[i][2]);
        assert_string_equal(password, cases[i][3]);
    }
}

TEST(submodule_urls_follow_gits_rules)
{
    static const char *const cases[][4] = {
        {"https://me@host/a/b.git/", "../c.git", "https://host/a/c.git", "me"},
        {"https://me@host/a/b", "../../../../c/d", "https://host/c/d", "me"},
        {"https://host/a", "./b", "https://host/a/b", NULL},
        {"https://me@host/a", "https://HOST:443/b", "https://HOST:443/b", "me"},
        {"https://me@host/a", "http://host/b", "http://host/b", NULL},
        {"https://me@host/a", "https://host.example/b", "https://host.example/b", NULL},
        {"git@host:a/b", "../../c/d", "git@host:c/d", NULL},
        {"/srv/a.git", "../b.git", "/srv/b.git", NULL},
    };
    for (size_t i = 0; i < FW_COUNT(cases); i++) {
        FW_AUTO_ADDRESS fw_address parent = fw_address_parse(cases[i][0]);
        FW_AUTO_ADDRESS fw_address module = fw_address_of_submodule(&parent, cases[i][1]);
        assert_string_equal(module.url, cases[i][2]);
        assert_true(fw_equal(module.login, cases[i][3]));
    }
}

TEST(only_local_addresses_have_a_path)
{
    static const char *const cases[][2] = {
        {"a/b:c", "a/b:c"}, {"file:///a%20b", "/a b"}, {"host:a", NULL}, {"ssh://host/a", NULL}};
    for (size_t i = 0; i < FW_COUNT(cases); i++) {
        FW_AUTO_ADDRESS fw_address address = fw_address_parse(cases[i][0]);
        FW_AUTO_FREE char *path = fw_address_path(&address);
        assert_true(fw_equal(path, cases[i][1]));
    }
}

static const char page[] = "<abbr href='no'><a data-requires-python=\">=3.9\" href=\"a?b&amp;c\">"
                           "<A\nHREF = 'd&#43;e&#x2B;&#;' download><a data-href=no href=f>";

TEST(links_are_found_however_they_are_written)
{
    FW_AUTO_STRINGS fw_strings links = {0};
    fw_listing_links(page, &links, NULL);
    FW_AUTO_FREE char *joined = fw_strings_join(&links, " ");
    assert_string_equal(joined, "a?b&c d+e+&#; f");
}

TEST(a_cut_and_mangled_page_gives_no_more_links_than_it_has_equals_signs)
{
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        size_t length = 1 + random_below(&seed, sizeof page - 1), signs = 0;
        FW_AUTO_FREE char *mangled = fw_copy_n(page, length);
        mangled[random_below(&seed, (uint32_t)length)] = page[random_below(&seed, sizeof page - 1)];
        for (size_t i = 0; i < length; i++)
            signs += mangled[i] == '=';
        FW_AUTO_STRINGS fw_strings links = {0};
        fw_listing_links(mangled, &links, NULL);
        assert_true(links.count <= signs);
    }
}

TEST(sdists_are_told_from_other_files)
{
    static const char *const cases[][2] = {
        {"../flash_attn-2.7.4.post1.tar.gz#sha256=a/b", "2.7.4.post1"},
        {"Flash-Attn-1.0.zip?key=1", "1.0"},
        {"flash_attn-2.8.3-py3-none-any.whl", NULL},
        {"flash_attn_3-3.0.tar.gz", NULL},
    };
    for (size_t i = 0; i < FW_COUNT(cases); i++) {
        FW_AUTO_FREE char *version = fw_listing_sdist_version(cases[i][0], "flash-attn");
        assert_true(fw_equal(version, cases[i][1]));
    }
}

TEST(near_versions_go_by_number_and_ignore_a_v)
{
    FW_AUTO_STRINGS fw_strings tags = {0};
    fw_strings_split(&tags, "2.10 v2.1 2.9 v2.2 v2.3 v2.4 3.0 4.0", " ");
    FW_AUTO_FREE char *near = fw_versions_near("v2.9", &tags);
    assert_string_equal(near, "v2.2, v2.3, v2.4, 2.9, 2.10, 3.0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(credentials_are_kept_apart),
        cmocka_unit_test(submodule_urls_follow_gits_rules),
        cmocka_unit_test(only_local_addresses_have_a_path),
        cmocka_unit_test(links_are_found_however_they_are_written),
        cmocka_unit_test(a_cut_and_mangled_page_gives_no_more_links_than_it_has_equals_signs),
        cmocka_unit_test(sdists_are_told_from_other_files),
        cmocka_unit_test(near_versions_go_by_number_and_ignore_a_v),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
