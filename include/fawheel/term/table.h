/* Text in aligned columns. */
#pragma once

#include "fawheel/term/terminal.h"

typedef struct {
    char *text;
    fw_style style;
} fw_table_cell;

/* Start from `(fw_table){.alignment = "llr"}`. */
typedef struct {
    const char *alignment; /* A letter for each column: 'l' for left, 'r' for right. Borrowed. */
    FW_ARRAY(fw_table_cell) cells;
} fw_table;

#define FW_AUTO_TABLE FW_AUTO(fw_table_clear)

/* Fills the next cell, row by row, with one printable line. */
FW_PRINTF(3) void fw_table_add(fw_table *table, fw_style style, const char *format, ...);
/* Appends the rows. Nothing is cut to the terminal's width, so that names can be copied. */
void fw_table_render(const fw_table *table, const fw_terminal *terminal, fw_text *out);
void fw_table_clear(fw_table *table);
