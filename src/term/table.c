#include "fawheel/term/table.h"

#include <stdlib.h>
#include <string.h>

#define GUTTER 2

void fw_table_add(fw_table *table, fw_style style, const char *format, ...)
{
    FW_AUTO_FREE char *text = NULL;
    FW_FORMAT_ARGUMENTS(text, format);
    FW_AUTO_TEXT fw_text printable = {0};
    fw_text_add_printable(&printable, text, true);
    *FW_APPEND(table->cells) =
        (fw_table_cell){fw_replace(fw_text_string(&printable), "\n", " "), style};
}

static size_t cell_width(const fw_table_cell *cell, const fw_terminal *terminal)
{
    FW_AUTO_TEXT fw_text shown = {0};
    fw_text_add_printable(&shown, cell->text, terminal->unicode);
    return fw_display_width(fw_text_string(&shown));
}

void fw_table_render(const fw_table *table, const fw_terminal *terminal, fw_text *out)
{
    size_t columns = strlen(table->alignment);
    FW_AUTO_FREE size_t *widths = fw_alloc(columns * sizeof *widths);
    for (size_t i = 0; i < table->cells.count; i++) {
        size_t width = cell_width(&table->cells.items[i], terminal);
        if (width > widths[i % columns])
            widths[i % columns] = width;
    }
    size_t owed = 0; /* Spaces wait for the next text, so that none trail. */
    for (size_t i = 0; i < table->cells.count; i++) {
        const fw_table_cell *cell = &table->cells.items[i];
        size_t column = i % columns;
        size_t padding = widths[column] - cell_width(cell, terminal);
        size_t before = table->alignment[column] == 'r' ? padding : 0;
        owed += before;
        if (*cell->text) {
            fw_text_printf(out, "%*s", (int)owed, "");
            fw_text_add_styled(out, terminal, cell->style, cell->text);
            owed = 0;
        }
        owed += padding - before + GUTTER;
        if (column == columns - 1 || i == table->cells.count - 1) {
            fw_text_add(out, "\n");
            owed = 0;
        }
    }
}

void fw_table_clear(fw_table *table)
{
    FW_EACH (cell, table->cells)
        free(cell->text);
    free(table->cells.items);
    *table = (fw_table){.alignment = table->alignment};
}
