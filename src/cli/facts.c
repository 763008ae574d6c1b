/* `fawheel facts`: facts that are up to date with torch's indexes and the projects' releases. */
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "args.h"
#include "cli.h"
#include "fawheel/base/files.h"
#include "fawheel/base/parallel.h"
#include "fawheel/base/redact.h"
#include "fawheel/matrix/matrix.h"
#include "fawheel/matrix/paths.h"
#include "fawheel/project/known_versions.h"
#include "fawheel/source/lookup.h"
#include "following.h"

#define FLAT_PREFIX "flat:"

typedef struct {
    const fw_call *call;
    fw_facts *facts;
    json_t *file; /* The new facts. */
    json_t *news;
    json_t *read; /* The indexes and sources that have been, as keys. */
    fw_strings links;
    char *followed; /* The first index that a cell's versions are chosen from. */
} refresh;

static void clear_refresh(refresh *self)
{
    fw_facts_free(self->facts);
    json_decref(self->file);
    json_decref(self->news);
    json_decref(self->read);
    fw_strings_clear(&self->links);
    free(self->followed);
}

static bool is_first(const refresh *self, const char *kind, const char *place)
{
    FW_AUTO_FREE char *key = fw_format("%s %s", kind, place);
    return !json_object_get(self->read, key) &&
           json_object_set_new_nocheck(self->read, key, json_true()) == 0;
}

typedef struct {
    fw_source_request request;
    fw_strings urls;
    fw_strings *links; /* For each of them. */
} pages;

static bool read_page(void *context, size_t index, fw_error *err)
{
    pages *self = context;
    return fw_source_page_links(&self->request, self->urls.items[index], &self->links[index], err);
}

static void add_page(pages *all, const char *top, const char *build)
{
    FW_AUTO_FREE char *url = fw_format("%s/%s%storch/", top, build, *build ? "/" : "");
    if (!fw_strings_contain(&all->urls, url))
        fw_strings_add(&all->urls, url);
}

/* PyTorch's has an index for each build below it. Those that its top does not list are tried too.
 */
static bool add_builds(const refresh *self, pages *all, const char *top, fw_error *err)
{
    FW_AUTO_FREE char *url = fw_format("%s/", top);
    FW_AUTO_STRINGS fw_strings links = {0};
    if (!fw_source_page_links(&all->request, url, &links, err))
        return false;
    FW_EACH (link, links) {
        (*link)[strlen(*link) - fw_ends_with(*link, "/")] = '\0';
        if (fnmatch("@(cu1[1-9]|cu[2-9][0-9]|rocm)+([0-9.])", fw_base_name(*link), FNM_EXTMATCH) ==
            0)
            add_page(all, top, fw_base_name(*link));
    }
    FW_EACH_MEMBER (version, entry, fw_facts_table(self->facts, "torch")) {
        FW_EACH_MEMBER (list, builds, entry) {
            bool is_rocm = fw_equal(list, "rocm");
            FW_EACH_ITEM (build, is_rocm || fw_ends_with(list, "64") ? builds : NULL) {
                FW_AUTO_FREE char *digits =
                    fw_replace(json_string_value(build), ".", is_rocm ? "." : "");
                FW_AUTO_FREE char *name = fw_format("%s%s", is_rocm ? "rocm" : "cu", digits);
                add_page(all, top, name);
            }
        }
    }
    return true;
}

/* `index` is as a cell's torch-index. */
static bool read_index(refresh *self, const char *index, bool has_builds, fw_error *err)
{
    if (strchr(index, '{') || !is_first(self, "index", index))
        return true;
    if (*index == '/')
        return fw_folder_list(index, &self->links, err);
    pages all = {.request = {"torch", .cancel = self->call->cancel}};
    FW_AUTO_FREE char *top = fw_copy_n(index, strlen(index) - fw_ends_with(index, "/"));
    if (fw_equal(index, "pypi"))
        fw_strings_take(&all.urls, NULL);
    else if (fw_starts_with(index, FLAT_PREFIX))
        fw_strings_add(&all.urls, index + strlen(FLAT_PREFIX));
    else if (fw_ends_with(index, ".html") || strstr(index, "://repo.radeon.com/"))
        fw_strings_add(&all.urls, index);
    else
        add_page(&all, top, "");
    bool read = !has_builds || !all.urls.items[0] || !fw_ends_with(all.urls.items[0], "/torch/") ||
                add_builds(self, &all, top, err);
    all.links = fw_alloc(all.urls.count * sizeof *all.links);
    read = read && fw_parallel(all.urls.count, read_page, &all, err);
    for (size_t i = 0; i < all.urls.count; i++) {
        FW_EACH (link, all.links[i])
            fw_strings_add(&self->links, *link);
        fw_strings_clear(&all.links[i]);
    }
    free(all.links);
    fw_strings_clear(&all.urls);
    return read;
}

