#include "shared_file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fawheel/base/files.h"
#include "fawheel/base/units.h"

#define COPY_MARK ".fawheel-"
#define LARGEST_COPY (32 * FW_MIB)

typedef FW_ARRAY(fw_asset) borrowed_assets;

static void release_borrowed(borrowed_assets *assets)
{
    free(assets->items);
}

static bool is_copy(const char *name, const fw_asset *asset)
{
    const char *rest = fw_starts_with(asset->name, name) ? asset->name + strlen(name) : NULL;
    return rest && (!*rest || fw_starts_with(rest, COPY_MARK));
}

static int compare_age(const void *a, const void *b)
{
    int64_t first = ((const fw_asset *)a)->id;
    int64_t second = ((const fw_asset *)b)->id;
    return (first > second) - (first < second);
}

/* The whole ones, oldest first. Their strings last only until the release changes. */
static borrowed_assets list_copies(const fw_release *release, const char *name)
{
    borrowed_assets copies = {0};
    FW_EACH (asset, release->assets)
        if (is_copy(name, asset) && !asset->half_made)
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

bool fw_shared_file_read(fw_github *github, const fw_release *release, const char *name,
                         fw_strings *copies, fw_error *err)
{
    FW_AUTO(release_borrowed) borrowed_assets assets = list_copies(release, name);
    FW_EACH (asset, assets) {
        FW_AUTO_TEXT fw_text text = {0};
        if (!fw_asset_download(github, asset, collect, &text, err))
            return false;
        fw_strings_take(copies, fw_text_take(&text));
    }
    return true;
}

static bool upload_copy(fw_target *target, const char *name, const char *text, int64_t *id,
                        fw_error *err)
{
    size_t length = strlen(text);
    FW_AUTO(fw_close_fd) int fd = fw_scratch_file(err);
    if (fd < 0)
        return false;
    if (!fw_write_all(fd, text, length))
        return fw_fail_errno(err, "cannot write a temporary file");
    const fw_payload payload = {name, fd, (int64_t)length, .sha256 = fw_sha256(text, length)};
    FW_AUTO_FREE char *seed = fw_format("%s %d %.9f", payload.sha256.hex, (int)getpid(), fw_now());
    FW_AUTO_FREE char *own =
        fw_format("%s" COPY_MARK "%.12s", name, fw_sha256(seed, strlen(seed)).hex);
    if (!fw_target_upload(target, &payload, own, err))
        return false;
    *id = fw_target_find(target, own)->id;
    return true;
}

static char *describe_copies(const fw_target *target, const char *name)
{
    FW_AUTO(release_borrowed) borrowed_assets copies = list_copies(&target->release, name);
    FW_AUTO_TEXT fw_text text = {0};
    FW_EACH (copy, copies)
        fw_text_printf(&text, "%" PRId64 " %s\n", copy->id, copy->name);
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

static const fw_asset *find_half_made(const fw_target *target, const char *name)
{
    FW_EACH (asset, target->release.assets)
        if (asset->half_made && is_copy(name, asset))
            return asset;
    return NULL;
}

/* Such a copy may be whole a moment later, so it is only deleted right after a new look. */
static bool delete_half_made(fw_target *target, const char *name, fw_error *err)
{
    while (find_half_made(target, name)) {
        const fw_asset *stub = NULL;
        if (!fw_target_reread(target, err) ||
            ((stub = find_half_made(target, name)) && !fw_target_delete(target, stub->id, err)))
            return false;
    }
    return true;
}

bool fw_shared_file_update(fw_target *target, const char *name, fw_shared_file_merger *merge,
                           const void *context, bool *changed, fw_error *err)
{
    if (!delete_half_made(target, name, err))
        return false;
    FW_AUTO(release_borrowed) borrowed_assets old = list_copies(&target->release, name);
    FW_AUTO_STRINGS fw_strings texts = {0};
    if (!fw_shared_file_read(target->github, &target->release, name, &texts, err)) {
        target->may_recover = copies_have_changed(target, name);
        return false;
    }
    FW_AUTO_FREE char *text = merge(context, &target->release, &texts, err);
    if (!text)
        return false;

    const fw_asset *newest = old.count ? &old.items[old.count - 1] : NULL;
    bool serves = newest && texts.items && fw_equal(texts.items[texts.count - 1], text);
    bool named = serves && fw_equal(newest->name, name);
    int64_t keeper = serves ? newest->id : 0;
    if (*text ? named && old.count == 1 : !newest)
        return true;
    *changed = true;
    if (*text && !serves && !upload_copy(target, name, text, &keeper, err))
        return false;
    FW_EACH (copy, old)
        if (copy->id != keeper && !fw_target_delete(target, copy->id, err))
            return false;
    return !*text || named || fw_target_rename(target, keeper, name, err);
}
