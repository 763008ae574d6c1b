#include "fawheel/pages/wheel_traits.h"

#include <stdlib.h>
#include <string.h>

#include "fawheel/matrix/version.h"
#include "fawheel/wheel/label.h"
#include "fawheel/wheel/name.h"

#define DIGITS "0123456789"

/* If `*at` begins with `prefix` and then at least one of `allowed`, moves past them and gives the
 * latter; else gives "". */
static char *take(const char **at, const char *prefix, const char *allowed)
{
    const char *start = fw_starts_with(*at, prefix) ? *at + strlen(prefix) : "";
    size_t length = strspn(start, allowed);
    if (length)
        *at = start + length;
    return fw_copy_n(start, length);
}

/* "128" is 12.8 and "72" is 7.2; upstream's own labels have only the major version, "12". */
static char *toolkit_name(const char *vendor, const char *digits)
{
    int major = digits[0] == '1' && digits[1] ? 2 : 1;
    return fw_format("%s %.*s%s%s", vendor, major, digits, digits[major] ? "." : "",
                     digits + major);
}

/* Reads "cu128torch2.9", and what fawheel may put right behind it. */
static const char *read_usual(const char *at, fw_traits *traits)
{
    bool rocm = fw_starts_with(at, "rocm");
    FW_AUTO_FREE char *digits = take(&at, rocm ? "rocm" : "cu", DIGITS);
    FW_AUTO_FREE char *major = take(&at, "torch", DIGITS);
    FW_AUTO_FREE char *minor = take(&at, ".", DIGITS);
    if (!*digits || !*major || !*minor)
        return NULL;
    FW_AUTO_FREE char *mark = fw_copy_n(at, fw_label_torch_mark_length(at));
    at += strlen(mark);
    at += *mark && (fw_starts_with(at, ".triton") || fw_starts_with(at, ".git"));
    traits->triton = fw_starts_with(at, "triton");
    at += traits->triton ? strlen("triton") : 0;
    FW_AUTO_FREE char *commit = take(&at, "git", DIGITS "abcdef");
    FW_AUTO_FREE char *nightly = take(&at, ".dev", DIGITS);
    traits->toolkit = toolkit_name(rocm ? "ROCm" : "CUDA", digits);
    traits->torch = fw_format("%s.%s%s%s%s", major, minor, mark, *nightly ? ".dev" : "", nightly);
    traits->with_commit =
        *commit ? fw_format("%s (%s)", traits->version, commit) : fw_copy(traits->version);
    return at + (*at == '.');
}

/* A user's label may have words of its own before and after the usual part, or no such part. */
static void read_label(fw_traits *traits)
{
    FW_AUTO_FREE char *usual = fw_label_usual_form(traits->label, &traits->abi);
    FW_AUTO_FREE char *label = fw_label_expand(usual);
    for (const char *start = label; *start; start++) {
        const char *rest = read_usual(start, traits);
        if (!rest)
            continue;
        int before = (int)(start - label) - (start > label && start[-1] == '.');
        traits->variant = fw_format("%.*s%s%s", before, label, before && *rest ? "." : "", rest);
        return;
    }
    traits->toolkit = fw_copy("");
    traits->torch = fw_copy("");
    traits->with_commit = fw_copy(traits->version);
    traits->variant = fw_copy(label);
}

static char *python_name(const fw_wheel_name *name)
{
    const char *at = name->python;
    FW_AUTO_FREE char *digits = take(&at, "cp", DIGITS);
    if (strlen(digits) < 2)
        return fw_copy(strstr(name->python, "py3") ? "any" : name->python);
    const char *mark = fw_ends_with(name->abi, "t") ? "t" : "";
    return fw_format("%c.%s%s", digits[0], digits + 1, fw_equal(name->abi, "abi3") ? "+" : mark);
}

static int glibc_of(const char *tag)
{
    static const struct {
        const char *prefix;
        int minor;
    } old_tags[] = {{"manylinux1_", 5}, {"manylinux2010_", 12}, {"manylinux2014_", 17}};
    for (size_t i = 0; i < FW_COUNT(old_tags); i++)
        if (fw_starts_with(tag, old_tags[i].prefix))
            return old_tags[i].minor;
    FW_AUTO_FREE char *minor = take(&tag, "manylinux_2_", DIGITS);
    return fw_version_parse(minor).parts[0];
}

char *fw_traits_platform(const char *tag, int *glibc)
{
    FW_AUTO_STRINGS fw_strings tags = {0};
    fw_strings_split(&tags, tag, ".");
    *glibc = 0;
    FW_EACH (one, tags) {
        int minor = glibc_of(*one);
        *glibc = minor && (!*glibc || minor < *glibc) ? minor : *glibc;
    }
    bool on_linux = *glibc || fw_starts_with(tag, "linux_");
    if (on_linux && fw_ends_with(tag, "_x86_64"))
        return fw_copy("Linux x86_64");
    if (on_linux && (fw_ends_with(tag, "_aarch64") || fw_ends_with(tag, "_arm64")))
        return fw_copy("Linux arm64");
    if (fw_equal(tag, "win_amd64") || fw_equal(tag, "windows_x86_64"))
        return fw_copy("Windows x86_64");
    return fw_copy(fw_equal(tag, "any") ? "Any" : tag);
}

bool fw_traits_parse(const char *file_name, fw_traits *traits)
{
    FW_AUTO_ERROR fw_error ignored = {0};
    FW_AUTO_WHEEL_NAME fw_wheel_name name = {0};
    if (!fw_wheel_name_parse(file_name, &name, &ignored))
        return false;
    *traits = (fw_traits){
        .project = FW_STEAL(name.project),
        .version = fw_copy_n(name.version, strcspn(name.version, "+")),
        .label = fw_copy(name.label ? name.label : ""),
        .python = python_name(&name),
    };
    traits->platform = fw_traits_platform(name.platform, &traits->glibc);
    read_label(traits);
    return true;
}

void fw_traits_clear(fw_traits *traits)
{
    char *texts[] = {traits->project,     traits->version, traits->label,
                     traits->with_commit, traits->toolkit, traits->torch,
                     traits->variant,     traits->python,  traits->platform};
    for (size_t i = 0; i < FW_COUNT(texts); i++)
        free(texts[i]);
    *traits = (fw_traits){0};
}

bool fw_traits_serves_python(const char *python, const char *wanted)
{
    if (!fw_ends_with(python, "+"))
        return fw_equal(python, wanted) || fw_equal(python, "any");
    return !fw_ends_with(wanted, "t") && fw_version_order(wanted, python) >= 0;
}

static int platform_rank(const char *platform)
{
    static const char *const order[] = {"Linux x86_64", "Linux arm64", "Windows x86_64"};
    int rank = 0;
    while (rank < (int)FW_COUNT(order) && !fw_equal(order[rank], platform))
        rank++;
    return rank;
}

int fw_traits_order(const fw_traits *a, const fw_traits *b)
{
    int order = fw_equal(a->platform, b->platform)
                    ? 0
                    : platform_rank(a->platform) - platform_rank(b->platform);
    const char *const keys[][2] = {
        {a->platform, b->platform}, {a->project, b->project}, {b->with_commit, a->with_commit},
        {a->torch, b->torch},       {a->toolkit, b->toolkit}, {a->label, b->label},
        {a->python, b->python},
    };
    for (size_t i = 0; !order && i < FW_COUNT(keys); i++)
        order = fw_natural_order(keys[i][0], keys[i][1]);
    return order;
}
