#include "fawheel/project/known_versions.h"

#include <stdlib.h>
#include <string.h>

#include "fawheel/matrix/version.h"

void fw_known_releases(const fw_facts *facts, const fw_project *project, fw_strings *releases)
{
    const json_t *found = json_object_get(
        json_object_get(fw_facts_table(facts, "projects"), project->name), "releases");
    /* Nothing tells how to build one from before the first rule. */
    FW_EACH_ITEM (release, found)
        if (!project->versions.count ||
            fw_version_order(json_string_value(release), project->versions.items[0]) >= 0)
            fw_strings_add(releases, json_string_value(release));
    FW_EACH (version, project->versions)
        if (!found && !fw_json_flag(fw_project_rules(project, *version).entry, "unreleased"))
            fw_strings_add(releases, *version);
    if (!found && !releases->count && project->usual_version)
        fw_strings_add(releases, project->usual_version);
    fw_strings_sort_naturally(releases);
}

void fw_known_torches(const fw_facts *facts, fw_strings *releases)
{
    FW_EACH_MEMBER (name, entry, fw_facts_table(facts, "torch")) {
        const json_t *listed = json_object_get(entry, "releases");
        if (fw_version_parse(name).count == 2 && listed)
            fw_list_append_to(listed, releases);
        else if (fw_version_parse(name).count == 2)
            fw_strings_take(releases, fw_format("%s.0", name));
    }
    fw_strings_sort_naturally(releases);
}

static void add_of_torch(const fw_facts *facts, const fw_cell *cell, fw_key key, fw_strings *known)
{
    const char *torch = fw_cell_text(cell, FW_KEY_TORCH);
    const char *platform = fw_cell_text(cell, FW_KEY_PLATFORM);
    FW_AUTO_FREE char *release = fw_copy_n(torch, strcspn(torch, "+"));
    const json_t *entry = fw_facts_torch(facts, release).entry;
    bool has_own = fw_starts_with(platform, "windows") && json_object_get(entry, "windows_python");
    const char *list = key == FW_KEY_CUDA   ? platform
                       : key == FW_KEY_ROCM ? "rocm"
                       : has_own            ? "windows_python"
                                            : "python";
    fw_list_append_to(json_object_get(entry, list), known);
    fw_strings_sort_naturally(known);
}

void fw_known_select(const fw_facts *facts, const fw_project *project, const fw_cell *cell,
                     fw_key key, fw_strings *versions)
{
    FW_AUTO_STRINGS fw_strings known = {0};
    if (key == FW_KEY_VERSION)
        fw_known_releases(facts, project, &known);
    else if (key == FW_KEY_TORCH)
        fw_known_torches(facts, &known);
    else
        add_of_torch(facts, cell, key, &known);
    const char *selector = fw_cell_text(cell, key);
    bool is_latest = fw_equal(selector, FW_LATEST);
    FW_EACH (version, known) {
        if (!fw_equal(selector, FW_ALL) &&
            (fw_ends_with(*version, "t") || !(is_latest || fw_range_holds(selector, *version))))
            continue;
        /* The patch releases of a torch give wheels of one name. */
        const char *last = versions->count ? versions->items[versions->count - 1] : NULL;
        if (last && (is_latest ||
                     (key == FW_KEY_TORCH &&
                      !fw_version_compare(fw_version_parse(last), fw_version_parse(*version), 2))))
            free(versions->items[--versions->count]);
        fw_strings_add(versions, *version);
    }
}
