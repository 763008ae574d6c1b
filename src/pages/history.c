/* release_history.md, and notes/TAG.md. */
#include <stdlib.h>
#include <string.h>

#include "fawheel/base/markup.h"
#include "fawheel/base/units.h"
#include "fawheel/http/url.h"
#include "fawheel/pages/notes.h"
#include "notes_text.h"
#include "parts.h"

#define LONGEST_STEM 160
#define DAY_LENGTH 10

static char *notes_path(const char *tag)
{
    FW_AUTO_FREE char *stem = fw_url_escape(tag);
    if (strlen(stem) <= LONGEST_STEM)
        return fw_format("notes/%s.md", stem);
    return fw_format("notes/%.*s-%.12s.md", LONGEST_STEM, stem, fw_sha256(tag, strlen(tag)).hex);
}

/* What the release's own notes call missing, as far as it is still so. */
static void add_notes(const fw_page_set *set, const fw_release *release, const fw_picks *wheels,
                      const json_t *still_missing)
{
    FW_AUTO_STRINGS fw_strings listed = {0};
    FW_AUTO_STRINGS fw_strings missing = {0};
    fw_notes_missing(release, &listed);
    FW_EACH (name, listed)
        if (json_object_get(still_missing, *name))
            fw_strings_add(&missing, *name);
    FW_AUTO_FREE char *notes = fw_notes_text(wheels, &missing, true, FW_LONGEST_NOTES);
    FW_AUTO_FREE char *path = notes_path(release->tag);
    fw_text text = {0};
    fw_text_add(&text, notes + 1);
    fw_pages_add(set, path, &text);
}

static void add_release(fw_text *out, const fw_release *release, const fw_picks *wheels)
{
    FW_AUTO_FREE char *url = fw_safe_url(release->page_url);
    fw_text_add(out, "\n## ");
    fw_add_link(out, release->tag, url);
    if (release->title && *release->title && !fw_equal(release->title, release->tag)) {
        fw_text_add(out, ": ");
        fw_add_markdown(out, release->title);
    }
    fw_text_add(out, "\n\n");
    if (release->date && strspn(release->date, "0123456789-") == DAY_LENGTH)
        fw_text_printf(out, "%.*s, ", DAY_LENGTH, release->date);
    fw_text_printf(out, "%zu file%s.\n", wheels->count, fw_plural(wheels->count));
    fw_tables_add_triton_note(out, wheels);
    fw_tables_add(out, wheels, (fw_tables_style){.heading = "###"});
}

void fw_pages_add_history(const fw_page_set *set)
{
    const fw_catalog *catalog = set->catalog;
    FW_AUTO_FREE fw_picks *by_age = fw_alloc(catalog->releases.count * sizeof *by_age);
    FW_EACH (entry, catalog->wheels)
        *FW_APPEND(by_age[entry->age]) = entry;
    FW_AUTO_JSON json_t *still_missing = json_object();
    FW_EACH (entry, catalog->wanted)
        if (!entry->exists)
            json_object_set_new(still_missing, entry->name, json_true());

    fw_text text = {0};
    fw_text_add(&text, "# Release history\n");
    for (size_t age = 0; age < catalog->releases.count; age++) {
        if (by_age[age].count) {
            add_release(&text, catalog->releases.items[age], &by_age[age]);
            add_notes(set, catalog->releases.items[age], &by_age[age], still_missing);
        }
        fw_picks_clear(&by_age[age]);
    }
    fw_pages_add(set, "release_history.md", &text);
}
