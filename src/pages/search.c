/* index.html: search.html with its style, script and data inside. */
#include <string.h>

#include "fawheel/base/embedded.h"
#include "fawheel/base/markup.h"
#include "fawheel/project/project.h"
#include "parts.h"
#include "wheel_needs.h"

static size_t folder_length(const char *url)
{
    return (size_t)(strrchr(url, '/') + 1 - url);
}

/* Nearly every URL is its release's folder and the wheel's name, and is then left out. In a store
 * each has a folder of its own. */
static json_t *unusual_url(const fw_entry *entry, json_t *release)
{
    FW_AUTO_JSON json_t *folder = json_stringn(entry->url, folder_length(entry->url));
    if (entry->asset->path)
        return FW_STEAL(folder);
    if (!json_object_get(release, "folder"))
        json_object_set(release, "folder", folder);
    FW_AUTO_FREE char *file = fw_replace(entry->name, "+", "%2B");
    bool usual = json_equal(folder, json_object_get(release, "folder")) &&
                 fw_equal(entry->url + folder_length(entry->url), file);
    return json_string(usual ? "" : entry->url);
}

/* What the facts add to a name, as an index into `needs`: few wheels differ in it. */
static json_int_t needs_of(const fw_traits *traits, const fw_facts *facts, json_t *needs)
{
    FW_AUTO_FREE char *kind =
        fw_format("%s %s %s %s %s %s %d %d", traits->project, traits->version, traits->torch,
                  traits->toolkit, traits->variant, traits->platform, traits->triton, traits->abi);
    if (!json_object_get(needs, kind)) {
        FW_AUTO(fw_wheel_gpus_clear) fw_wheel_gpus gpus = fw_wheel_gpus_of(facts, traits);
        json_object_set_new(
            needs, kind,
            json_pack("{sI si sb so so}", "index", (json_int_t)json_object_size(needs), "abi",
                      fw_wheel_abi(facts, traits), "statesAbi", traits->abi != FW_ABI_UNKNOWN,
                      "targets", fw_json_strings(&gpus.targets), "unsure",
                      fw_json_strings(&gpus.unsure)));
    }
    return fw_json_integer(json_object_get(needs, kind), "index");
}

/* By "TORCH TOOLKIT", the ABI of each release that a wheel which states its own could serve. */
static json_t *release_abis(const fw_page_set *set)
{
    json_t *abis = json_object();
    FW_AUTO_JSON json_t *seen = json_object();
    FW_EACH (entry, set->catalog->wheels) {
        const fw_traits *traits = &entry->traits;
        FW_AUTO_FREE char *own = fw_format("%s %s", traits->torch, traits->toolkit);
        if (json_object_get(seen, own))
            continue;
        json_object_set_new(seen, own, json_true());
        json_object_set_new(
            abis, own, json_integer(fw_release_abi(set->facts, traits->torch, traits->toolkit)));
        FW_EACH_MEMBER (minor, ignored,
                        strchr(traits->toolkit, '.') ? NULL : fw_facts_table(set->facts, "cuda")) {
            FW_AUTO_FREE char *toolkit = fw_format("CUDA %s", minor);
            FW_AUTO_FREE char *key = fw_format("%s %s", traits->torch, toolkit);
            json_object_set_new(abis, key,
                                json_integer(fw_release_abi(set->facts, traits->torch, toolkit)));
        }
    }
    return abis;
}

/* The columns are COLUMNS in search_model.js. A wheel that is only wanted has the release -1. */
static json_t *describe(const fw_entry *entry, const json_t *releases, const fw_facts *facts,
                        json_t *needs)
{
    const fw_traits *traits = &entry->traits;
    json_t *release = entry->url ? json_array_get(releases, entry->age) : NULL;
    return json_pack(
        "[ssssssssiiIIoIo*]", entry->name, traits->project, traits->platform, traits->with_commit,
        traits->python, traits->torch, traits->toolkit, traits->variant, (int)traits->triton,
        traits->glibc, release ? (json_int_t)entry->age : -1,
        (json_int_t)(release ? entry->asset->size : 0),
        release ? unusual_url(entry, release) : json_string(""), needs_of(traits, facts, needs),
        release && entry->asset->path ? json_integer(entry->asset->serial) : NULL);
}

/* Inside a script element, only "<" can end the text. Takes `value`. */
static void add_json(fw_text *out, json_t *value)
{
    FW_AUTO_FREE char *json = json_dumps(value, JSON_COMPACT);
    FW_AUTO_FREE char *safe = fw_replace(json, "<", "\\u003c");
    fw_text_add(out, safe);
    json_decref(value);
}

/* One at a time, since as JSON values they take ten times the memory. */
static void add_wheel(fw_text *out, json_t *wheel)
{
    fw_text_add(out, out->data[out->length - 1] == '[' ? "" : ",");
    add_json(out, wheel);
}

static void add_data(fw_text *out, const fw_page_set *set)
{
    const fw_catalog *catalog = set->catalog;
    json_t *releases = json_array();
    FW_AUTO_JSON json_t *needs = json_object();
    FW_EACH (release, catalog->releases) {
        FW_AUTO_FREE char *url = fw_safe_url((*release)->page_url);
        bool is_store =
            (*release)->assets.count ? (*release)->assets.items->path != NULL : catalog->in_store;
        json_array_append_new(
            releases, json_pack("{ssss?}", "tag", is_store ? "" : (*release)->tag, "url", url));
    }
    fw_text_add(out, "{\"wheels\":[");
    FW_EACH (entry, catalog->wheels)
        if (!entry->shadowed && !entry->discarded)
            add_wheel(out, describe(entry, releases, set->facts, needs));
    FW_EACH (entry, catalog->wanted)
        if (!entry->exists)
            add_wheel(out, describe(entry, releases, set->facts, needs));
    json_t *kinds = json_array();
    FW_EACH_MEMBER (kind, described, needs) {
        json_object_del(described, "index");
        json_array_append(kinds, described);
    }
    json_t *rest = json_pack("{ss?sososo}", "base", set->base_url, "releases", releases, "needs",
                             kinds, "abis", release_abis(set));
    FW_AUTO_TEXT fw_text members = {0};
    add_json(&members, rest);
    fw_text_printf(out, "],%s%s", catalog->in_store ? "\"inStore\":true," : "", members.data + 1);
}

/* A slot is a value, or a further file that may have slots too. */
static void fill(fw_text *out, const char *file, const fw_page_set *set)
{
    FW_AUTO_FREE char *path = fw_format("src/pages/%s", file);
    const char *rest = fw_embedded_find(path)->data;
    for (const char *open; (open = strstr(rest, "{{"));) {
        FW_AUTO_FREE char *slot = fw_copy_n(open + 2, strcspn(open + 2, "}"));
        fw_text_add_n(out, rest, (size_t)(open - rest));
        if (fw_equal(slot, "title"))
            fw_add_html(out, set->title);
        else if (fw_equal(slot, "data"))
            add_data(out, set);
        else if (fw_equal(slot, "project"))
            fw_text_add(out, fw_project_default()->name);
        else if (fw_equal(slot, "second"))
            fw_text_add(out, fw_project_wheel_name(fw_project_default(), true));
        else if (fw_equal(slot, "triton"))
            fw_text_add(out, fw_project_default()->variables.triton);
        else
            fill(out, slot, set);
        rest = open + strlen("{{}}") + strlen(slot);
    }
    fw_text_add(out, rest);
}

void fw_pages_add_search(const fw_page_set *set)
{
    fw_text page = {0};
    fill(&page, "search.html", set);
    fw_pages_add(set, "index.html", &page);
}
