#include "fawheel/pages/catalog.h"

#include <stdlib.h>
#include <string.h>

#include "fawheel/base/markup.h"

#define LONGEST_NAME 255

static int newest_first(const void *a, const void *b)
{
    const fw_release *first = *(const fw_release *const *)a;
    const fw_release *second = *(const fw_release *const *)b;
    int order = fw_natural_order(second->date, first->date);
    return order ? order : fw_natural_order(second->tag, first->tag);
}

static int by_traits(const void *a, const void *b)
{
    return fw_traits_order(&((const fw_entry *)a)->traits, &((const fw_entry *)b)->traits);
}

static int in_table_order(const void *a, const void *b)
{
    const fw_entry *first = a;
    const fw_entry *second = b;
    int order = by_traits(a, b);
    if (!order)
        order = (first->age > second->age) - (first->age < second->age);
    if (!order)
        order = strcmp(first->name, second->name);
    return order ? order : fw_natural_order(first->url, second->url);
}

static void sort(fw_entries *entries)
{
    if (entries->items)
        qsort(entries->items, entries->count, sizeof *entries->items, in_table_order);
}

static void entry_clear(fw_entry *entry)
{
    fw_traits_clear(&entry->traits);
    free(entry->name);
    free(entry->url);
}

/* Installers take a file's name from its URL. */
static bool ends_in_name(const char *url, const char *name)
{
    FW_AUTO_FREE char *plain = fw_replace(strrchr(url, '/') + 1, "%2B", "+");
    FW_AUTO_FREE char *last = fw_replace(plain, "%2b", "+");
    return fw_equal(last, name);
}

/* A store without releases has checked its paths, and has encoded them in its URLs. */
static char *url_of(const fw_asset *asset, bool in_store)
{
    if (in_store)
        return fw_replace(asset->path, "+", "%2B");
    bool is_local = asset->path && fw_starts_with(asset->download_url, "file:");
    return is_local ? fw_copy(asset->download_url) : fw_safe_url(asset->download_url);
}

int fw_entry_age_order(const fw_entry *a, const fw_entry *b)
{
    if (a->asset->path && !fw_equal(a->traits.with_commit, b->traits.with_commit))
        return (a->asset->serial < b->asset->serial) - (a->asset->serial > b->asset->serial);
    return (a->age > b->age) - (a->age < b->age);
}

static bool add_asset(fw_catalog *catalog, size_t age, const fw_asset *asset,
                      const json_t *bad_urls)
{
    fw_entry entry = {.asset = asset, .release = catalog->releases.items[age], .age = age};
    entry.url = asset->incomplete ? NULL : url_of(asset, catalog->in_store);
    if (!entry.url || strlen(asset->name) > LONGEST_NAME ||
        json_object_get(bad_urls, asset->download_url) ||
        !fw_traits_parse(asset->name, &entry.traits)) {
        entry_clear(&entry);
        return false;
    }
    entry.name = fw_copy(asset->name);
    entry.discarded = !ends_in_name(entry.url, entry.name);
    *FW_APPEND(catalog->wheels) = entry;
    return true;
}

static void mark_shadowed(const fw_entries *wheels)
{
    const fw_entry *newest = NULL;
    FW_EACH (entry, *wheels) {
        if (newest && by_traits(newest, entry) != 0)
            newest = NULL;
        if (!newest && !entry->discarded)
            newest = entry;
        entry->shadowed = newest && entry->age != newest->age;
    }
}

static void add_wanted(fw_catalog *catalog, const fw_strings *names)
{
    fw_entries all = {0};
    FW_EACH (name, *names) {
        fw_entry entry = {0};
        if (strlen(*name) <= LONGEST_NAME && fw_traits_parse(*name, &entry.traits)) {
            entry.name = fw_copy(*name);
            *FW_APPEND(all) = entry;
        }
    }
    sort(&all);
    fw_entries *wanted = &catalog->wanted;
    const fw_entries *wheels = &catalog->wheels;
    FW_EACH (entry, all) {
        entry->exists =
            wheels->items && bsearch(entry, wheels->items, wheels->count, sizeof *entry, by_traits);
        if (wanted->count && by_traits(&wanted->items[wanted->count - 1], entry) == 0)
            entry_clear(entry);
        else
            *FW_APPEND(*wanted) = *entry;
    }
    free(all.items);
}

fw_catalog fw_catalog_make(const fw_releases *releases, fw_catalog_options options)
{
    fw_catalog catalog = {.in_store = options.in_store};
    FW_EACH (release, *releases)
        if (!release->draft || options.with_drafts)
            *FW_APPEND(catalog.releases) = release;
    if (catalog.releases.items)
        qsort(catalog.releases.items, catalog.releases.count, sizeof *catalog.releases.items,
              newest_first);
    for (size_t age = 0; age < catalog.releases.count; age++)
        FW_EACH (asset, catalog.releases.items[age]->assets)
            catalog.passed_over += !add_asset(&catalog, age, asset, options.bad_urls);
    sort(&catalog.wheels);
    mark_shadowed(&catalog.wheels);
    if (options.wanted)
        add_wanted(&catalog, options.wanted);
    return catalog;
}

void fw_catalog_clear(fw_catalog *catalog)
{
    FW_EACH (entry, catalog->wheels)
        entry_clear(entry);
    FW_EACH (entry, catalog->wanted)
        entry_clear(entry);
    free(catalog->wheels.items);
    free(catalog->wanted.items);
    free(catalog->releases.items);
    *catalog = (fw_catalog){0};
}
