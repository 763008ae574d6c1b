#include "suite.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "executor/docker/endpoint.h"
#include "executor/platform.h"
#include "executor/registry/reference.h"
#include "fawheel/base/base64.h"
#include "fawheel/base/files.h"

TEST(references_split_as_docker_splits_them)
{
    static const char *const cases[][4] = {
        {"ubuntu", "docker.io", "ubuntu", "latest"},
        {"ubuntu:24.04", "docker.io", "ubuntu", "24.04"},
        {"rocm/pytorch:rocm7.2_py3.10", "docker.io", "rocm/pytorch", "rocm7.2_py3.10"},
        {"a/b.c", "docker.io", "a/b.c", "latest"},
        {"index.docker.io/a/b", "docker.io", "index.docker.io/a/b", "latest"},
        {"localhost/a", "localhost", "localhost/a", "latest"},
        {"host:5000/a", "host:5000", "host:5000/a", "latest"},
        {"[::1]:5000/a:B", "[::1]:5000", "[::1]:5000/a", "B"},
        {"r.test/a:1@sha256:0f", "r.test", "r.test/a", "sha256:0f"},
    };
    for (size_t i = 0; i < FW_COUNT(cases); i++) {
        fw_error err = {0};
        FW_AUTO(fw_reference_clear) fw_reference reference = {0};
        assert_true(fw_reference_parse(cases[i][0], &reference, &err));
        assert_string_equal(reference.registry, cases[i][1]);
        assert_string_equal(reference.repository, cases[i][2]);
        assert_string_equal(reference.version, cases[i][3]);
    }
}

TEST(a_reference_cannot_change_a_url)
{
    static const char *const cases[] = {"",    "Upper",   "a b",  "a:",         "a/../b",
                                        "a?b", "a:1+cu2", "a//b", "a:{python}", "a\nb"};
    for (size_t i = 0; i < FW_COUNT(cases); i++) {
        FW_AUTO_ERROR fw_error err = {0};
        assert_false(fw_reference_parse(cases[i], &(fw_reference){0}, &err));
        assert_contains(err.message, "not the name of an image");
    }
}

TEST(platforms_translate_both_ways)
{
    static const char *const cases[][3] = {{"linux_x86_64", "linux", "amd64"},
                                           {"linux_aarch64", "linux", "arm64"},
                                           {"win_amd64", "windows", "amd64"},
                                           {"linux_s390x", "linux", "s390x"}};
    for (size_t i = 0; i < FW_COUNT(cases); i++) {
        FW_AUTO_FREE char *wheel = fw_platform_for_wheel(cases[i][1], cases[i][2]);
        FW_AUTO_FREE char *docker = fw_platform_for_docker(cases[i][0]);
        FW_AUTO_FREE char *expected = fw_format("%s/%s", cases[i][1], cases[i][2]);
        assert_string_equal(wheel, cases[i][0]);
        assert_string_equal(docker, expected);
    }
}

TEST(base64_is_url_safe_and_padded)
{
    FW_AUTO_FREE char *encoded = fw_base64url_encode("???~~~a", 7);
    assert_string_equal(encoded, "Pz8_fn5-YQ==");
    FW_AUTO_FREE char *decoded = fw_base64_decode(encoded);
    FW_AUTO_FREE char *standard = fw_base64_decode("Pz8/fn5+YQ==");
    assert_string_equal(decoded, "???~~~a");
    assert_string_equal(standard, "???~~~a");
    assert_null(fw_base64_decode("not*base64"));
}

static int bound_socket(const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    assert_int_equal(bind(fd, (struct sockaddr *)&address, sizeof address), 0);
    return fd;
}

TEST(a_listening_socket_beats_a_stale_one_beats_none)
{
    char folder[] = "/tmp/fawheel-XXXXXX";
    assert_non_null(mkdtemp(folder));
    FW_AUTO_STRINGS fw_strings paths = {0};
    for (int i = 0; i < 3; i++)
        fw_strings_take(&paths, fw_format("%s/%d", folder, i));
    assert_string_equal(fw_socket_choose(&paths), paths.items[0]);
    close(bound_socket(paths.items[1]));
    FW_AUTO(fw_close_fd) int live = bound_socket(paths.items[2]);
    assert_string_equal(fw_socket_choose(&paths), paths.items[1]);
    assert_int_equal(listen(live, 1), 0);
    assert_string_equal(fw_socket_choose(&paths), paths.items[2]);
    fw_tree_remove(folder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(references_split_as_docker_splits_them),
        cmocka_unit_test(a_reference_cannot_change_a_url),
        cmocka_unit_test(platforms_translate_both_ways),
        cmocka_unit_test(base64_is_url_safe_and_padded),
        cmocka_unit_test(a_listening_socket_beats_a_stale_one_beats_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
