/* store_probe ADDRESS TAG CALL [WORD]...: one call of the store's seam. Prints its result as JSON,
 * or its error on stderr. CLOBBER and DRAFT in the environment set those options, and
 * OBJECTS makes the address that of a store without releases.
 *
 *   list | get NAME | sidecar NAME | shared NAME
 *   put FILE...     each from a thread of its own, through one writer; SIDECAR goes beside each
 *   update NAME LINE  adds a line to a shared file
 *   delete NAME | create | publish */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "fawheel/base/files.h"
#include "fawheel/store/store.h"

typedef struct {
    pthread_t thread;
    fw_writer *writer;
    const char *path;
    int64_t sent;
    json_t *result;
} putting;

static void note_sent(void *context, int64_t sent, int64_t total)
{
    (void)total;
    ((putting *)context)->sent = sent;
}

static void *put_one(void *context)
{
    putting *own = context;
    FW_AUTO_ERROR fw_error err = {0};
    FW_AUTO_PUT fw_put put = {.progress = note_sent, .context = own};
    *FW_APPEND(put.files) = (fw_put_file){fw_copy(own->path), .sidecars[FW_SIDECAR_SIGNATURE] =
                                                                  fw_copy(fw_getenv("SIDECAR"))};
    bool done = fw_writer_put(own->writer, &put, &err);
    own->result =
        json_pack("[sI]", done ? fw_put_outcome_name(put.files.items->outcome) : err.message,
                  (json_int_t)own->sent);
    return NULL;
}

static json_t *put_all(fw_writer *writer, char **paths, size_t count)
{
    FW_AUTO_FREE putting *all = fw_alloc(count * sizeof *all);
    for (size_t i = 0; i < count; i++) {
        all[i] = (putting){.writer = writer, .path = paths[i]};
        if (pthread_create(&all[i].thread, NULL, put_one, &all[i]) != 0)
            abort();
    }
    json_t *results = json_array();
    for (size_t i = 0; i < count; i++) {
        pthread_join(all[i].thread, NULL);
        json_array_append_new(results, all[i].result);
    }
    return results;
}

static json_t *own_part(void *line, const fw_release *release, bool *is_news)
{
    (void)release;
    *is_news = true;
    return json_pack("{ss}", "line", line);
}

static fw_part_use judge(void *line, const json_t *part)
{
    (void)line;
    return fw_json_string(part, "line") ? FW_PART_COVERED : FW_PART_UNKNOWN;
}

static char *merge(void *line, const char *name, fw_shared_view *view, const json_t *parts,
                   bool again, fw_error *err)
{
    (void)name, (void)again, (void)err;
    FW_AUTO_STRINGS fw_strings lines = {0};
    fw_strings_add(&lines, line);
    FW_EACH (copy, view->copies)
        fw_strings_split(&lines, *copy, "\n");
    for (size_t i = 0; i < json_array_size(parts); i++)
        fw_strings_add(&lines, fw_json_string(json_array_get(parts, i), "line"));
    fw_strings_sort(&lines);
    fw_text text = {0};
    FW_EACH (one, lines)
        if (one == lines.items || !fw_equal(*one, one[-1]))
            fw_text_printf(&text, "%s\n", *one);
    return fw_text_take(&text);
}

static const fw_asset *find(const fw_release *release, const char *name, fw_error *err)
{
    FW_EACH (asset, release->assets)
        if (fw_equal(asset->name, name))
            return asset;
    fw_fail(err, FW_ERROR_FAILED, "there is no %s", name);
    return NULL;
}

static json_t *list(const fw_release *release)
{
    json_t *assets = json_object();
    FW_EACH (asset, release->assets)
        json_object_set_new(assets, asset->name,
                            json_pack("{sIsI}", "size", (json_int_t)asset->size, "serial",
                                      (json_int_t)asset->serial));
    return json_pack("{sbsbso}", "exists", release->tag != NULL, "draft", release->draft, "assets",
                     assets);
}

