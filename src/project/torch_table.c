/* What the names of an index's wheels say about torch's builds. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "fawheel/base/files.h"
#include "fawheel/matrix/version.h"
#include "fawheel/project/known_versions.h"
#include "fawheel/wheel/name.h"

#define NUMBER "[1-9]?([0-9])"
#define CUDA_BUILD "cu[1-9][0-9][0-9]"
#define ROCM_BUILD "rocm" NUMBER ".@(0|" NUMBER ")?(.[0-9])"

static bool is_like(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

/* Keeps the list sorted. */
static void add_to(json_t *entry, const char *list, const char *word)
{
    json_t *words = fw_json_array_at(entry, list);
    size_t place = 0;
    while (place < json_array_size(words) && fw_natural_order(fw_list_item(words, place), word) < 0)
        place++;
    if (!fw_list_has(words, word))
        json_array_insert_new(words, place, json_string(word));
}

static const char *platform_of(const char *tag)
{
    if (fw_equal(tag, "win_amd64"))
        return "windows_x86_64";
    if (is_like("?(many)linux*_aarch64", tag))
        return "linux_aarch64";
    return is_like("@(any|?(many)linux*_x86_64)", tag) ? "linux_x86_64" : NULL;
}

static void add_build(json_t *entry, const char *platform, const char *build)
{
    static const char *const lists[] = {"linux_x86_64", "linux_aarch64", "windows_x86_64", "rocm"};
    for (size_t i = 0; i < FW_COUNT(lists); i++)
        fw_json_array_at(entry, lists[i]);
    FW_AUTO_FREE char *cuda = fw_format("%.2s.%s", build + strlen("cu"), build + strlen("cu12"));
    if (*build == 'c')
        add_to(entry, platform, cuda);
    else
        add_to(entry, "rocm", build + strlen("rocm"));
}

/* A wheel with no local version is of the build that its folder names, if that names one. */
static void add_link(json_t *releases, const char *link)
{
    FW_AUTO_FREE char *path = fw_copy_n(link, strcspn(link, "?#"));
    FW_AUTO_FREE char *upper = fw_replace(fw_base_name(path), "%2B", "+");
    FW_AUTO_FREE char *file = fw_replace(upper, "%2b", "+");
    *(strchr(path, '/') ? strrchr(path, '/') : path) = '\0';
    FW_AUTO_ERROR fw_error not_a_wheel = {0};
    FW_AUTO_WHEEL_NAME fw_wheel_name name = {0};
    if (!fw_wheel_name_parse(file, &name, &not_a_wheel) || !fw_equal(name.project, "torch"))
        return;
    FW_AUTO_FREE char *release = fw_copy_n(name.version, strcspn(name.version, "+"));
    fw_version version = fw_version_parse(release);
    const char *platform = platform_of(name.platform);
    const char *build = name.label ? name.label : fw_base_name(path);
    bool names_build = is_like("@(" CUDA_BUILD "|" ROCM_BUILD ")", build);
    if (!platform || version.count != 3 || *version.rest || version.parts[0] < 2 ||
        (!names_build && (name.label ? !fw_starts_with(build, "rocm") : is_like("[cx]pu*", build))))
        return;
    json_t *entry = fw_json_object_at(releases, release);
    if (names_build)
        add_build(entry, platform, build);
    if (is_like("cp3" NUMBER "?(t)", name.abi)) {
        FW_AUTO_FREE char *python = fw_format("3.%s", name.abi + strlen("cp3"));
        add_to(entry, *platform == 'w' ? "windows_python" : "python", python);
    }
}

json_t *fw_torch_table_of(const fw_facts *facts, const fw_strings *links)
{
    FW_AUTO_JSON json_t *releases = json_object();
    FW_EACH (link, *links)
        add_link(releases, *link);
    FW_AUTO_STRINGS fw_strings names = {0};
    FW_EACH_MEMBER (release, entry, releases)
        fw_strings_add(&names, release);
    if (!names.count)
        return NULL;
    fw_strings_sort_naturally(&names);
    json_t *table = json_object();
    FW_EACH_MEMBER (known, entry, fw_facts_table(facts, "torch"))
        if (fw_version_parse(known).count == 2)
            json_object_set_new(table, known, json_pack("{s[]}", "releases"));
    /* A minor version is as its newest release, and the others get an entry where they differ. */
    const json_t *newest = NULL;
    FW_AUTO_FREE char *minor = NULL;
    for (size_t i = names.count; i--;) {
        const char *release = names.items[i];
        json_t *entry = json_object_get(releases, release);
        FW_AUTO_FREE char *later = FW_STEAL(minor);
        minor = fw_minor_version(release);
        if (!fw_equal(minor, later)) {
            newest = entry;
            json_object_set_new(table, minor, json_copy(entry));
        }
        add_to(json_object_get(table, minor), "releases", release);
        if (!json_equal(entry, newest) || json_object_get(fw_facts_table(facts, "torch"), release))
            json_object_set(table, release, entry);
    }
    return table;
}
