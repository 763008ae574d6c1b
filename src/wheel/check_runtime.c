#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "checks.h"

enum {
    GLIBC,
    GLIBCXX,
    CXXABI,
    GCC,
    FAMILY_COUNT
};

static const char *const prefixes[FAMILY_COUNT] = {"GLIBC_", "GLIBCXX_", "CXXABI_", "GCC_"};

/* The newest symbol versions that each manylinux level allows: the facts of auditwheel 6.8's
 * policy. Its levels from 2.41 on repeat the last row. */
typedef const char *const level[FAMILY_COUNT];

static level x86_64_levels[] = {
    {"2.5", "3.4.8", "1.3.1", "4.2.0"},
    {"2.12", "3.4.13", "1.3.3", "4.3.0"},
    {"2.17", "3.4.19", "1.3.7", "4.8.0"},
    {"2.24", "3.4.22", "1.3.10", "4.8.0"},
    {"2.26", "3.4.22", "1.3.10", "4.8.0"},
    {"2.27", "3.4.24", "1.3.11", "7.0.0"},
    {"2.28", "3.4.24", "1.3.11", "7.0.0"},
    {"2.31", "3.4.28", "1.3.12", "7.0.0"},
    {"2.34", "3.4.29", "1.3.13", "7.0.0"},
    {"2.35", "3.4.30", "1.3.13", "12.0.0"},
    {"2.36", "3.4.30", "1.3.13", "12.0.0"},
    {"2.38", "3.4.30", "1.3.13", "12.0.0"},
    {"2.39", "3.4.33", "1.3.15", "14.0.0"},
    {"2.40", "3.4.33", "1.3.15", "14.0.0"},
    {NULL},
};

static level aarch64_levels[] = {
    {"2.17", "3.4.19", "1.3.7", "4.7.0"},
    {"2.24", "3.4.22", "1.3.10", "4.7.0"},
    {"2.26", "3.4.24", "1.3.11", "7.0.0"},
    {"2.27", "3.4.24", "1.3.11", "7.0.0"},
    {"2.28", "3.4.24", "1.3.11", "7.0.0"},
    {"2.31", "3.4.28", "1.3.12", "7.0.0"},
    {"2.34", "3.4.29", "1.3.13", "11.0"},
    {"2.35", "3.4.30", "1.3.13", "11.0"},
    {"2.36", "3.4.30", "1.3.13", "11.0"},
    {"2.38", "3.4.30", "1.3.13", "11.0"},
    {"2.39", "3.4.33", "1.3.15", "14.0.0"},
    {"2.40", "3.4.33", "1.3.15", "14.0.0"},
    {NULL},
};

static bool is_newer(const char *version, const char *than)
{
    return version && (!than || strverscmp(version, than) > 0);
}

static void find_newest(const fw_wheel_contents *contents, const char *newest[FAMILY_COUNT])
{
    FW_EACH (binary, contents->binaries) {
        FW_EACH (symbol, binary->versions) {
            for (int family = 0; family < FAMILY_COUNT; family++) {
                if (!fw_starts_with(*symbol, prefixes[family]))
                    continue;
                const char *version = *symbol + strlen(prefixes[family]);
                if (fw_equal(version, "ABI_DT_RELR"))
                    version = "2.36";
                if (isdigit((unsigned char)*version) && is_newer(version, newest[family]))
                    newest[family] = version;
            }
        }
    }
}

/* The first family that needs more than a system with `glibc` has, or FAMILY_COUNT. */
static int first_excess(level *levels, const char *const *newest, const char *glibc)
{
    /* The first arm64 systems had one version of 2.18 already. */
    bool early_arm = levels == aarch64_levels && fw_equal(newest[GLIBC], "2.18");
    if (is_newer(early_arm ? "2.17" : newest[GLIBC], glibc))
        return GLIBC;
    while (levels[1][GLIBC] && !is_newer(levels[1][GLIBC], glibc))
        levels++;
    /* What libstdc++ comes with a newer system than the table's last is not known. */
    if (!levels[1][GLIBC] && is_newer(glibc, levels[0][GLIBC]))
        return FAMILY_COUNT;
    int family = GLIBCXX;
    while (family < FAMILY_COUNT && !is_newer(newest[family], levels[0][family]))
        family++;
    return family;
}

/* "2.28" for "manylinux_2_28_x86_64", for the caller to free; NULL for other tags. */
static char *glibc_of_tag(const char *tag)
{
    static const char *const aliases[][2] = {
        {"manylinux1_", "2.5"}, {"manylinux2010_", "2.12"}, {"manylinux2014_", "2.17"}};
    for (size_t i = 0; i < FW_COUNT(aliases); i++)
        if (fw_starts_with(tag, aliases[i][0]))
            return fw_copy(aliases[i][1]);
    if (!fw_starts_with(tag, "manylinux_2_"))
        return NULL;
    const char *minor = tag + strlen("manylinux_2_");
    return fw_format("2.%.*s", (int)strspn(minor, "0123456789"), minor);
}

static bool check_level(const fw_examination *exam, level *levels, const char *const *newest,
                        const char *glibc, const char *promise)
{
    int family = glibc ? first_excess(levels, newest, glibc) : FAMILY_COUNT;
    if (family < FAMILY_COUNT)
        fw_add_problem(exam, "it needs %s%s, which is too new for %s glibc %s", prefixes[family],
                       newest[family], promise, glibc);
    return family == FAMILY_COUNT;
}

void fw_check_runtime(const fw_examination *exam)
{
    const char *platform = exam->name->platform;
    const char *newest[FAMILY_COUNT] = {NULL};
    find_newest(exam->contents, newest);
    exam->verdict->glibc = fw_copy(newest[GLIBC]);
    exam->verdict->glibcxx = fw_copy(newest[GLIBCXX]);
    bool arm = fw_ends_with(platform, "aarch64");
    if (!exam->contents->binaries.count || !strstr(platform, "linux") ||
        !(arm || fw_ends_with(platform, "x86_64")))
        return;

    level *levels = arm ? aarch64_levels : x86_64_levels;
    for (level *row = levels; (*row)[GLIBC] && !exam->verdict->manylinux; row++)
        if (first_excess(levels, newest, (*row)[GLIBC]) == FAMILY_COUNT)
            exam->verdict->manylinux = fw_copy((*row)[GLIBC]);

    check_level(exam, levels, newest, exam->expected.glibc, "the expected");
    FW_AUTO_STRINGS fw_strings tags = {0};
    fw_strings_split(&tags, platform, ".");
    FW_EACH (tag, tags) {
        FW_AUTO_FREE char *glibc = glibc_of_tag(*tag);
        if (!check_level(exam, levels, newest, glibc, "its tag's"))
            break;
    }
}