static void note_news(const refresh *self, const char *name, const fw_strings *known,
                      const json_t *found)
{
    FW_EACH_ITEM (release, found) {
        /* The old ones that nobody has listed are no news. */
        const char *text = json_string_value(release);
        if (fw_strings_contain(known, text) ||
            (known->count && !fw_equal(name, "torch") &&
             fw_natural_order(text, known->items[known->count - 1]) < 0))
            continue;
        json_t *news = fw_json_array_at(self->news, name);
        if (!fw_list_has(news, text))
            json_array_append(news, release);
    }
}

/* A project with several sources has the releases of them all. */
static bool read_releases(refresh *self, const fw_project *project, const char *source,
                          fw_error *err)
{
    source = source ? source : project->source;
    if (!is_first(self, project->name, source))
        return true;
    FW_AUTO_STRINGS fw_strings releases = {0}, known = {0};
    json_t *entry = fw_json_object_at(fw_json_object_at(self->file, "projects"), project->name);
    if (!is_first(self, "project", project->name))
        fw_list_append_to(json_object_get(entry, "releases"), &releases);
    const fw_source_request request = {project->pypi_name, source, .cancel = self->call->cancel};
    if (!fw_source_releases(&request, project->tag_prefix, &releases, err))
        return false;
    if (!releases.count) {
        FW_AUTO_FREE char *shown = fw_redact(source);
        fw_cli_warn(self->call, "%s tells of no release of %s", shown, project->name);
        return true;
    }
    fw_strings_sort_naturally(&releases);
    json_object_set_new(entry, "releases", fw_json_strings(&releases));
    fw_known_releases(self->facts, project, &known);
    note_news(self, project->name, &known, json_object_get(entry, "releases"));
    return true;
}

static char *located(const refresh *self, const char *option, fw_key key)
{
    const char *given = fw_args_string(self->call->args, option);
    FW_AUTO_FREE char *here = fw_folder_of("");
    return given ? fw_key_locate(key, given, here) : NULL;
}

static bool follow_index(refresh *self, const char *index, fw_error *err)
{
    if (strchr(index, '{'))
        return fw_fail(err, FW_ERROR_USAGE, "a torch-index with placeholders cannot be listed") ||
               fw_error_hint(err, "give the index above them all with --torch-index; or leave out "
                                  "torch-index, and set defaults.torch_index in --facts");
    if (!self->followed)
        self->followed = fw_copy(index);
    if (!fw_equal(self->followed, index) && is_first(self, "warning", "indexes"))
        fw_cli_warn(self->call, "the facts join all of this matrix's torch indexes, so a cell may "
                                "get a version that its own lacks; give each index a matrix");
    return true;
}

/* Without a `cell`, all is read. */
static bool read_for_cell(refresh *self, const fw_cell *cell, const fw_project *project,
                          fw_error *err)
{
    bool wants_releases = !cell || fw_cell_follows(cell, FW_KEY_VERSION), wants_torch = !cell;
    for (fw_key key = FW_KEY_PYTHON; cell && key <= FW_KEY_ROCM; key++)
        wants_torch |= fw_cell_follows(cell, key);
    static const fw_cell none;
    cell = cell ? cell : &none;
    FW_AUTO_FREE char *index = located(self, "torch-index", FW_KEY_TORCH_INDEX);
    FW_AUTO_FREE char *source = located(self, "source", FW_KEY_SOURCE);
    const char *own = index ? NULL : fw_cell_text(cell, FW_KEY_TORCH_INDEX);
    const char *usual = index ? index : fw_facts_default(self->facts, "torch_index");
    return (!wants_torch || follow_index(self, own ? own : usual, err)) &&
           read_index(self, own ? own : usual, !own, err) &&
           (!wants_releases ||
            read_releases(self, project, source ? source : fw_cell_text(cell, FW_KEY_SOURCE), err));
}

