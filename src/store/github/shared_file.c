#include "shared_file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fawheel/base/encoding.h"
#include "fawheel/base/files.h"
#include "fawheel/base/units.h"

#define COPY_MARK ".fawheel-"
#define HASH_DIGITS 12
#define LARGEST_COPY (32 * FW_MIB)

typedef FW_ARRAY(fw_asset) borrowed_assets;

void fw_shared_copies_clear(fw_shared_copies *copies)
{
    FW_EACH (copy, *copies)
        free(copy->text);
    free(copies->items);
    *copies = (fw_shared_copies){0};
}

bool fw_shared_file_is_copy(const char *name, const fw_asset *asset)
{
    const char *rest = fw_starts_with(asset->name, name) ? asset->name + strlen(name) : NULL;
    return rest && (!*rest || fw_starts_with(rest, COPY_MARK));
}

static int compare_age(const void *a, const void *b)
{
    int64_t first = ((const fw_asset *)a)->serial;
    int64_t second = ((const fw_asset *)b)->serial;
    return (first > second) - (first < second);
}

/* The whole ones, oldest first. Their strings last only until the release changes. */
static borrowed_assets list_copies(const fw_release *release, const char *name)
{
    borrowed_assets copies = {0};
    FW_EACH (asset, release->assets)
        if (fw_shared_file_is_copy(name, asset) && !asset->incomplete)
            *FW_APPEND(copies) = *asset;
    if (copies.items)
        qsort(copies.items, copies.count, sizeof *copies.items, compare_age);
    return copies;
}

static bool collect(void *context, int64_t offset, const void *bytes, size_t length, fw_error *err)
{
    fw_text *text = context;
    if (offset == 0)
        fw_text_clear(text);
    fw_text_add_n(text, bytes, length);
    return text->length <= LARGEST_COPY ||
           fw_fail(err, FW_ERROR_FAILED, "it is larger than the limit of %s",
                   fw_size_label(LARGEST_COPY).text);
}

/* NAME.fawheel-HASH-, which a word of the writer's own follows. */
static char *stem_of(const char *name, const char *bytes, size_t length)
{
    return fw_format("%s" COPY_MARK "%.*s-", name, HASH_DIGITS, fw_sha256(bytes, length).hex);
}

/* A string, or JSON null for a copy whose bytes are not those that its name promises. */
static json_t *download(fw_github *github, const char *name, const fw_asset *asset, fw_error *err)
{
    FW_AUTO_TEXT fw_text bytes = {0};
    if (!fw_asset_download(&github->store, asset, collect, &bytes, err))
        return NULL;
    FW_AUTO_FREE char *stem = stem_of(name, fw_text_string(&bytes), bytes.length);
    if (strlen(asset->name) > strlen(stem) && !fw_starts_with(asset->name, stem))
        return json_null();
    FW_AUTO_FREE char *text = fw_decode_text(bytes.data, bytes.length);
    if (text)
        return json_string_nocheck(text);
    fw_fail(err, FW_ERROR_FAILED, "%s is not text", asset->name);
    fw_error_hint(err, "rename it, or delete it from the release");
    return NULL;
}

static bool read_copy(fw_github *github, const char *name, const fw_asset *asset, json_t *texts,
                      fw_shared_copies *copies, fw_error *err)
{
    fw_id_key key = fw_id_key_of(asset->serial);
    if (!json_object_get(texts, key.text) &&
        json_object_set_new(texts, key.text, download(github, name, asset, err)) != 0)
        return false;
    *FW_APPEND(*copies) = (fw_shared_copy){asset->serial, fw_equal(asset->name, name),
                                           fw_copy(fw_json_string(texts, key.text))};
    return true;
}

bool fw_shared_file_fetch(fw_github *github, const fw_release *release, const char *name,
                          json_t *texts, fw_shared_copies *copies, fw_error *err)
{
    FW_AUTO_ARRAY borrowed_assets assets = list_copies(release, name);
    FW_EACH (asset, assets)
        if (!read_copy(github, name, asset, texts, copies, err))
            return false;
    return true;
}

