#include "fawheel/cache/missing_kernels.h"

#include <string.h>

#include "fawheel/base/files.h"
#include "fawheel/cache/pack_file.h"

/* A key begins with this many digits that depend only on the unit's path. */
#define UNIT_DIGITS 12

/* A key "GROUP/DIGITS", or only the digits, for each unit that has an object. */
static json_t *held_units(json_t *members, bool with_group)
{
    json_t *held = json_object();
    FW_EACH_MEMBER (name, unused, members) {
        const char *key = fw_base_name(name);
        const char *start = with_group ? name : key;
        FW_AUTO_FREE char *unit = fw_format("%.*s", (int)(key - start) + UNIT_DIGITS, start);
        if (fw_pack_is_object(name))
            json_object_set_new(held, unit, json_true());
    }
    return held;
}

/* `selector` is "HEAD_DIM/DTYPE", or "" for units that every wheel holds. */
static bool is_wanted(const char *selector, const fw_group_jobs *jobs)
{
    const char *slash = strchr(selector, '/');
    if (!slash)
        return true;
    FW_AUTO_FREE char *head_dim = fw_copy_n(selector, (size_t)(slash - selector));
    FW_EACH (job, *jobs)
        if (!(*job)->head_dims.count || (fw_strings_contain(&(*job)->head_dims, head_dim) &&
                                         fw_strings_contain(&(*job)->dtypes, slash + 1)))
            return true;
    return false;
}

/* -1 if the list has no unit that is wanted. */
static int count_missing(json_t *list, const fw_group_jobs *jobs, const json_t *held)
{
    int wanted = 0, present = 0;
    FW_EACH_MEMBER (group, selections, list) {
        FW_EACH_MEMBER (selector, units, selections) {
            size_t count = is_wanted(selector, jobs) ? json_array_size(units) : 0;
            for (size_t i = 0; i < count; i++, wanted++) {
                const char *digits = json_string_value(json_array_get(units, i));
                FW_AUTO_FREE char *unit = fw_format("%s/%s", group, digits ? digits : "");
                present += json_object_get(held, unit) != NULL;
            }
        }
    }
    return wanted ? wanted - present : -1;
}

/* Packs of release 0.1.0 list no units, so there only a complete set can be recognised. */
static bool is_complete(json_t *members, const fw_group_jobs *jobs)
{
    FW_AUTO_JSON json_t *held = held_units(members, false);
    FW_EACH (job, *jobs)
        if (!(*job)->head_dims.count && (*job)->units)
            return json_object_size(held) >= (size_t)(*job)->units;
    return false;
}

int fw_missing_kernels(const fw_group_jobs *jobs, fw_packs *packs)
{
    if (fw_packs_options_of(packs)->no_sampling)
        return -1;
    const char *kernel_group = jobs->items[0]->kernel_group;
    FW_AUTO_JSON json_t *members = fw_packs_kernels(packs, kernel_group);
    FW_AUTO_JSON json_t *held = held_units(members, true);
    FW_AUTO_JSON json_t *lists = fw_packs_unit_lists(packs, kernel_group);
    /* Lists differ where the compiler or the source did. The jobs may be those of any. */
    int fewest = -1;
    for (size_t i = 0; i < json_array_size(lists); i++) {
        int missing = count_missing(json_array_get(lists, i), jobs, held);
        if (missing >= 0 && (fewest < 0 || missing < fewest))
            fewest = missing;
    }
    return is_complete(members, jobs) && fewest < 0 ? 0 : fewest;
}
