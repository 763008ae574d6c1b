#include "shared_view.h"

#include <string.h>

#include "shared_file.h"

/* The wheels as an object: by name, the SHA-256 or, where it is unknown, null. One that has made
 * way for its successor counts until that is in place, since it may be put back. */
static json_t *list_wheels(const fw_assets *assets, const json_t *digests)
{
    json_t *wheels = json_object();
    FW_EACH (asset, *assets) {
        bool retired = fw_ends_with(asset->name, FW_RETIRED_SUFFIX);
        FW_AUTO_FREE char *name =
            fw_copy_n(asset->name, strlen(asset->name) - (retired ? strlen(FW_RETIRED_SUFFIX) : 0));
        const char *learnt = fw_json_string(digests, fw_id_key_of(asset->serial).text);
        if (!asset->incomplete && fw_ends_with(name, ".whl") &&
            !(retired && json_object_get(wheels, name)))
            json_object_set_new(wheels, name,
                                fw_json_text(asset->sha256.hex[0] ? asset->sha256.hex : learnt));
    }
    return wheels;
}

static void add_texts(const fw_shared_copies *copies, fw_strings *texts)
{
    FW_EACH (copy, *copies)
        if (copy->text)
            fw_strings_add(texts, copy->text);
}

/* A reader drops nothing for good, so it need not make sure. */
static bool is_gone_for_reader(fw_shared_view *view, const char *name)
{
    (void)view;
    (void)name;
    return true;
}

bool fw_shared_view_fetch(fw_store *store, const fw_release *release, const char *name,
                          fw_shared_view *view, fw_error *err)
{
    FW_AUTO_COPIES fw_shared_copies copies = {0};
    FW_AUTO_JSON json_t *texts = json_object();
    if (!fw_shared_file_fetch((fw_github *)store, release, name, texts, &copies, err))
        return false;
    *view = (fw_shared_view){.wheels = list_wheels(&release->assets, NULL),
                             .is_gone = is_gone_for_reader};
    add_texts(&copies, &view->copies);
    return true;
}

typedef struct {
    fw_shared_view view;
    fw_target *target;
    bool asked;
    json_t **listed; /* The wheels in the paged list; NULL if it could not be read. */
} writer_view;

/* GitHub does not promise that a release comes with all its assets, so the paged list has to lack
 * the wheel too. */
static bool is_gone_for_writer(fw_shared_view *view, const char *name)
{
    writer_view *self = (writer_view *)view;
    if (!self->asked) {
        FW_AUTO(fw_assets_clear) fw_assets assets = {0};
        FW_AUTO_REPLY fw_reply reply = {0};
        FW_AUTO_ERROR fw_error ignored = {0};
        self->asked = true;
        if (fw_target_list(self->target, &assets, &reply, &ignored))
            *self->listed = list_wheels(&assets, NULL);
    }
    return *self->listed && !json_object_get(*self->listed, name);
}

bool fw_shared_view_merge(fw_target *target, const fw_update *update, const json_t *parts,
                          bool again, bool *changed, fw_error *err)
{
    FW_AUTO_JSON json_t *listed = NULL;
    writer_view self = {.target = target, .listed = &listed};
    FW_EACH (name, target->shared_names) {
        FW_AUTO_COPIES fw_shared_copies copies = {0};
        if (!fw_shared_file_read(target, *name, &copies, err))
            return false;
        /* Any step may renew the snapshot, and the copies and the wheels must come from one. */
        self.view =
            (fw_shared_view){.wheels = list_wheels(&target->release.assets, target->digests),
                             .is_gone = is_gone_for_writer};
        add_texts(&copies, &self.view.copies);
        FW_AUTO_FREE char *text =
            update->merge(update->context, *name, &self.view, parts, again, err);
        fw_shared_view_clear(&self.view);
        if (!text || !fw_shared_file_write(target, *name, &copies, text, changed, err))
            return false;
    }
    return true;
}