static json_t *get(fw_store *store, const fw_asset *asset, fw_error *err)
{
    FW_AUTO(fw_progress_free)
    fw_progress *progress = fw_progress_new(STDERR_FILENO, FW_PROGRESS_NONE, FW_COLOR_NEVER);
    FW_AUTO(fw_close_fd) int fd = fw_scratch_file(err);
    fw_digest told;
    fw_digest written;
    return asset && fw_store_get(store, asset, fd, fw_progress_add(progress, "get"), &told, err) &&
                   fw_sha256_fd(fd, &written, NULL, err)
               ? json_pack("[ss]", told.hex, written.hex)
               : NULL;
}

static json_t *write_to(fw_store *store, const fw_release *release, char **words, size_t count,
                        fw_error *err)
{
    const char *call = words[1];
    const fw_writer_options options = {.tag = words[0],
                                       .clobber = fw_getenv("CLOBBER"),
                                       .draft = fw_getenv("DRAFT"),
                                       .shared_names =
                                           &(fw_strings){words + 2, fw_equal(call, "update")}};
    FW_AUTO(fw_writer_close) fw_writer *writer = fw_writer_open(store, &options, err);
    if (!writer)
        return NULL;
    if (fw_equal(call, "put"))
        return put_all(writer, words + 2, count - 2);
    bool changed = false;
    if (fw_equal(call, "update"))
        changed =
            fw_writer_update(writer, &(fw_update){words[3], own_part, judge, merge, NULL}, err);
    else if (fw_equal(call, "create"))
        changed = fw_writer_create(writer, err);
    else if (fw_equal(call, "publish"))
        (void)!fw_writer_publish(writer, &changed, err);
    else if (find(release, words[2], err))
        changed = fw_writer_delete(writer, find(release, words[2], err)->serial, err);
    return err->kind ? NULL : json_boolean(changed);
}

/* `words` begin with the tag. */
static json_t *carry_out(fw_store *store, char **words, size_t count, fw_error *err)
{
    FW_AUTO_RELEASES fw_releases releases = {0};
    FW_AUTO(fw_shared_view_clear) fw_shared_view view = {0};
    if (!fw_store_list(store, &releases, err))
        return NULL;
    const fw_release none = {0};
    const fw_release *found = fw_releases_find(&releases, words[0]);
    const fw_release *release = found ? found : &none;
    if (fw_equal(words[1], "list"))
        return list(release);
    if (fw_equal(words[1], "get"))
        return get(store, find(release, words[2], err), err);
    FW_AUTO_FREE char *text = NULL;
    const fw_asset *asset = fw_equal(words[1], "sidecar") ? find(release, words[2], err) : NULL;
    if (asset)
        return fw_store_get_sidecar(store, release, asset, FW_SIDECAR_SIGNATURE, &text, err)
                   ? fw_json_text(text)
                   : NULL;
    if (fw_equal(words[1], "shared"))
        return fw_store_get_shared(store, release, words[2], &view, err)
                   ? fw_json_strings(&view.copies)
                   : NULL;
    return write_to(store, release, words, count, err);
}

int main(int argc, char **argv)
{
    if (argc < 4)
        return 2;
    FW_AUTO_ERROR fw_error err = {0};
    FW_AUTO(fw_store_close)
    fw_store *store =
        fw_store_open(&(fw_store_options){.address = argv[1],
                                          .kind = fw_getenv("OBJECTS") ? FW_STORE_OF_WHEELS
                                                                       : FW_STORE_REPOSITORY},
                      &err);
    if (store && !store->has_releases)
        argv[2] = store->name;
    FW_AUTO_JSON json_t *result = store ? carry_out(store, argv + 2, (size_t)argc - 2, &err) : NULL;
    if (result)
        return json_dumpf(result, stdout, JSON_ENCODE_ANY);
    fputs(err.message, stderr);
    return err.kind == FW_ERROR_UNREACHABLE ? 3 : 1;
}