static bool read_for_matrix(refresh *self, const char *path, fw_error *err)
{
    FW_AUTO_FOLLOWING fw_following following = {self->call, self->facts, .is_for_refresh = true};
    const fw_selecting selecting = fw_following_selecting(&following);
    fw_key_flag source = {"source", fw_args_string(self->call->args, "source")};
    FW_AUTO_MATRIX fw_matrix *matrix =
        fw_matrix_load(path, (fw_key_flags){&source, source.text != NULL}, &selecting, err);
    if (!matrix || !fw_facts_add_matrix(self->facts, matrix, err))
        return false;
    FW_EACH_MEMBER (name, found, following.projects)
        json_object_update(fw_json_object_at(fw_json_object_at(self->file, "projects"), name),
                           found);
    FW_EACH (cell, matrix->cells)
        if (!read_for_cell(self, cell, fw_facts_project(self->facts, cell), err))
            return false;
    return true;
}

static bool add_torch(const refresh *self, fw_error *err)
{
    FW_AUTO_JSON json_t *table = fw_torch_table_of(self->facts, &self->links);
    if (!table && self->followed) {
        fw_fail(err, FW_ERROR_UNREACHABLE, "the index lists no release of torch for a GPU");
        return fw_error_hint(err, "check its address and login, in --torch-index or the matrix");
    }
    FW_AUTO_STRINGS fw_strings known = {0};
    fw_known_torches(self->facts, &known);
    FW_EACH_MEMBER (version, entry, table) {
        json_object_update(fw_json_object_at(fw_json_object_at(self->file, "torch"), version),
                           entry);
        note_news(self, "torch", &known, json_object_get(entry, "releases"));
    }
    return true;
}

static bool save(const refresh *self, const char *path, fw_error *err)
{
    FW_AUTO_FREE char *text = fw_json_pretty(self->file);
    json_t *document = self->call->document;
    bool prints = fw_equal(path, "-");
    if (!prints && !fw_file_write(path, text, strlen(text), err))
        return false;
    json_object_update_new(document,
                           json_pack("{so sO sO*}", "file", fw_json_text(prints ? NULL : path),
                                     "new", self->news, "facts", prints ? self->file : NULL));
    if (prints && !document)
        fputs(text, stdout);
    FW_EACH_MEMBER (name, releases, self->news) {
        FW_AUTO_FREE char *list = fw_list_phrase(releases);
        fw_cli_note(self->call, "new: %s %s", name, list);
    }
    if (!prints)
        fw_cli_note(self->call, "wrote %s%s", path,
                    json_object_size(self->news) ? "" : "; no release is new");
    return true;
}

static bool run(const fw_call *call, fw_error *err)
{
    const fw_args *args = call->args;
    FW_AUTO(clear_refresh) refresh self = {call, .news = json_object(), .read = json_object()};
    if (!fw_args_require(args, "out", err) || !fw_args_exclude(args, "matrix", "project", err))
        return false;
    self.facts = fw_facts_load(fw_args_string(args, "facts"), NULL, err);
    const fw_project *project =
        self.facts ? fw_facts_add_project(self.facts, fw_args_string(args, "project"), err) : NULL;
    if (!project)
        return false;
    self.file = json_pack("{si}", "schema", 1);
    json_object_update_new(self.file, json_deep_copy(fw_facts_file(self.facts)));
    FW_EACH_MEMBER (name, entry, json_object_get(self.file, "projects"))
        json_object_del(entry, "refs");
    const char *matrix = fw_args_string(args, "matrix");
    return (matrix ? read_for_matrix(&self, matrix, err)
                   : read_for_cell(&self, NULL, project, err)) &&
           add_torch(&self, err) && save(&self, fw_args_string(args, "out"), err);
}

static const fw_option_group facts_options = {
    "Facts",
    (const fw_option[]){
        {"out", "FILE", .help = "Where to write them; - prints them"},
        {"matrix", "FILE",
         .help = "Read the indexes and sources of this matrix, and pin its git: refs"},
        {"project", "PROJECT", .help = "Or the releases of another project than the default one"},
        {"source", "WHERE", .help = "Where those are: a git repository, or pypi"},
        {"torch-index", "WHERE", .help = "torch's index (default: the matrix's, or PyTorch's)"},
        {"facts", "FILE", .help = "Start from these facts, and keep what they add"},
        {0},
    },
};

const fw_command fw_facts_command = {
    .name = "facts",
    .summary = "Write facts with the newest torch builds and project releases",
    .description =
        "In a matrix, latest, all and ranges choose among the versions in the facts. Run this "
        "before each build, and give it the file with --facts.",
    .groups = {&facts_options},
    .examples = {{"Before a scheduled build", "facts --matrix matrix.json --out facts.json"}},
    .run = run,
};