static bool upload_copy(fw_target *target, const char *own_name, const char *text, int64_t *id,
                        fw_error *err)
{
    size_t length = strlen(text);
    FW_AUTO(fw_close_fd) int fd = fw_scratch_file(err);
    if (fd < 0)
        return false;
    if (!fw_write_all(fd, text, length))
        return fw_fail_errno(err, "cannot write a temporary file");
    const fw_payload payload = {own_name, fd, (int64_t)length, .sha256 = fw_sha256(text, length)};
    if (!fw_target_upload(target, &payload, own_name, id, err))
        return false;
    json_object_set_new(target->texts, fw_id_key_of(*id).text, json_string_nocheck(text));
    return true;
}

static char *describe_copies(const fw_target *target, const char *name)
{
    FW_AUTO_ARRAY borrowed_assets copies = list_copies(&target->release, name);
    FW_AUTO_TEXT fw_text text = {0};
    FW_EACH (copy, copies)
        fw_text_printf(&text, "%" PRId64 " %s\n", copy->serial, copy->name);
    return fw_text_take(&text);
}

/* Whether a failure to read came from another writer, who has moved a copy meanwhile. */
static bool copies_have_changed(fw_target *target, const char *name)
{
    FW_AUTO_ERROR fw_error ignored = {0};
    FW_AUTO_FREE char *before = describe_copies(target, name);
    FW_AUTO_FREE char *now =
        fw_target_reread(target, &ignored) ? describe_copies(target, name) : NULL;
    return now && !fw_equal(before, now);
}

static const fw_asset *find_incomplete(const fw_target *target, const char *name)
{
    FW_EACH (asset, target->release.assets)
        if (asset->incomplete && fw_shared_file_is_copy(name, asset))
            return asset;
    return NULL;
}

/* Such a copy may be whole a moment later, so it is only deleted right after a new look. */
static bool delete_incomplete(fw_target *target, const char *name, fw_error *err)
{
    while (find_incomplete(target, name)) {
        const fw_asset *stub = NULL;
        if (!fw_target_reread(target, err) || ((stub = find_incomplete(target, name)) &&
                                               !fw_target_delete(target, stub->serial, err)))
            return false;
    }
    return true;
}

bool fw_shared_file_read(fw_target *target, const char *name, fw_shared_copies *copies,
                         fw_error *err)
{
    if (!delete_incomplete(target, name, err))
        return false;
    if (fw_shared_file_fetch(target->github, &target->release, name, target->texts, copies, err))
        return true;
    target->may_recover = copies_have_changed(target, name);
    return false;
}

bool fw_shared_file_add(fw_target *target, const char *name, const char *text, int64_t *id,
                        fw_error *err)
{
    FW_AUTO_FREE char *stem = stem_of(name, text, strlen(text));
    FW_AUTO_FREE char *own = fw_format("%s0", stem);
    const fw_asset *earlier = fw_target_find(target, own);
    FW_AUTO_COPIES fw_shared_copies read = {0};
    if (earlier && !earlier->incomplete &&
        !read_copy(target->github, name, earlier, target->texts, &read, err)) {
        target->may_recover = copies_have_changed(target, name);
        return false;
    }
    if (read.count && read.items->text) {
        *id = read.items->id;
        return true;
    }
    return (!earlier || fw_target_delete(target, earlier->serial, err)) &&
           upload_copy(target, own, text, id, err);
}

/* Two writers with one text must not share a name, as each goes on to rename its copy. */
static char *unique_name(const char *name, const char *text)
{
    FW_AUTO_FREE char *stem = stem_of(name, text, strlen(text));
    FW_AUTO_FREE char *seed = fw_format("%d %.9f", (int)getpid(), fw_now());
    return fw_format("%s%.8s", stem, fw_sha256(seed, strlen(seed)).hex);
}

bool fw_shared_file_write(fw_target *target, const char *name, const fw_shared_copies *old,
                          const char *text, bool *changed, fw_error *err)
{
    const fw_shared_copy *newest = old->count ? &old->items[old->count - 1] : NULL;
    bool serves = newest && *text && fw_equal(newest->text, text);
    bool in_place = serves && newest->in_place;
    int64_t keeper = serves ? newest->id : 0;
    if (*text ? in_place && old->count == 1 : !newest)
        return true;
    *changed = true;
    FW_AUTO_FREE char *own = unique_name(name, text);
    if (*text && !serves && !upload_copy(target, own, text, &keeper, err))
        return false;
    FW_EACH (copy, *old)
        if (copy->id != keeper && !fw_target_delete(target, copy->id, err))
            return false;
    return !*text || in_place || fw_target_rename(target, keeper, name, err);
}
