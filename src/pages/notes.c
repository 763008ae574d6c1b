#include "fawheel/pages/notes.h"

#include <string.h>

#include "fawheel/pages/section.h"
#include "notes_text.h"

#define MISSING_HEADING \
    "\n## Missing\n\nThese were planned for this release, and are not in it:\n\n"
#define MISSING_MARK "- `"
#define SHORTENED "\nThe rest does not fit here; the assets below are the full list.\n"
#define LEAST_ROOM 512

static bool add_missing(fw_text *out, const fw_strings *missing, size_t limit)
{
    for (size_t i = 0; i < missing->count; i++) {
        FW_AUTO_FREE char *line =
            fw_format("%s" MISSING_MARK "%s`\n", i ? "" : MISSING_HEADING, missing->items[i]);
        if (out->length + strlen(line) > limit)
            return false;
        fw_text_add(out, line);
    }
    return true;
}

char *fw_notes_text(const fw_picks *wheels, const fw_strings *missing, bool links, size_t room)
{
    size_t limit = room - strlen(SHORTENED);
    FW_AUTO_TEXT fw_text text = {0};
    fw_tables_add_triton_note(&text, wheels);
    bool whole = fw_tables_add(&text, wheels, (fw_tables_style){"##", links, limit}) &&
                 add_missing(&text, missing, limit);
    if (!whole && links)
        return fw_notes_text(wheels, missing, false, room);
    fw_text_add(&text, whole ? "" : SHORTENED);
    return fw_text_take(&text);
}

void fw_notes_missing(const fw_release *release, fw_strings *names)
{
    FW_AUTO_FREE char *section = release->notes ? fw_section_read(release->notes) : NULL;
    FW_AUTO_STRINGS fw_strings lines = {0};
    fw_strings_split(&lines, section ? section : "", "\n");
    FW_EACH (line, lines) {
        if (!fw_starts_with(*line, MISSING_MARK))
            continue;
        const char *name = *line + strlen(MISSING_MARK);
        fw_strings_take(names, fw_copy_n(name, strcspn(name, "`")));
    }
}

char *fw_notes_update(const fw_release *release, const fw_strings *planned)
{
    const char *notes = release->notes ? release->notes : "";
    FW_AUTO_STRINGS fw_strings wanted = {0};
    fw_notes_missing(release, &wanted);
    FW_EACH (name, *planned)
        fw_strings_add(&wanted, *name);
    const fw_releases one = {(fw_release *)release, 1};
    FW_AUTO_CATALOG fw_catalog catalog =
        fw_catalog_make(&one, (fw_catalog_options){.wanted = &wanted, .with_drafts = true});
    FW_AUTO_PICKS fw_picks wheels = {0};
    FW_AUTO_STRINGS fw_strings missing = {0};
    FW_EACH (entry, catalog.wheels)
        *FW_APPEND(wheels) = entry;
    FW_EACH (entry, catalog.wanted)
        if (!entry->exists)
            fw_strings_add(&missing, entry->name);

    FW_AUTO_FREE char *frame = fw_section_write(notes, "");
    if (strlen(frame) + LEAST_ROOM > FW_LONGEST_NOTES)
        return NULL;
    /* No line is shorter than 16 bytes on average, so this covers a carriage return for each. */
    size_t room = (FW_LONGEST_NOTES - strlen(frame)) / 17 * 16;
    /* A draft's links die when it is published. */
    FW_AUTO_FREE char *text = fw_notes_text(&wheels, &missing, !release->draft, room);
    FW_AUTO_FREE char *old = fw_section_read(notes);
    return fw_equal(old ? old : "", text) ? NULL : fw_section_write(notes, text);
}
