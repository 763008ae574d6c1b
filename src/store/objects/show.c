/* The pages' versions are noted before the listing is read, and a page is replaced only if it still
 * has its version. So no writer puts an older page over a newer one, and each run mends what a
 * killed one has left. */
#include <stdio.h>
#include <string.h>

#include "fawheel/base/parallel.h"
#include "writer.h"

typedef struct {
    fw_objects *objects;
    const fw_site *site;
    json_t *versions; /* Of what is in the pages' places, by key. */
    json_t *pages;
    FW_ARRAY(const char *) keys; /* Those that may have to change. */
    atomic_size_t changed;
    atomic_bool lost;
} page_round;

static void clear_round(page_round *self)
{
    json_decref(self->versions);
    json_decref(self->pages);
    fw_free_pointer(&self->keys.items);
}

static void note_version(void *versions, const char *key, const fw_object *object)
{
    json_object_set_new(versions, key, fw_json_text(object->version.text));
}

static bool update_page(void *context, size_t index, fw_error *err)
{
    page_round *self = context;
    fw_objects *objects = self->objects;
    const char *key = self->keys.items[index];
    const char *text = fw_json_string(self->pages, key);
    const char *version = fw_json_string(self->versions, key);
    const fw_content content = fw_content_of_text(text ? text : "");
    if (text && fw_equal(version, content.md5.text))
        return true;
    FW_AUTO_TEXT fw_text old = {0};
    fw_object object = {0};
    if (version && !objects->ops->get(objects, key, fw_sink_to_text, &old, &object, err))
        return false;
    bool is_foreign =
        old.length && fw_ends_with(key, ".html") && !strstr(old.data, self->site->mark);
    if (text ? fw_equal(old.data, text) : is_foreign)
        return true;
    if (is_foreign) {
        fw_fail(err, FW_ERROR_FAILED, "%s/%s is not a page of fawheel's", objects->store.name, key);
        return fw_error_hint(err, "move it away, and run the command again");
    }
    fw_text_clear(&old);
    object = (fw_object){.exists = version != NULL};
    snprintf(object.version.text, sizeof object.version.text, "%s", version ? version : "");
    bool lost = false;
    if (text ? !objects->ops->put(objects, key, &content, &object, &lost, err)
             : !objects->ops->remove(objects, key, err))
        return false;
    self->changed += !lost;
    if (lost)
        self->lost = true;
    return true;
}

static bool update_pages(page_round *self, const fw_listing *listing, fw_error *err)
{
    fw_release release = {.tag = self->objects->store.name, .assets = listing->assets};
    self->pages =
        self->site->make(self->site->context, &(fw_releases){&release, 1}, listing->settings);
    FW_EACH_MEMBER (key, text, self->pages)
        *FW_APPEND(self->keys) = key;
    FW_EACH_MEMBER (key, version, self->versions)
        if (!json_object_get(self->pages, key) && fw_ends_with(key, "/index.html"))
            *FW_APPEND(self->keys) = key;
    return fw_parallel(self->keys.count, update_page, self, err);
}

/* Enters the settings, and takes out the files that someone has deleted. Returns whether the
 * listing has to be written. */
static bool revise(fw_listing *listing, const fw_site *site)
{
    bool changed = site && !listing->object.exists;
    FW_EACH_MEMBER (name, value, site ? site->settings : NULL) {
        changed |= !json_equal(json_object_get(listing->settings, name), value);
        listing->settings = listing->settings ? listing->settings : json_object();
        json_object_set(listing->settings, name, value);
    }
    for (size_t i = listing->assets.count; i--;) {
        changed |= listing->assets.items[i].incomplete;
        if (listing->assets.items[i].incomplete)
            fw_listing_retire(listing, &listing->assets.items[i]);
    }
    return changed;
}

static bool delete_retired(fw_objects *objects, fw_listing *listing, bool *lost, fw_error *err)
{
    FW_EACH (path, listing->retired)
        if (!fw_listing_delete_file(objects, *path, err))
            return false;
    fw_strings_clear(&listing->retired);
    return fw_listing_write(objects, listing, lost, err);
}

/* Sets `again` unless the pages are known to be current. */
static bool attempt(fw_object_writer *writer, const fw_site *site, size_t *changed, bool *again,
                    fw_error *err)
{
    fw_objects *objects = writer->objects;
    fw_listing *listing = &writer->listing;
    FW_AUTO(clear_round) page_round self = {objects, site, .versions = json_object()};
    for (size_t i = 0; site && site->places[i]; i++)
        if (!objects->ops->list(objects, site->places[i], true, note_version, self.versions, err))
            return false;
    if (!fw_listing_read(objects, listing, err) || !fw_listing_mark_missing(objects, listing, err))
        return false;
    *again = revise(listing, site);
    if (*again)
        return fw_listing_write(objects, listing, &(bool){false}, err);
    if (site && !update_pages(&self, listing, err))
        return false;
    json_decref(FW_STEAL(self.pages));
    *changed += self.changed;
    *again = self.lost;
    if (*again || listing->retired.count)
        return *again || delete_retired(objects, listing, again, err);
    /* A later listing may have come to the very page that this round has replaced or removed. */
    const fw_object_version shown = listing->object.version;
    if (self.changed && !fw_listing_read(objects, listing, err))
        return false;
    *again = !fw_equal(shown.text, listing->object.version.text);
    return true;
}

bool fw_object_writer_show(fw_object_writer *writer, const fw_site *site, size_t *changed,
                           fw_error *err)
{
    bool again = false;
    bool done = attempt(writer, site, changed, &again, err);
    for (int losses = 1; done && again; losses++)
        done = fw_objects_yield(writer->objects, losses, err) &&
               attempt(writer, site, changed, &again, err);
    return done;
}
